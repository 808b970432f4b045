"""scenes.csv: every per-scene measurement of a run, one number a line."""

import csv
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from wmladder.envs.core.errors import InputError
from wmladder.ladder.core.table import Column, Row, Value
from wmladder.ladder.results.records import RunResult
from wmladder.scenarios.core.ids import CaseId
from wmladder.scenarios.core.tags import Tags
from wmladder.scenarios.runtime.files import whole_file

HEADER = ("rung", "stratum", "scene", "track", "source", "metric", "subject", "step", "value")


def write_rows(path: Path, rows: Mapping[int, Sequence[Row]]) -> None:
    """Write each rung's rows."""
    with whole_file(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(HEADER)
        for rung, rung_rows in rows.items():
            for row in rung_rows:
                writer.writerows(_lines(rung, row))


def _lines(rung: int, row: Row) -> Iterator[tuple[object, ...]]:
    """A scene's lines. An undefined value is an empty cell."""
    scene = str(row.id)
    for column, value in row.values.items():
        for step, number in _steps(value):
            cell = "" if math.isnan(number) else number
            yield rung, row.stratum, scene, column.track, column.source, column.metric, column.subject, step, cell


def _steps(value: Value) -> list[tuple[int | str, float]]:
    """A curve's numbers with their steps, counted from 1. A single number has no step."""
    if isinstance(value, np.ndarray):
        return list(enumerate(value.tolist(), start=1))
    return [("", float(value))]


def read_rows(path: Path, run: RunResult) -> dict[int, list[Row]]:
    """Read each rung's rows, with their tags from the run. Their rejected draws and digests are not stored."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            return _parse(csv.reader(file), run)
    except (OSError, ValueError, csv.Error) as error:
        raise InputError(f"Cannot read {path}: {error}. Restore the file that the run wrote.") from None


def _parse(lines: Iterator[list[str]], run: RunResult) -> dict[int, list[Row]]:
    if tuple(next(lines, ())) != HEADER:
        raise ValueError("its header has changed")

    scenes: dict[tuple[str, str, str], dict[Column, Any]] = defaultdict(dict)
    for rung, stratum, scene, track, source, metric, subject, step, cell in lines:
        values = scenes[rung, stratum, scene]
        column = Column(track, source, metric, subject)
        number = float(cell) if cell else math.nan
        if step:
            values.setdefault(column, []).append(number)
        else:
            values[column] = number

    rows = defaultdict(list)
    for (rung, stratum, scene), values in scenes.items():
        scenario, _, index = scene.rpartition("/")
        result = run.rungs.get(int(rung))
        tags = result.tags.get(stratum, Tags()) if result else Tags()
        rows[int(rung)].append(Row(CaseId(scenario, int(index)), stratum, values, rejected=(), digest="", tags=tags))
    return rows
