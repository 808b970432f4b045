"""Write HDF5 files so that a full disk is an error and not a crash.

The HDF5 library crashes when it closes a file after a failed write, so failures are hidden from it and raised later.
"""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py

from wmladder.scenarios.runtime.files import whole_file


class _DeferredErrorFile(io.FileIO):
    """A file whose writes always seem to succeed. `check` raises the last failure."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        remaining = memoryview(data).cast("B")
        size = len(remaining)
        try:
            while len(remaining) > 0:
                written = super().write(remaining)
                remaining = remaining[written:]
        except OSError as error:
            self.failure = error
        return size

    def truncate(self, size: int | None = None) -> int:
        try:
            super().truncate(size)
        except OSError as error:
            self.failure = error
        return size or 0

    def check(self) -> None:
        if self.failure is not None:
            raise self.failure


@contextmanager
def write_hdf5(path: Path) -> Iterator[tuple[Any, Callable[[], None]]]:
    """Write an HDF5 file atomically.

    Yields the `h5py.File`, and a function that raises if a write has failed. Call it now and then to stop early.
    """
    with whole_file(path) as partial, _DeferredErrorFile(partial, "w+") as raw:
        try:
            with h5py.File(raw, "w") as file:
                yield file, raw.check
        finally:
            raw.check()
