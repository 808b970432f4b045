"""Read the runs to compare, and group them by model."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, cast

from wmladder.envs.core.errors import InputError
from wmladder.envs.core.paths import user_path
from wmladder.ladder.core.table import Row
from wmladder.ladder.results.folder import read_clip, read_run, read_scenes
from wmladder.ladder.results.public import Results
from wmladder.ladder.results.records import RunResult

Folder = str | os.PathLike[str]
Runs = Iterable[Folder] | Mapping[str, Folder | Iterable[Folder]]


@dataclass(frozen=True)
class StoredRun:
    """A finished run, with each rung's per-scene rows."""

    folder: Path
    result: RunResult
    rows: Mapping[int, Sequence[Row]]

    @classmethod
    def read(cls, folder: Folder) -> Self:
        """Read results.json and scenes.csv, and check any clips, which need not be there. Or raise InputError."""
        path = user_path(folder)
        result = read_run(path)
        rows = read_scenes(path, result)
        clips = [example.clip for rung in result.rungs.values() for example in rung.examples or ()]
        clips += [cause.clip for cause in result.diagnosis or () if cause.clip]
        for clip in clips:
            if os.path.lexists(path / clip):
                read_clip(path, result, clip)
        return cls(path, result, rows)


def read_groups(runs: Runs) -> dict[str, list[StoredRun]]:
    """Each model's runs, by its name. A model has several if it was trained with several seeds."""
    named = runs if isinstance(runs, Mapping) else name_runs(_as_list(runs))
    groups = {}
    for name, folders in named.items():
        groups[str(name)] = [StoredRun.read(folder) for folder in _as_list(folders)]

    total = sum(len(group) for group in groups.values())
    if total < 2 or not all(_is_valid_group(group) for group in groups.values()):
        raise InputError("Give at least two runs to compare, and none twice in a group.")
    return groups


def name_runs(folders: Iterable[Folder]) -> dict[str, Folder]:
    """Name each run after its model, and add the folder where those names clash."""
    folders = list(folders)
    names = [read_run(user_path(folder)).conditions.model.name for folder in folders]
    counts = Counter(names)
    named = {}
    for name, folder in zip(names, folders, strict=True):
        label = name if counts[name] == 1 else f"{name} ({folder})"
        named[label] = folder
    return named


def _as_list(folders: Folder | Iterable[Folder]) -> list[Folder]:
    single = isinstance(folders, str | bytes | Mapping) or not isinstance(folders, Iterable)
    given: list[Any] = [folders] if single else list(cast(Iterable[Folder], folders))
    for folder in given:
        if isinstance(folder, Results):
            raise InputError(
                "compare takes runs' folders, since a Results object lacks the figures of each scene. Give evaluate "
                'a folder, as in evaluate(model, "runs/a"), and then call compare(["runs/a", "runs/b"]).'
            )
        if not isinstance(folder, str | os.PathLike):
            raise InputError(f"compare takes the folders that evaluate wrote, and was given {folder!r:.60}.")
    return given


def _is_valid_group(group: Sequence[StoredRun]) -> bool:
    """Whether a group has at least one run, and none twice."""
    folders = {run.folder.resolve() for run in group}
    return len(group) > 0 and len(folders) == len(group)
