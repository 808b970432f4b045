"""A comparison as a page, as tables and as figures."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from wmladder.envs.core.errors import InputError
from wmladder.ladder.report import tables
from wmladder.ladder.report.page import fill, save_figure
from wmladder.ladder.report.plots.style import MODEL_COLOR, render
from wmladder.ladder.report.text import figure, flag_name, words
from wmladder.scenarios.runtime.files import claim_folder, write_json, write_text

STEM = "comparison"
LABEL_LENGTH = 32  # characters of a name in a plot


def write_comparison(
    folder: Path, comparison: Mapping[str, Any], conditions: Mapping[str, Any], *, overwrite: bool
) -> None:
    with claim_folder(folder):
        if (old := sorted(folder.glob(f"{STEM}*"))) and not overwrite:
            raise InputError(f"{folder} already holds {old[0].name}. Choose another folder, or pass --overwrite.")
        for stale in (*folder.glob(f"{STEM}-rung[0-9].svg"), *folder.glob(f"{STEM}-rung[0-9].pdf")):
            stale.unlink()
        sections = []
        for number, rung in comparison["rungs"].items():
            paired = {
                name: next(iter(m["differences"].items())) for name, m in rung["models"].items() if m["differences"]
            }
            drawn = partial(_differences, paired=paired, reference=next(iter(rung["models"])))
            plot = (
                save_figure(folder / f"{STEM}-rung{number}", render(drawn, 0.9 + 0.35 * len(paired))) if paired else ""
            )
            sections.append({"title": f"{number}. {rung['title']}", "rows": list(rung_rows(rung)), "plot": plot})
        tables.write_tables(folder / STEM, list(table(comparison)))
        write_text(folder / f"{STEM}.csv", tables.spreadsheet(list(_long(comparison))))
        write_text(
            folder / f"{STEM}.html",
            fill("comparison.html.jinja", comparison=comparison, conditions=conditions, sections=sections),
        )
        write_json(folder / f"{STEM}.json", comparison)


def _cell(records: Sequence[Mapping[str, Any]]) -> str:
    """A figure with its interval, or the mean and range of several training seeds."""
    if len(records) == 1:
        return "{} ({})".format(*figure(records[0])).removesuffix(" ()")
    if not (values := [record["value"] for record in records if record["value"] is not None]):
        return ""
    spread = {**records[0], "value": np.mean(values), "low": min(values), "high": max(values)}
    return "{} (seeds {})".format(*figure(spread))


def _counted(texts: Sequence[str], runs: int) -> str:
    return ", ".join(text if runs == 1 else f"{text} in {count} of {runs}" for text, count in Counter(texts).items())


def rung_rows(rung: Mapping[str, Any]) -> Iterator[list[str]]:
    """A label, and then a cell for each model."""
    models = list(rung["models"].values())
    runs = [model["runs"] for model in models]
    yield ["verdict", *(_counted([words(run["verdict"]) for run in own], len(own)) for own in runs)]
    if any(flags := [_counted([flag_name(flag) for run in own for flag in run["flags"]], len(own)) for own in runs]):
        yield ["flags", *flags]
    if len({run["track"] for own in runs for run in own} - {None}) > 1:
        yield ["track", *(_counted([run["track"] or "none" for run in own], len(own)) for own in runs)]
    for name in dict.fromkeys(name for own in runs for run in own for name in run["metrics"]):
        yield [words(name), *(_cell([run["metrics"][name] for run in own if name in run["metrics"]]) for own in runs)]
    for name in dict.fromkeys(name for model in models for name in model["differences"]):
        yield [
            f"paired difference in {words(name)}",
            *(_cell([m["differences"][name]] if name in m["differences"] else []) for m in models),
        ]
    if any(notes := [model["note"] for model in models]):
        yield ["no paired difference", *notes]


def table(comparison: Mapping[str, Any]) -> Iterator[list[str]]:
    yield ["Rung", "Figure", *comparison["models"]]
    for number, rung in comparison["rungs"].items():
        for index, row in enumerate(rung_rows(rung)):
            yield ["" if index else f"{number} {rung['title']}", *row]


def _long(comparison: Mapping[str, Any]) -> Iterator[list[str]]:
    keys = ("value", "low", "high", "n", "unit")
    yield ["rung", "model", "run", "metric", *keys]
    for number, rung in comparison["rungs"].items():
        for name, model in rung["models"].items():
            parts = {str(index): run["metrics"] for index, run in enumerate(model["runs"])} | {
                "difference": model["differences"]
            }
            for part, records in parts.items():
                for metric, record in records.items():
                    yield [
                        number,
                        name,
                        part,
                        metric,
                        *("" if record[key] is None else str(record[key]) for key in keys),
                    ]


def _differences(axes: Axes, paired: Mapping[str, tuple[str, Mapping[str, Any]]], reference: str) -> None:
    for place, (_, record) in enumerate(paired.values()):
        ends = np.array([record["low"], record["high"]], dtype=float)
        axes.plot(ends, [place] * 2, color=MODEL_COLOR)
        axes.plot(record["value"], place, "o", color=MODEL_COLOR)
    metric, record = next(iter(paired.values()))
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set_yticks(range(len(paired)), [name[:LABEL_LENGTH] for name in paired])
    unit = f" ({record['unit']})" * bool(record["unit"])
    axes.set(ylim=(len(paired) - 0.5, -0.5), xlabel=f"{words(metric)}{unit}, less that of {reference[:LABEL_LENGTH]}")
