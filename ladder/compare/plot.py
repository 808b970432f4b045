"""The plot of one rung's paired differences."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib.axes import Axes

from wmladder.ladder.compare.records import RungComparison
from wmladder.ladder.core.wording import display_name
from wmladder.ladder.report.plots.style import MODEL_COLOR, axis_label, render
from wmladder.ladder.stats.intervals import Estimate

LABEL_LENGTH = 32  # characters of a model's name
MARGIN_HEIGHT = 0.9  # inches
ROW_HEIGHT = 0.35  # inches


@dataclass(frozen=True)
class _Difference:
    """One row of the plot."""

    model: str
    metric: str
    estimate: Estimate


def plot_differences(rung: RungComparison) -> dict[str, bytes] | None:
    """Each model's first paired difference, as SVG and as PDF by extension. None if no model has one."""
    differences = []
    for name, model in rung.models.items():
        if model.differences:
            metric = next(iter(model.differences))
            differences.append(_Difference(name, metric, model.differences[metric]))
    if not differences:
        return None
    reference = next(iter(rung.models))
    height = MARGIN_HEIGHT + ROW_HEIGHT * len(differences)
    return render(lambda axes: _draw(axes, differences, reference), height)


def _draw(axes: Axes, differences: Sequence[_Difference], reference: str) -> None:
    for row, difference in enumerate(differences):
        estimate = difference.estimate
        axes.plot([_drawable(estimate.low), _drawable(estimate.high)], [row, row], color=MODEL_COLOR)
        axes.plot(_drawable(estimate.value), row, "o", color=MODEL_COLOR)
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set_yticks(range(len(differences)), [difference.model[:LABEL_LENGTH] for difference in differences])
    first = differences[0]
    quantity = axis_label(display_name(first.metric), first.estimate.unit)
    axes.set(ylim=(len(differences) - 0.5, -0.5), xlabel=f"{quantity}, less that of {reference[:LABEL_LENGTH]}")


def _drawable(number: float) -> float:
    """The number, or NaN, which is not drawn, if it is infinite."""
    return number if math.isfinite(number) else math.nan
