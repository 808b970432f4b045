"""A run's results, and the files that hold them."""

import csv
import html
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from wmladder.envs.core.errors import InputError
from wmladder.ladder.core.table import Column, Row, Value
from wmladder.ladder.rungs.catalog import rungs_for
from wmladder.ladder.rungs.rung import Rung, Setting
from wmladder.scenarios.core.case import CaseId
from wmladder.scenarios.runtime.files import read_json, whole_file

FORMAT = 1  # of the whole folder
RESULTS, SCENES, REPORT, CLIPS = "results.json", "scenes.csv", "report.html", "clips"
FIGURES, SUMMARY = "figures", "summary"  # a folder; and the stem of summary.md and summary.tex
UNFINISHED = "unfinished"  # the folder of a run's journal
CSV_HEADER = ("rung", "stratum", "scene", "track", "source", "metric", "subject", "step", "value")


@dataclass(frozen=True)
class Results:
    """What an evaluation found, laid out as in results.json.

    Attributes:
        conditions: The model's name, the suite, seeds, thresholds, versions and the fingerprint.
        rungs: For each rung's number as text: its verdict, reason, flags and metrics.
    """

    conditions: dict[str, Any]
    rungs: dict[str, dict[str, Any]]

    @property
    def verdicts(self) -> dict[int, str]:
        """`pass`, `fail`, `inconclusive` or `not_applicable`, by rung."""
        return {int(number): rung["verdict"] for number, rung in self.rungs.items()}

    def to_dict(self) -> dict[str, Any]:
        """The content of results.json."""
        return {"format": FORMAT, "conditions": self.conditions, "rungs": self.rungs}

    def flat(self) -> dict[str, float]:
        """For a logger: `rung2/late_error`, `rung2/passed` and the like. Undefined figures are left out."""
        found: dict[str, float] = {}
        for number, rung in self.rungs.items():
            flags = sum(flag["against_model"] for flag in rung["flags"])
            values = {name: record["value"] for name, record in rung["metrics"].items()}
            values |= {"passed": rung["verdict"] == "pass", "flags": flags}
            found |= {f"rung{number}/{name}": float(value) for name, value in values.items() if value is not None}
        return found

    def _repr_html_(self) -> str:
        from wmladder.ladder.report.tables import summary

        rows = (
            "".join(f"<{'td' if index else 'th'}>{html.escape(cell)}</{'td' if index else 'th'}>" for cell in row)
            for index, row in enumerate(summary(self))
        )
        return '<table class="tex2jax_ignore mathjax_ignore">' + "".join(f"<tr>{row}</tr>" for row in rows) + "</table>"

    def __repr__(self) -> str:
        return f"Results({self.conditions['model']['name']!r}, {self.verdicts})"


def setting_of(results: Results) -> Setting:
    """What the rungs knew of the model, as far as it picks the scenes that were judged."""
    conditions, spec = results.conditions, results.conditions["model"]["spec"]
    return Setting(
        conditions["samples"],
        conditions["paired_samples"],
        spec["context"],
        spec["uses_actions"],
        scale=conditions.get("scale", 1.0),
    )


def ladder_of(results: Results) -> dict[int, Rung]:
    return rungs_for("task" in results.conditions)


def read_results(folder: Path) -> Results:
    if not (folder / RESULTS).exists() and (folder / UNFINISHED).is_dir():
        raise InputError(f"The run in {folder} is unfinished. Repeat its eval command to resume it.")
    data = read_json(folder / RESULTS, FORMAT)
    if not {"conditions", "rungs"} <= data.keys():
        raise InputError(f"{folder / RESULTS} does not hold a run's results. Check the path.")
    return Results(data["conditions"], data["rungs"])


def write_rows(path: Path, rows: Mapping[int, Sequence[Row]]) -> None:
    with whole_file(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(CSV_HEADER)
        for rung, scenes in rows.items():
            for row in scenes:
                start = (rung, row.stratum, str(row.id))
                for column, value in row.values.items():
                    writer.writerows((*start, *column, *cells) for cells in _cells(value))


def _cells(value: Value) -> Iterator[tuple[int | str, float | str]]:
    """A curve takes a line for each step, counted from 1. An undefined value is an empty cell."""
    steps = enumerate(value.tolist(), 1) if isinstance(value, np.ndarray) else [("", float(value))]
    return ((step, "" if number != number else number) for step, number in steps)


def read_rows(path: Path) -> dict[int, list[Row]]:
    """Read scenes.csv back, as far as plots need it."""
    scenes: dict[tuple[str, str, str], dict[Column, Any]] = defaultdict(dict)
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            lines = csv.reader(file)
            if tuple(next(lines, ())) != CSV_HEADER:
                raise ValueError("its header has changed")
            for rung, stratum, scene, track, source, metric, subject, step, text in lines:
                values, column = scenes[rung, stratum, scene], Column(track, source, metric, subject)
                if step:
                    values.setdefault(column, []).append(float(text or "nan"))
                else:
                    values[column] = float(text or "nan")
        rows = defaultdict(list)
        for (rung, stratum, scene), values in scenes.items():
            name, _, index = scene.rpartition("/")
            rows[int(rung)].append(Row(CaseId(name, int(index)), stratum, values, (), ""))
    except (OSError, ValueError, csv.Error) as error:
        raise InputError(f"Cannot read {path}: {error}. Restore the file that the run wrote.") from None
    return rows
