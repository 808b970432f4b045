"""MuJoCo's built-in profiler, whose clock belongs to the whole process.

The Python bindings switch it on. It reads the system's clock dozens of times a step, which is a fifth of the cost of a
small scene.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import mujoco
import numba


@cache
def _stopped_clock() -> Any:
    """A C function that always returns 0. The bindings take None to mean their own clock."""
    return numba.cfunc("float64()")(lambda: 0.0)


@contextmanager
def untimed() -> Iterator[None]:
    """Stop the profiler's clock for a block, unless the caller has installed one."""
    if mujoco.get_mjcb_time() is not None:
        yield
        return
    mujoco.set_mjcb_time(_stopped_clock().ctypes)
    try:
        yield
    finally:
        mujoco.set_mjcb_time(None)
