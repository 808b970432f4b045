"""Spawned processes, each on a socket of its own.

The standard library's pools share one pipe between their workers, and wait for ever if one is killed while it writes.
"""

import multiprocessing
import os
import pickle
import signal
import socket
import struct
import sys
import threading
import traceback
import types
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.context import SpawnProcess
from queue import SimpleQueue
from typing import Any

import numpy as np

from wmladder.envs.core.errors import InputError
from wmladder.scenarios.runtime.workers.interface import Pending, Pool, Setup

# LP is software OpenGL.
THREAD_SETTINGS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "LP_NUM_THREADS")
LENGTH = struct.Struct("<Q")


class LocalWorkers(Pool):
    def __init__(self, count: int, setup: Setup) -> None:
        self._processes: list[SpawnProcess] = []
        self._lines: list[socket.socket] = []
        self._idle: SimpleQueue[socket.socket] = SimpleQueue()
        self._threads = ThreadPoolExecutor(count)  # each waits on one worker
        for _ in range(count):
            ours, theirs = socket.socketpair()
            ours.setblocking(True)  # whatever default timeout a user's code has set
            with theirs:
                self._processes.append(_spawn(theirs, setup))
            self._lines.append(ours)
            self._idle.put(ours)

    @property
    def count(self) -> int:
        return len(self._processes)

    def submit(self, function: Callable[[Any], Any], item: Any) -> Pending:
        return self._threads.submit(self._run, function, item)

    def _run(self, function: Callable[[Any], Any], item: Any) -> Any:
        line = self._idle.get()
        try:
            _send(line, (function, item))
            result, trace = _unpack(_receive(line))
        except (EOFError, OSError):
            raise InputError(
                "A worker process was killed, most often for want of memory. Run the same command again to resume, "
                "with fewer workers or more memory."
            ) from None
        finally:
            self._idle.put(line)
        if trace:
            result.add_note(f"In a worker process:\n{trace}")
            raise result
        return result

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for process in self._processes:  # a file appears only once it is whole, so none needs a gentler end
            process.kill()
        for process in self._processes:
            process.join()
        self._threads.shutdown()
        for line in self._lines:
            line.close()


def _spawn(line: socket.socket, setup: Setup) -> SpawnProcess:
    # A spawned process normally runs the caller's script again, which would load the user's
    # model once a worker, or loop in a script without a main guard. Workers need none of it.
    process = multiprocessing.get_context("spawn").Process(target=_serve, args=(line, setup))
    main, added = sys.modules["__main__"], [name for name in THREAD_SETTINGS if name not in os.environ]
    sys.modules["__main__"] = types.ModuleType("__main__")
    os.environ.update(dict.fromkeys(added, "1"))
    try:
        process.start()
    finally:
        sys.modules["__main__"] = main
        for name in added:
            del os.environ[name]
    return process


def _serve(line: socket.socket, setup: Setup) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    line.setblocking(True)
    with suppress(EOFError, ConnectionError):
        while True:
            parts = _receive(line)
            try:
                if setup:
                    setup()
                    setup = None
                function, item = _unpack(parts)
                _send(line, (function(item), ""))
            except Exception as error:
                _send(line, (error, traceback.format_exc()))


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _send(line: socket.socket, message: Any) -> None:
    """Arrays go straight from their own memory, after the rest."""
    buffers: list[pickle.PickleBuffer] = []
    parts = [memoryview(pickle.dumps(message, 5, buffer_callback=buffers.append)), *(x.raw() for x in buffers)]
    line.sendall(b"".join(map(LENGTH.pack, [len(parts), *(part.nbytes for part in parts)])))
    for part in parts:
        line.sendall(part)


def _receive(line: socket.socket) -> list[memoryview]:
    (count,) = LENGTH.unpack(_read(line, LENGTH.size))
    return [_read(line, size) for (size,) in LENGTH.iter_unpack(_read(line, count * LENGTH.size))]


def _unpack(parts: list[memoryview]) -> Any:
    return pickle.loads(parts[0], buffers=parts[1:])


def _read(line: socket.socket, size: int) -> memoryview:
    rest = whole = np.empty(size, np.uint8).data
    while len(rest):
        if not (count := line.recv_into(rest, len(rest), socket.MSG_WAITALL)):
            raise EOFError
        rest = rest[count:]
    return whole
