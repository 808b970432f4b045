"""What all plots share: colours, and turning a drawing into files."""

import io
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from wmladder.envs.core.arrays import Array
from wmladder.ladder.core.table import FLOOR, MODEL, ScoreTable
from wmladder.ladder.report.text import words
from wmladder.ladder.rungs.rung import Rung

# Okabe and Ito's colours, which colour-blind readers can tell apart. Series also differ in dashes or marks.
MODEL_COLOR, FLOOR_COLOR = "#0072B2", "#777777"
BASELINE_COLORS = ("#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
PALETTE = (MODEL_COLOR, *BASELINE_COLORS)
BASELINE_DASHES = ("--", "-.", (0, (5, 1, 1, 1, 1, 1)), ":")
MARKS = "o^svDPX"
STYLE: Any = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "svg.fonttype": "none",
    "svg.hashsalt": "wmladder",
    "pdf.fonttype": 42,
    "text.parse_math": False,
    "text.usetex": False,
}
UNDATED: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


@dataclass(frozen=True)
class Material:
    """What a rung's plots are drawn from."""

    rung: Rung
    result: Mapping[str, Any]  # its entry in results.json
    judged: ScoreTable  # the scenes behind its headline figures
    every: ScoreTable
    clips: Mapping[str, Mapping[str, Array]]  # of its worst, median and best scenes

    def sources(self, metric: str) -> Iterator[tuple[str, str, Any]]:
        """The sources that have a metric, each with its colour and dashes."""
        baselines = zip((*self.rung.baselines, *self.rung.controls), cycle(BASELINE_COLORS), cycle(BASELINE_DASHES))
        for entry in ((MODEL, MODEL_COLOR, "-"), *baselines, (FLOOR, FLOOR_COLOR, ":")):
            if len(self.judged.of(entry[0]).values(metric)):
                yield entry


@dataclass(frozen=True)
class Plot:
    name: str
    caption: str
    draw: Callable[[Axes, Material], None]
    needs: str  # a metric of the model's, without which there is nothing to draw
    stratum_ending: str = ""  # that some stratum must have

    def suits(self, material: Material, scores: ScoreTable) -> bool:
        return bool(len(scores.values(self.needs))) and any(
            x.endswith(self.stratum_ending) for x in material.every.strata
        )

    def files(self, material: Material) -> dict[str, bytes]:
        return render(lambda axes: self.draw(axes, material))


def dots_by_source(axes: Axes, material: Material, metric: str) -> None:
    sources = list(material.sources(metric))
    for place, (source, color, _) in enumerate(sources):
        values = material.judged.of(source).values(metric)
        spread = np.random.default_rng(0).uniform(-0.22, 0.22, len(values))
        axes.plot(values, place + spread, "o", color=color, markersize=3, alpha=0.5, markeredgewidth=0)
        axes.plot([values.mean()] * 2, [place - 0.35, place + 0.35], color="black")
    axes.set_yticks(range(len(sources)), [words(source) for source, _, _ in sources])
    axes.invert_yaxis()


def render(draw: Callable[[Axes], None], height: float = 3.1) -> dict[str, bytes]:
    """One figure as SVG and as PDF."""
    files = {}
    with mpl.rc_context(STYLE):
        figure = Figure(figsize=(5, height), layout="constrained")
        draw(figure.add_subplot())
        for ending, metadata in UNDATED.items():
            figure.savefig(file := io.BytesIO(), format=ending, metadata=metadata)
            figure.set_layout_engine("none")  # once is enough, and it is half of the time
            files[ending] = file.getvalue()
    return files
