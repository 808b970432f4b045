"""Keep small results between runs, for as long as the code and the libraries that made them stay the same."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from wmladder.envs.core.cache import cache_folder
from wmladder.envs.core.errors import InputError
from wmladder.scenarios.core.seeds import derive
from wmladder.scenarios.runtime.files import write_json
from wmladder.scenarios.runtime.provenance import versions

SOURCES = (
    "assets/*.xml",
    "envs/**/*.py",
    "scenarios/**/*.py",
    "ladder/planning/*.py",
    "ladder/probe/heads.py",
    "ladder/rungs/thresholds.py",
    "ladder/extending/tasks.py",
)


def remembered(name: str, key: tuple[object, ...], work: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    path = _folder() / f"{name}-{derive(*key, versions()):x}.json"
    with suppress(OSError, ValueError):
        return dict(json.loads(path.read_bytes()))
    found = work()
    with suppress(InputError):  # without a cache it is only slower
        write_json(path, found)
    return found


@cache
def _folder() -> Path:
    return cache_folder(path for pattern in SOURCES for path in Path(__file__).parents[2].glob(pattern))
