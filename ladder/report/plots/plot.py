"""What a rung's plot is, and what it is drawn from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import cycle
from typing import Any

from matplotlib.axes import Axes

from wmladder.envs.core.arrays import Floats
from wmladder.ladder.core.table import FLOOR, MODEL, OBSERVER, ScoreTable
from wmladder.ladder.core.wording import display_name
from wmladder.ladder.report.clips.clip import Clip
from wmladder.ladder.report.plots.style import (
    BASELINE_COLORS,
    BASELINE_DASHES,
    FLOOR_COLOR,
    MODEL_COLOR,
    OBSERVER_COLOR,
    jitter,
    render,
)
from wmladder.ladder.results.records import RungResult
from wmladder.ladder.rungs import readable
from wmladder.ladder.rungs.rung import Rung


@dataclass(frozen=True)
class Series:
    """One source's values of a metric, and how they are drawn."""

    label: str
    values: Floats  # [scenes], or [scenes, steps] for a curve
    color: str
    dashes: Any  # a matplotlib line style


@dataclass(frozen=True)
class PlotData:
    """What a rung's plots are drawn from."""

    rung: Rung
    result: RungResult
    judged: ScoreTable  # the scenes behind its headline figures
    all_scenes: ScoreTable
    clips: Mapping[str, Clip]  # by the example's label

    @property
    def any_clip(self) -> Clip:
        """The first example's clip."""
        return next(iter(self.clips.values()))

    def series(self, metric: str) -> list[Series]:
        """A series for each source that has the metric in the judged scenes."""
        sources = dict.fromkeys([*self.rung.baselines, *self.rung.controls, *self.result.main.overall.baselines])
        baselines = [source for source in sources if source not in (OBSERVER, FLOOR)]
        styles = [
            (MODEL, MODEL_COLOR, "-"),
            *zip(baselines, cycle(BASELINE_COLORS), cycle(BASELINE_DASHES)),
            (OBSERVER, OBSERVER_COLOR, "--"),
            (FLOOR, FLOOR_COLOR, ":"),
        ]
        found = []
        for source, color, dashes in styles:
            values = self.judged.of(source).values(metric)
            if len(values) > 0:
                found.append(Series(display_name(source), values, color, dashes))
        return found


@dataclass(frozen=True)
class Plot:
    """One of a rung's plots."""

    name: str  # in its files' names
    caption: str
    draw: Callable[[Axes, PlotData], None]
    needs: str  # a metric of the model's, without which there is nothing to draw
    role: str = ""  # that some stratum must have
    baseline: str = ""  # that some stratum must have figures of

    def applies_to(self, data: PlotData) -> bool:
        """Whether the run has what the plot shows."""
        scores = data.all_scenes if data.rung.closed_loop else data.judged
        values = scores.values(self.needs)
        if len(values) == 0 or (values.ndim == 1 and len(readable.values(scores, self.needs)) == 0):
            return False
        strata = data.result.main.strata.values()
        if self.baseline and not any(self.baseline in figures.baselines for figures in strata):
            return False
        return not self.role or len(data.all_scenes.with_role(self.role)) > 0

    def files(self, data: PlotData) -> dict[str, bytes]:
        """The plot as SVG and as PDF, by extension."""
        return render(lambda axes: self.draw(axes, data))


def dots_by_source(axes: Axes, data: PlotData, metric: str) -> None:
    """Draw a row for each source, with a dot for each scene and a bar at the mean."""
    all_series = data.series(metric)
    for row, series in enumerate(all_series):
        heights = row + jitter(len(series.values))
        axes.plot(series.values, heights, "o", color=series.color, markersize=3, alpha=0.5, markeredgewidth=0)
        mean = series.values.mean()
        axes.plot([mean, mean], [row - 0.35, row + 0.35], color="black")
    axes.set_yticks(range(len(all_series)), [series.label for series in all_series])
    axes.invert_yaxis()
