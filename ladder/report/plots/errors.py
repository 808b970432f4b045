"""Plots of errors and responses: rungs 1 to 5."""

from itertools import cycle

import numpy as np
from matplotlib.axes import Axes

from wmladder.ladder.core.table import ScoreTable
from wmladder.ladder.report.plots.style import FLOOR_COLOR, MARKS, MODEL_COLOR, PALETTE, Material, dots_by_source
from wmladder.ladder.report.text import words
from wmladder.ladder.rungs.intervention import BEYOND
from wmladder.ladder.rungs.occlusion import PHASE_POINTS

WIDE_RANGE = 20  # the largest error over the smallest, from which an axis is logarithmic
MAX_CURVES = 128  # single scenes drawn behind a mean


def per_scene(axes: Axes, material: Material) -> None:
    metric = material.rung.rank_by
    dots_by_source(axes, material, metric)
    label = words(metric) + f" ({material.rung.rank_unit})" * bool(material.rung.rank_unit)
    lowest, highest = axes.dataLim.intervalx
    if highest > WIDE_RANGE * lowest:
        axes.set_xscale("symlog", linthresh=0.001)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.set_xlim(min(1.5 * lowest, -0.0001), max(1.5 * highest, 0.002))
        label += ", logarithmic above 0.001"
    axes.set_xlabel(label)


def horizon(axes: Axes, material: Material) -> None:
    curves = material.judged.values("error_curve")
    seconds = float(next(iter(material.clips.values()))["dt"]) * np.arange(1, curves.shape[1] + 1)
    axes.plot(seconds, curves[:MAX_CURVES].T, color=MODEL_COLOR, alpha=0.12, linewidth=0.7)
    for source, color, dashes in material.sources("error_curve"):
        mean = material.judged.of(source).values("error_curve").mean(axis=0)
        axes.plot(seconds, mean, color=color, linestyle=dashes, linewidth=2, label=words(source))
    axes.set(xlabel="seconds predicted", ylabel="error (m)")
    axes.legend(loc="upper left")


def visibility(axes: Axes, material: Material) -> None:
    for source, color, dashes in material.sources("phase_curve"):
        mean = np.ma.masked_invalid(material.judged.of(source).values("phase_curve")).mean(axis=0)
        axes.plot(mean, color=color, linestyle=dashes, marker=".", label=words(source))
    axes.axvspan(PHASE_POINTS - 0.5, 2 * PHASE_POINTS - 0.5, color="#e6e6e6", zorder=0)
    axes.set_xticks((np.arange(3) + 0.5) * PHASE_POINTS - 0.5, ["before", "hidden", "after"])
    axes.set(ylabel="error (m)")
    axes.legend(loc="upper left")


def _responses(axes: Axes, tables: dict[str, tuple[ScoreTable, str]]) -> None:
    for (label, (scores, group)), color, mark in zip(tables.items(), cycle(PALETTE), cycle(MARKS)):
        real = np.sqrt(scores.values("real", group))
        along = scores.values("along", group) / np.maximum(real, 1e-9)
        axes.plot(real, along, mark, color=color, markersize=3.5, alpha=0.6, markeredgewidth=0, label=label)
    axes.axline((0, 0), slope=1, color="black", linewidth=0.8)
    axes.axhline(0, color=FLOOR_COLOR, linewidth=0.8, linestyle=":")
    axes.set(xlabel="real response (m)", ylabel="predicted response along it (m)")
    if tables:
        axes.legend(loc="upper left")


def response_by_group(axes: Axes, material: Material) -> None:
    _responses(axes, {group: (material.judged, group) for group in material.judged.subjects("real")})


def response_by_change(axes: Axes, material: Material, *, beyond: bool) -> None:
    known = material.every.given("identifiable")
    _responses(axes, {name: (known.where(name), "") for name in known.strata if name.endswith(BEYOND) == beyond})
