"""`wmladder.Results`: a run's results as the plain dicts of results.json."""

import html
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from wmladder.ladder.core.exchange import LATENT
from wmladder.ladder.results.codec import FORMAT, decode_run, encode_run
from wmladder.ladder.results.folder import read_run
from wmladder.ladder.results.headlines import summary_table
from wmladder.ladder.results.records import RunResult
from wmladder.ladder.rungs.verdict import PASS, with_untested
from wmladder.scenarios.runtime.json_files import CHECKSUM, checksum


@dataclass(frozen=True)
class Results:
    """What an evaluation found, laid out as in results.json.

    Attributes:
        conditions: The model's name, the suite, seeds, thresholds, versions and the fingerprint.
        rungs: For each rung's number as text: its verdict, what is `untested`, the reason, flags and metrics.
        files: The checksums of scenes.csv and the clips, if the run was written to a folder.
        diagnosis: At most three causes, the likeliest first, each with its `cause`, `rungs`, `text` and `next`.
            It is None for a run of release 0.1.0.
    """

    conditions: dict[str, Any]
    rungs: dict[str, dict[str, Any]]
    files: dict[str, str] = field(default_factory=dict)
    diagnosis: list[dict[str, Any]] | None = None

    @property
    def verdicts(self) -> dict[int, str]:
        """`pass`, `fail`, `inconclusive` or `not_applicable`, by rung. A rung's `untested` lists what it leaves out."""
        return {int(number): rung["verdict"] for number, rung in self.rungs.items()}

    def to_dict(self) -> dict[str, Any]:
        """The content of results.json."""
        data = {"format": FORMAT, "conditions": self.conditions, "rungs": self.rungs}
        if self.diagnosis is not None:
            data["diagnosis"] = self.diagnosis
        if self.files:
            data["files"] = self.files
            data[CHECKSUM] = checksum(data)
        return data

    def flat(self) -> dict[str, float]:
        """For a logger: `rung2/late_error`, `rung2/latent/skill`, `rung2/passed` and the like. None is undefined."""
        figures = {}
        for number, rung in self.rungs.items():
            for name, estimate in rung["metrics"].items():
                if estimate["value"] is not None:
                    figures[f"rung{number}/{name}"] = float(estimate["value"])
            for name, estimate in rung.get("tracks", {}).get(LATENT, {"metrics": {}})["metrics"].items():
                if estimate["value"] is not None:
                    figures[f"rung{number}/latent/{name}"] = float(estimate["value"])
            against_model = [flag for flag in rung["flags"] if flag["against_model"]]
            figures[f"rung{number}/passed"] = float(rung["verdict"] == PASS)
            figures[f"rung{number}/flags"] = float(len(against_model))
            figures[f"rung{number}/untested"] = float(len(rung.get("untested", ())))
        return figures

    def _repr_html_(self) -> str:
        header, *body = summary_table(from_public(self))
        rows = [_html_row("th", header)]
        rows += [_html_row("td", row) for row in body]
        causes = [
            f"<li>{html.escape(cause['title'])}. {html.escape(cause['next'])}</li>" for cause in self.diagnosis or ()
        ]
        caption = f"<caption><ol>{''.join(causes)}</ol></caption>" if causes else ""
        return f'<table class="tex2jax_ignore mathjax_ignore">{caption}{"".join(rows)}</table>'

    def __repr__(self) -> str:
        shown = {}
        for number, rung in self.rungs.items():
            shown[int(number)] = with_untested(rung["verdict"], rung.get("untested", ()))
        return f"Results({self.conditions['model']['name']!r}, {shown})"


def _html_row(tag: str, cells: Sequence[str]) -> str:
    content = "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells)
    return f"<tr>{content}</tr>"


def to_public(run: RunResult) -> Results:
    """A run's results as users get them."""
    data = encode_run(run)
    return Results(data["conditions"], data["rungs"], dict(run.files), data.get("diagnosis"))


def from_public(results: Results) -> RunResult:
    """Undo `to_public`."""
    return decode_run(results.to_dict())


def read_results(folder: Path) -> Results:
    """The results in a run's folder, as users get them."""
    return to_public(read_run(folder))
