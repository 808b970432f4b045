"""npz files that are written an array at a time, byte for byte the same for the same content, and never unpickled."""

import json
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from wmladder.envs.core.arrays import Array, Frames
from wmladder.envs.core.errors import InputError
from wmladder.scenarios.runtime.files import whole_file

DAMAGE = (OSError, ValueError, EOFError, KeyError, NotImplementedError, zipfile.BadZipFile, zlib.error)


@contextmanager
def write_archive(path: Path, *, compress: bool = True) -> Iterator[Callable[[str, Any], None]]:
    """Yield a function that adds an array, or a dict as JSON text. The file appears only once it is complete."""
    method = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    with whole_file(path) as partial, zipfile.ZipFile(partial, "w", method, compresslevel=1) as archive:

        def add(name: str, value: Any) -> None:
            if isinstance(value, dict):
                value = np.array(json.dumps(value, allow_nan=False).encode())
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                np.lib.format.write_array(file, np.asarray(value), allow_pickle=False)

        yield add


@contextmanager
def read_archive(path: Path) -> Iterator[Any]:
    """Yield the arrays by name. Each is checked against its CRC as it is read."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            yield archive
    except InputError:
        raise
    except DAMAGE as error:
        raise damaged(path, error) from None


def is_whole(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.testzip() is None
    except DAMAGE:
        return False


def to_steps(frames: Frames) -> Frames:
    """Each frame less the one before it, modulo 256: nearly all zeros, which compress well."""
    return np.diff(frames, axis=0, prepend=np.uint8(0))


def from_steps(steps: Frames) -> Frames:
    frames = steps.copy()
    for t in range(1, len(frames)):  # several times as fast as cumsum
        frames[t] += frames[t - 1]
    return frames


def as_dict(array: Array) -> dict[str, Any]:
    return dict(json.loads(array.item()))


def damaged(path: Path, cause: object) -> InputError:
    if not path.exists():
        return InputError(f"{path} is missing. Copy it again, or make its folder afresh.")
    return InputError(f"{path} is damaged ({cause}). Copy it again, or make its folder afresh.")
