"""Each rung's plots."""

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from wmladder.envs.scene import FRAME_DT
from wmladder.ladder.report.text import words
from wmladder.ladder.rungs.calibration import forecasts
from wmladder.ladder.rungs.occlusion import PHASE_POINTS
from wmladder.ladder.rungs.rung import Rung
from wmladder.ladder.rungs.sheet import FLOOR, MODEL, SCENE, Sheet
from wmladder.ladder.stats.ensembles import reliability

# Okabe and Ito's colours, which colour-blind readers can tell apart. Baselines also differ in dashes.
MODEL_COLOR, FLOOR_COLOR = "#0072B2", "#777777"
BASELINE_COLORS = ("#D55E00", "#009E73", "#CC79A7", "#E69F00")
PALETTE = (MODEL_COLOR, *BASELINE_COLORS)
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


def _visibility(axes: Axes, rung: Rung, sheet: Sheet) -> None:
    for source, color, dashes in _sources(rung, sheet, "phase_curve"):
        mean = np.ma.masked_invalid(sheet.of(source).values("phase_curve")).mean(axis=0)
        axes.plot(mean, color=color, linestyle=dashes, marker=".", label=words(source))
    axes.axvspan(PHASE_POINTS - 0.5, 2 * PHASE_POINTS - 0.5, color="#e6e6e6", zorder=0)
    axes.set_xticks((np.arange(3) + 0.5) * PHASE_POINTS - 0.5, ["before", "hidden", "after"])
    axes.set(ylabel="error (m)")
    axes.legend(loc="upper left")


def _responses(axes: Axes, sheets: dict[str, tuple[Sheet, str]]) -> None:
    for (label, (sheet, group)), color, marker in zip(sheets.items(), cycle(PALETTE), cycle("o^svD")):
        real = np.sqrt(sheet.values("real", group))
        along = sheet.values("along", group) / np.maximum(real, 1e-9)
        axes.plot(real, along, marker, color=color, markersize=3.5, alpha=0.6, markeredgewidth=0, label=label)
    axes.axline((0, 0), slope=1, color="black", linewidth=0.8)
    axes.axhline(0, color=FLOOR_COLOR, linewidth=0.8, linestyle=":")
    axes.set(xlabel="real response (m)", ylabel="predicted response along it (m)")
    axes.legend(loc="upper left", fontsize=8)


def _by_group(axes: Axes, _rung: Rung, sheet: Sheet) -> None:
    _responses(axes, {group: (sheet, group) for group in sheet.subjects("real")})


def _by_change(axes: Axes, _rung: Rung, sheet: Sheet) -> None:
    _responses(axes, {stratum: (sheet.where(stratum), "") for stratum in sheet.strata})


def _ranks(axes: Axes, _rung: Rung, sheet: Sheet) -> None:
    ranks, samples = sheet.values("rank"), int(sheet.values("samples").max(initial=1))
    axes.bar(range(samples + 1), np.bincount(ranks.astype(int), minlength=samples + 1), color=MODEL_COLOR)
    axes.axhline(len(ranks) / (samples + 1), color="black", linewidth=0.8)
    axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    axes.set(xlabel="samples below the true outcome", ylabel="scenes")


def _reliability(axes: Axes, _rung: Rung, sheet: Sheet) -> None:
    for source, label, color, dashes in (
        (MODEL, "model", MODEL_COLOR, "-"),
        (SCENE, "perfect model", FLOOR_COLOR, ":"),
    ):
        points = reliability(*forecasts(sheet.of(source)))
        axes.plot(points[:, 0], points[:, 1], marker="o", color=color, linestyle=dashes, label=label)
    axes.axline((0, 0), slope=1, color="black", linewidth=0.8)
    axes.set(xlabel="forecast probability", ylabel="true frequency", xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    axes.legend(loc="upper left")


PER_SCENE = Plot("One dot a scene; the bar is the mean.", _per_scene)
PLOTS = {
    1: (PER_SCENE,),
    2: (
        Plot(f"Error against horizon. Faint lines are the model's first {MAX_CURVES} scenes.", _horizon),
        PER_SCENE,
    ),
    3: (Plot("Error by visibility. Pixels cannot be scored in the shaded span.", _visibility), PER_SCENE),
    4: (Plot("One mark a scene and group. A perfect response lies on the line.", _by_group), PER_SCENE),
    5: (
        Plot("One mark a scene, for each change that is judged. A perfect response lies on the line.", _by_change),
        PER_SCENE,
    ),
    7: (PER_SCENE,),
    6: (
        Plot("Rank histogram. Level is calibrated; high ends mean too little spread.", _ranks),
        Plot("Reliability of declared events, beside a perfect model with as many samples.", _reliability),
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
