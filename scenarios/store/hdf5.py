"""Writing HDF5 so that a full disk is an error. HDF5 itself cannot close a file after a failed write, and crashes."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py

from wmladder.scenarios.runtime.files import whole_file


class _Forgiving(io.FileIO):
    """Keeps a failure to itself, until asked."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        rest = memoryview(data).cast("B")
        with self._noting():
            while len(rest):
                rest = rest[super().write(rest) :]
        return memoryview(data).nbytes

    def truncate(self, size: int | None = None) -> int:
        with self._noting():
            super().truncate(size)
        return size or 0

    @contextmanager
    def _noting(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.failure = error

    def check(self) -> None:
        if self.failure is not None:
            raise self.failure


@contextmanager
def write_hdf5(path: Path) -> Iterator[tuple[Any, Callable[[], None]]]:
    """Yield the file, and a function to call now and then that raises if a write has failed."""
    with whole_file(path) as partial, _Forgiving(partial, "w+") as raw:
        try:
            with h5py.File(raw, "w") as file:
                yield file, raw.check
        finally:
            raw.check()
