"""Keep on the disk what several runs on the same scenes would each work out."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

from wmladder.envs.core.arrays import Array
from wmladder.envs.core.errors import InputError
from wmladder.scenarios.core.seeds import derive
from wmladder.scenarios.runtime.files import remove_partial_files
from wmladder.scenarios.store.archive import from_steps, read_archive, to_steps, write_archive
from wmladder.scenarios.store.cases import case_arrays, case_of, footage_arrays, footage_of

T = TypeVar("T")

ENTRIES = f"{'[0-9a-f]' * 16}.npz"


@dataclass(frozen=True)
class Packing(Generic[T]):
    """How a value becomes the arrays of an npz file, and back."""

    pack: Callable[[T], Mapping[str, Any]]
    unpack: Callable[[Mapping[str, Array]], T]


CASES = Packing(case_arrays, case_of)
FOOTAGE = Packing(footage_arrays, footage_of)
FRAMES = Packing[Array](lambda frames: {"steps": to_steps(frames)}, lambda arrays: from_steps(arrays["steps"]))


@dataclass(frozen=True)
class Shelf:
    """A folder that every worker sees. An entry that is missing or damaged is worked out again."""

    folder: Path
    scope: tuple[object, ...] = ()  # begins every key, as values with a stable text

    def part(self, *scope: object) -> Self:
        return replace(self, scope=(*self.scope, *scope))

    def keep(self, key: tuple[object, ...], work: Callable[[], T], packing: Packing[T]) -> T:
        path = self.folder / f"{derive(*self.scope, *key):016x}.npz"
        with suppress(InputError), read_archive(path) as archive:
            return packing.unpack(archive)
        value = work()
        with write_archive(path) as add:
            for name, array in packing.pack(value).items():
                add(name, array)
        return value

    def clear(self) -> None:
        """Remove the entries, and then the folder if it holds nothing else."""
        for path in self.folder.glob(ENTRIES):
            path.unlink()
        remove_partial_files(self.folder)
        with suppress(OSError):
            self.folder.rmdir()
