"""A pool of spawned processes, each on a socket of its own.

The pool is written here because `ProcessPoolExecutor` and loky can hang for ever if a worker is killed while it sends
a large result: their parent keeps the result pipe's writing end open, so it waits for the rest. Here only the worker
holds its end, so its death is an error at once. They also copy arrays into pickles, which takes about ten times as
long as sending an array's own memory.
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
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from multiprocessing.context import SpawnProcess
from queue import SimpleQueue
from typing import Any

import numpy as np

from wmladder.envs.core.errors import InputError
from wmladder.scenarios.runtime.workers.interface import Pending, Pool, Setup

# Environment variables that are 1 in a worker unless the user has set them. LP is llvmpipe, the software OpenGL.
THREAD_SETTINGS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "LP_NUM_THREADS")
LENGTH = struct.Struct("<Q")  # a count of parts or of bytes, in a message's header
PICKLE_PROTOCOL = 5  # the first that can send an array's memory apart from the pickle


class LocalWorkers(Pool):
    """A pool of `count` processes on this machine. Each calls `setup` before it unpickles its first task."""

    def __init__(self, count: int, setup: Setup) -> None:
        self._processes: list[SpawnProcess] = []
        self._sockets: list[socket.socket] = []
        self._idle_sockets: SimpleQueue[socket.socket] = SimpleQueue()
        self._threads = ThreadPoolExecutor(count)  # each thread waits for one worker at a time
        for _ in range(count):
            parent_end, worker_end = socket.socketpair()
            parent_end.setblocking(True)  # overrides any default timeout that a user's code has set
            with worker_end:  # closed here, so that the worker's death ends the connection
                self._processes.append(_spawn(worker_end, setup))
            self._sockets.append(parent_end)
            self._idle_sockets.put(parent_end)

    @property
    def count(self) -> int:
        return len(self._processes)

    def submit(self, function: Callable[[Any], Any], item: Any) -> Pending:
        return self._threads.submit(self._run_on_idle_worker, function, item)

    def _run_on_idle_worker(self, function: Callable[[Any], Any], item: Any) -> Any:
        connection = self._idle_sockets.get()
        try:
            _send(connection, (function, item))
            outcome, error_traceback = _unpickle(_receive(connection))
        except (EOFError, OSError):
            raise InputError(
                "A worker process was killed, most often for want of memory. Run the same command again to resume, "
                "with fewer workers or more memory."
            ) from None
        finally:
            self._idle_sockets.put(connection)
        if error_traceback:
            outcome.add_note(f"In a worker process:\n{error_traceback}")
            raise outcome
        return outcome

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for process in self._processes:
            process.kill()  # safe at any moment, since files are written atomically
        for process in self._processes:
            process.join()
        self._threads.shutdown()
        for connection in self._sockets:
            connection.close()


def _spawn(connection: socket.socket, setup: Setup) -> SpawnProcess:
    process = multiprocessing.get_context("spawn").Process(target=_serve, args=(connection, setup))
    with _main_module_hidden(), _single_threaded_environment():
        process.start()
    return process


@contextmanager
def _main_module_hidden() -> Iterator[None]:
    """Keep a process that is spawned in the block from running the caller's script again.

    That would load the user's model in every worker, or loop in a script without a main guard.
    """
    main = sys.modules["__main__"]
    sys.modules["__main__"] = types.ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main


@contextmanager
def _single_threaded_environment() -> Iterator[None]:
    """Set the thread settings that the user has not set to 1, for a process that is spawned in the block."""
    unset = [name for name in THREAD_SETTINGS if name not in os.environ]
    for name in unset:
        os.environ[name] = "1"
    try:
        yield
    finally:
        for name in unset:
            del os.environ[name]


def _serve(connection: socket.socket, setup: Setup) -> None:
    """Run a worker: answer each (function, item) with (result, "") or (exception, traceback)."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    connection.setblocking(True)
    with suppress(EOFError, ConnectionError):
        while True:
            parts = _receive(connection)
            try:
                if setup:  # it may import the modules that the task's pickle names
                    setup()
                    setup = None
                function, item = _unpickle(parts)
                _send(connection, (function(item), ""))
            except Exception as error:
                _send(connection, (error, traceback.format_exc()))


def _exit_with_parent() -> None:
    """End this worker once its parent has ended, even in the middle of a task."""
    parent = multiprocessing.parent_process()
    if parent is not None:
        parent.join()
        os._exit(1)


def _send(connection: socket.socket, message: Any) -> None:
    """Send the number of parts, their lengths, and the parts: a pickle, and then each array's memory, uncopied."""
    buffers: list[pickle.PickleBuffer] = []
    pickled = pickle.dumps(message, PICKLE_PROTOCOL, buffer_callback=buffers.append)
    parts = [memoryview(pickled)]
    parts.extend(buffer.raw() for buffer in buffers)
    lengths = b"".join(LENGTH.pack(part.nbytes) for part in parts)
    connection.sendall(LENGTH.pack(len(parts)) + lengths)
    for part in parts:
        connection.sendall(part)


def _receive(connection: socket.socket) -> list[memoryview]:
    """Read the parts of one message."""
    (count,) = LENGTH.unpack(_read_exactly(connection, LENGTH.size))
    lengths = _read_exactly(connection, count * LENGTH.size)
    return [_read_exactly(connection, length) for (length,) in LENGTH.iter_unpack(lengths)]


def _unpickle(parts: list[memoryview]) -> Any:
    pickled, *buffers = parts
    return pickle.loads(pickled, buffers=buffers)


def _read_exactly(connection: socket.socket, size: int) -> memoryview:
    """Read `size` bytes into writable memory. Raises EOFError if the other end has gone."""
    buffer = np.empty(size, np.uint8).data  # unlike a bytearray, it is not zeroed first
    filled = 0
    while filled < size:
        received = connection.recv_into(buffer[filled:], size - filled, socket.MSG_WAITALL)
        if received == 0:
            raise EOFError
        filled += received
    return buffer
