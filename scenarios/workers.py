"""Run tasks in spawned processes, or in this one, and get their results in order."""

import multiprocessing
import os
import signal
import sys
import threading
import types
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.context import SpawnContext, SpawnProcess
from typing import Any, Self, TypeVar

from wmladder.envs.errors import InputError
from wmladder.scenarios import limits

T = TypeVar("T")
R = TypeVar("R")

DEFAULT_MAX_WORKERS = 8
THREAD_SETTINGS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "LP_NUM_THREADS",
)  # the last is software OpenGL's


def worker_count(asked: int | None, tasks: int) -> int:
    """What was asked for; by default one a core, but no more than the work would repay."""
    if asked is not None:
        return limits.whole_number("workers", asked, limits.WORKERS)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min(cores, DEFAULT_MAX_WORKERS, tasks // 4))


class _Process(SpawnProcess):
    def start(self) -> None:
        # A spawned process normally runs the caller's script again, which would load the user's
        # model once a worker, or loop in a script without a main guard. Workers need none of it.
        main, added = sys.modules["__main__"], [name for name in THREAD_SETTINGS if name not in os.environ]
        sys.modules["__main__"] = types.ModuleType("__main__")
        os.environ.update(dict.fromkeys(added, "1"))
        try:
            super().start()
        finally:
            sys.modules["__main__"] = main
            for name in added:
                del os.environ[name]


class _Context(SpawnContext):
    def __init__(self) -> None:
        self.made: list[_Process] = []

    def Process(self, *arguments: Any, **options: Any) -> _Process:  # type: ignore[override]
        self.made.append(_Process(*arguments, **options))
        return self.made[-1]


def _start_worker(setup: Callable[[], None] | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    if setup:
        setup()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


class Workers:
    """`count` processes. With a count of 1, tasks run in this process. Each process first calls `setup`."""

    def __init__(self, count: int, setup: Callable[[], None] | None = None) -> None:
        self._count, self._context = count, _Context()
        self._pool = ProcessPoolExecutor(count, self._context, _start_worker, (setup,)) if count > 1 else None

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """Like `map`, but working only a few items ahead, so that memory does not grow with the job."""
        if self._pool is None:
            yield from map(function, items)
            return
        pending: deque[Future[R]] = deque()
        try:
            for item in items:
                pending.append(self._pool.submit(function, item))
                if len(pending) > 3 * self._count:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        except BrokenProcessPool:
            raise InputError(
                "A worker process was killed, most often for want of memory. Try fewer workers or a smaller size."
            ) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if self._pool is not None:
            for process in self._context.made if failure else ():  # nobody will use what they are working on
                if process.is_alive():
                    process.kill()
            self._pool.shutdown(wait=True, cancel_futures=True)
