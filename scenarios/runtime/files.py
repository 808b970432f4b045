"""Write to a user's folder without losing or mixing anything."""

import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from wmladder.envs.core.errors import InputError

LOCK = ".wmladder.lock"
PARTIAL = ".partial-"  # starts the name of a file that is still being written


@contextmanager
def claim_folder(folder: Path) -> Iterator[None]:
    """Create `folder`, and keep other wmladder processes from writing to it. A killed holder frees it."""
    created = not folder.exists()
    lock = FileLock(folder / LOCK, timeout=0)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(f"Another process is writing to {folder}. Wait for it, or choose another folder.") from None
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}. Choose another folder.") from None
    try:
        yield
    finally:
        with suppress(OSError):
            (folder / LOCK).unlink()
        lock.release()
        if created:
            with suppress(OSError):
                folder.rmdir()  # succeeds only if nothing was written


@contextmanager
def claim_file(path: Path) -> Iterator[None]:
    """Keep other wmladder processes from working towards the same file."""
    with claim_folder(path.with_name(f".{path.name}.lock")):
        yield


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield a path to write to. It becomes `path` only once it is complete and on the disk."""
    # The name is unique, since a worker that was given up for lost may still write.
    partial = path.with_name(f"{PARTIAL}{secrets.token_hex(4)}-{path.name}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else str(error)
        raise InputError(f"Could not write {path}: {cause}. Free some space or fix the path, and run again.") from None
    finally:
        with suppress(OSError):
            partial.unlink()


def remove_partial_files(folder: Path) -> None:
    """Those that killed processes have left."""
    for leftover in folder.rglob(f"{PARTIAL}*"):
        leftover.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    with whole_file(path) as partial:
        partial.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode(errors="backslashreplace"))


def write_json(path: Path, data: Any) -> None:
    """Write strict JSON: NaN is an error, not a token that other parsers refuse."""
    write_text(path, json.dumps(data, indent=1, allow_nan=False, ensure_ascii=False) + "\n")


def read_json(path: Path, newest_format: int, *, by_hand: bool = False) -> dict[str, Any]:
    """Read one of wmladder's versioned JSON files. One that users may write `by_hand` needs no version."""
    try:
        data = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON ({error}). Fix it, or copy it again.") from None
    if by_hand and isinstance(data, dict):
        data.setdefault("format", 1)
    if not isinstance(data, dict) or not isinstance(data.get("format"), int):
        raise InputError(f"{path} has no format version, so wmladder did not write it. Check the path.")
    if data["format"] > newest_format:
        raise InputError(
            f"{path} has format {data['format']}, and this wmladder reads up to {newest_format}. Upgrade wmladder."
        )
    return data
