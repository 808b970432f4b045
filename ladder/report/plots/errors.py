"""Plots of errors and responses: rungs 1 to 5."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes

from wmladder.ladder.core.table import ScoreTable
from wmladder.ladder.core.wording import display_name
from wmladder.ladder.report.plots.plot import PlotData, dots_by_source
from wmladder.ladder.report.plots.style import FLOOR_COLOR, MARKERS, MODEL_COLOR, PALETTE, axis_label
from wmladder.ladder.rungs.occlusion import PHASE_POINTS
from wmladder.scenarios.core.tags import BEYOND

WIDE_RANGE = 20  # the largest error over the smallest, from which an axis is logarithmic
MAX_CURVES = 128  # single scenes drawn behind a mean
PHASES = ("before", "hidden", "after")


def per_scene(axes: Axes, data: PlotData) -> None:
    """Draw each scene's value of the metric that the rung ranks by, for each source."""
    metric = data.rung.rank_by
    dots_by_source(axes, data, metric)
    label = axis_label(display_name(metric), data.rung.rank_unit)
    lowest, highest = axes.dataLim.intervalx
    if highest > WIDE_RANGE * lowest:
        axes.set_xscale("symlog", linthresh=0.001)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.set_xlim(min(1.5 * lowest, -0.0001), max(1.5 * highest, 0.002))
        label += ", logarithmic above 0.001"
    axes.set_xlabel(label)


def horizon(axes: Axes, data: PlotData) -> None:
    """Draw each source's mean error against time, over the model's single scenes."""
    curves = data.judged.values("error_curve")  # [scenes, steps]
    dt = float(data.any_clip["dt"])
    seconds = dt * np.arange(1, curves.shape[1] + 1)
    axes.plot(seconds, curves[:MAX_CURVES].T, color=MODEL_COLOR, alpha=0.12, linewidth=0.7)
    for series in data.series("error_curve"):
        mean = np.ma.masked_invalid(series.values).mean(axis=0)
        axes.plot(seconds, mean, color=series.color, linestyle=series.dashes, linewidth=2, label=series.label)
    axes.set(xlabel="seconds predicted", ylabel="error (m)")
    axes.legend(loc="upper left")


def visibility(axes: Axes, data: PlotData) -> None:
    """Draw each source's mean error before, while and after the body is hidden."""
    for series in data.series("phase_curve"):
        mean = np.ma.masked_invalid(series.values).mean(axis=0)
        axes.plot(mean, color=series.color, linestyle=series.dashes, marker=".", label=series.label)
    axes.axvspan(PHASE_POINTS - 0.5, 2 * PHASE_POINTS - 0.5, color="#e6e6e6", zorder=0)
    centres = (np.arange(len(PHASES)) + 0.5) * PHASE_POINTS - 0.5
    axes.set_xticks(centres, PHASES)
    axes.set(ylabel="error (m)")
    axes.legend(loc="upper left")


@dataclass(frozen=True)
class _Responses:
    """The scenes whose responses share a marker."""

    label: str
    scores: ScoreTable
    group: str = ""  # of bodies


def response_by_group(axes: Axes, data: PlotData) -> None:
    """Draw the predicted response to an action against the real one, for each group of bodies."""
    groups = data.judged.subjects("real")
    _draw_responses(axes, [_Responses(group, data.judged, group) for group in groups])


def response_by_change(axes: Axes, data: PlotData, *, beyond: bool) -> None:
    """Draw the predicted response against the real one, for each change within or `beyond` the training range."""
    identifiable = data.all_scenes.given("identifiable")
    changes = (identifiable.with_role(BEYOND) if beyond else identifiable.without_role(BEYOND)).strata
    _draw_responses(axes, [_Responses(change, identifiable.where(change)) for change in changes])


def _draw_responses(axes: Axes, all_responses: Sequence[_Responses]) -> None:
    for responses, color, marker in zip(all_responses, cycle(PALETTE), cycle(MARKERS)):
        real = np.sqrt(responses.scores.values("read_real", responses.group))
        along = responses.scores.values("read_along", responses.group) / np.maximum(real, 1e-9)
        axes.plot(real, along, marker, color=color, markersize=3.5, alpha=0.6, markeredgewidth=0, label=responses.label)
    axes.axline((0, 0), slope=1, color="black", linewidth=0.8)
    axes.axhline(0, color=FLOOR_COLOR, linewidth=0.8, linestyle=":")
    axes.set(xlabel="real response (m)", ylabel="predicted response along it (m)")
    if all_responses:
        axes.legend(loc="upper left")
