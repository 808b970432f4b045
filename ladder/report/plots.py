"""Each rung's plots."""

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from wmladder.envs.scene import FRAME_DT
from wmladder.ladder.report.text import words
from wmladder.ladder.rungs.rung import Rung
from wmladder.ladder.rungs.sheet import FLOOR, MODEL, Sheet

# Okabe and Ito's colours, which colour-blind readers can tell apart. Baselines also differ in dashes.
MODEL_COLOR, FLOOR_COLOR = "#0072B2", "#777777"
BASELINE_COLORS = ("#D55E00", "#009E73", "#CC79A7", "#E69F00")
BASELINE_DASHES = ("--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
MAX_CURVES = 128  # single scenes drawn behind a mean
STYLE: Any = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "wmladder",
    "text.parse_math": False,
}


@dataclass(frozen=True)
class Plot:
    caption: str
    draw: Callable[[Axes, Rung, Sheet], None]


def _sources(rung: Rung, sheet: Sheet, metric: str) -> Iterator[tuple[str, str, object]]:
    """The sources that have a metric, each with its colour and dashes."""
    baselines = zip((*rung.baselines, *rung.controls), BASELINE_COLORS, BASELINE_DASHES, strict=False)
    for entry in ((MODEL, MODEL_COLOR, "-"), *baselines, (FLOOR, FLOOR_COLOR, ":")):
        if len(sheet.of(entry[0]).values(metric)):
            yield entry


def _per_scene(axes: Axes, rung: Rung, sheet: Sheet) -> None:
    sources = list(_sources(rung, sheet, rung.rank_by))
    for place, (source, color, _) in enumerate(sources):
        values = sheet.of(source).values(rung.rank_by)
        spread = np.random.default_rng(0).uniform(-0.22, 0.22, len(values))
        axes.plot(values, place + spread, "o", color=color, markersize=3, alpha=0.5, markeredgewidth=0)
        axes.plot([values.mean()] * 2, [place - 0.35, place + 0.35], color="black")
    axes.set_yticks(range(len(sources)), [words(source) for source, _, _ in sources])
    axes.invert_yaxis()
    axes.set_xscale("symlog", linthresh=0.001)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_xlim(left=-0.0001)
    axes.set_xlabel(f"{words(rung.rank_by)} (logarithmic above 0.001)")


def _horizon(axes: Axes, rung: Rung, sheet: Sheet) -> None:
    curves = sheet.values("error_curve")
    seconds = FRAME_DT * np.arange(1, curves.shape[1] + 1)
    axes.plot(seconds, curves[:MAX_CURVES].T, color=MODEL_COLOR, alpha=0.12, linewidth=0.7)
    for source, color, dashes in _sources(rung, sheet, "error_curve"):
        mean = sheet.of(source).values("error_curve").mean(axis=0)
        axes.plot(seconds, mean, color=color, linestyle=dashes, linewidth=2, label=words(source))
    axes.set(xlabel="seconds predicted", ylabel="error (m)")
    axes.legend(loc="upper left")


PER_SCENE = Plot("One dot a scene; the bar is the mean.", _per_scene)
PLOTS = {
    1: (PER_SCENE,),
    2: (
        Plot(f"Error against horizon. Faint lines are the model's first {MAX_CURVES} scenes.", _horizon),
        PER_SCENE,
    ),
}


def svg(plot: Plot, rung: Rung, sheet: Sheet) -> bytes:
    with mpl.rc_context(STYLE):
        figure = Figure(figsize=(5, 3.1), layout="constrained")
        plot.draw(figure.add_subplot(), rung, sheet)
        file = io.BytesIO()
        figure.savefig(file, format="svg", metadata={"Date": None})
    return file.getvalue()
