"""Refuse a job at its start if it cannot fit in memory or on the disk."""

import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

from wmladder.envs.core.errors import InputError

PROCESS = 250e6  # bytes that a process takes before it does anything


def amount(count: float) -> str:
    return next(
        f"{count / size:,.1f} {unit}"
        for unit, size in (("TB", 1e12), ("GB", 1e9), ("MB", 1e6))
        if count >= size or unit == "MB"
    )


def memory_limit() -> int:
    """The machine's memory, or less where a container or a batch system has set a limit."""
    limits = [psutil.virtual_memory().total]
    with suppress(OSError):
        group = Path("/sys/fs/cgroup", Path("/proc/self/cgroup").read_text().rpartition("::/")[2].strip())
        for folder in (group, *group.parents):
            with suppress(OSError, ValueError):
                limits.append(int((folder / "memory.max").read_text()))
    return int(min(limits))


def require_memory(needed: float, fix: str) -> None:
    if needed > (limit := memory_limit()):
        raise InputError(f"This job needs about {amount(needed)} of memory, and there is {amount(limit)}. {fix}")


def free_space(folder: Path) -> int:
    return shutil.disk_usage(
        next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
    ).free


def bytes_in(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def require_disk(folder: Path, needed: float, fix: str) -> None:
    """What the folder holds already counts as done, since a job resumes."""
    if needed > (free := free_space(folder)) and needed > free + bytes_in(folder):
        raise InputError(f"This job needs about {amount(needed)} in {folder}, and {amount(free)} is free there. {fix}")


def require_disk_by_sample(folder: Path, most: float, estimate: Callable[[Path], float], fix: str) -> None:
    """Only where even `most` might not fit, `estimate` writes a sample into a scratch folder and scales it up."""
    if most > free_space(folder):
        with tempfile.TemporaryDirectory() as scratch:
            require_disk(folder, estimate(Path(scratch)), fix)
