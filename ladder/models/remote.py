"""A model in another Python, standing in as if it were in this one."""

import signal
import subprocess
import sys
import threading
import time
from collections import deque
from contextlib import suppress
from functools import partial
from typing import Any

from wmladder.envs.core.errors import InputError
from wmladder.ladder.models import standalone
from wmladder.ladder.models.interface import ModelError, Query

KEPT_LINES = 40  # of its output, to show after a failure


class RemoteModel:
    """Has the same spec and methods as the model that it runs. Close it after use."""

    def __init__(self, python: str, target: str, timeout: float) -> None:
        self._python, self._timeout, self._hung = python, timeout, False
        self._output: deque[str] = deque(maxlen=KEPT_LINES)
        pipe = subprocess.PIPE
        try:
            self._process = subprocess.Popen(
                [python, standalone.__file__, target], stdin=pipe, stdout=pipe, stderr=pipe
            )
        except OSError as error:
            raise InputError(f"Cannot run {python}: {error.strerror}. Give the path of a Python program.") from None
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()
        try:
            about = self._call(None)
        except BaseException:
            self.close()
            raise
        self.spec, self.identity = about["spec"], about["identity"]
        for name in about["methods"]:
            setattr(self, name, partial(self._call, name))

    def close(self) -> None:
        with suppress(OSError):
            assert self._process.stdin is not None
            self._process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(2)
        self._process.kill()
        self._process.wait()

    def _listen(self) -> None:
        assert self._process.stderr is not None
        for raw in self._process.stderr:
            self._output.append(raw.decode(errors="replace"))
            sys.stderr.write(self._output[-1])

    def _give_up(self) -> None:
        self._hung = True
        if hasattr(signal, "SIGUSR1"):
            self._process.send_signal(signal.SIGUSR1)  # it prints its stack
            time.sleep(0.5)
        self._process.kill()

    def _call(self, method: str | None, *arguments: Any) -> Any:
        alarm = threading.Timer(self._timeout, self._give_up)
        alarm.start()
        try:
            if method:
                assert self._process.stdin is not None
                standalone.send(
                    self._process.stdin, [method, *(vars(x) if isinstance(x, Query) else x for x in arguments)]
                )
            reply = standalone.receive(self._process.stdout)
        except (EOFError, OSError, ValueError):
            raise self._failure(f"in {method}" if method else "while being loaded") from None
        finally:
            alarm.cancel()
        if "refused" in reply:
            raise InputError(reply["refused"])
        return reply["result"]

    def _failure(self, doing: str) -> ModelError:
        self.close()
        self._listener.join(2)
        what = (
            f"gave no answer for {self._timeout:g} s (see --timeout)"
            if self._hung
            else f"ended with status {self._process.returncode}"
        )
        return ModelError(f"The model in {self._python} {what} {doing}. Its last output:\n{''.join(self._output)}")
