"""Plots of calibration: rung 6."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from wmladder.envs.core.arrays import Floats
from wmladder.ladder.core.table import MODEL, OBSERVER, SCENE, ScoreTable
from wmladder.ladder.report.plots.plot import PlotData
from wmladder.ladder.report.plots.style import FLOOR_COLOR, MODEL_COLOR, OBSERVER_COLOR
from wmladder.ladder.rungs import readable
from wmladder.ladder.rungs.calibration import forecasts
from wmladder.ladder.stats import ensembles


def fan(axes: Axes, data: PlotData) -> None:
    """Draw the subject's true and sampled paths over the median scene's last context frame."""
    clip = data.clips.get("median", data.any_clip)
    grey = clip["context"][-1].mean(axis=-1)
    axes.imshow(grey, cmap="gray", vmin=-250, vmax=255, extent=(0, 1, 1, 0))  # the low vmin fades it
    subject = int(clip["subject"])
    _draw_paths(axes, clip["true_tracks"][:, :, subject], "true futures", color="#444444", width=0.5)
    _draw_paths(axes, clip["predicted_tracks"][:, :, subject], "samples", color=MODEL_COLOR, width=1.2)
    axes.set(xlim=(0, 1), ylim=(1, 0))
    axes.set_axis_off()
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def _draw_paths(axes: Axes, paths: Floats, label: str, color: str, width: float) -> None:
    """Draw paths [runs, K, 2], with one entry in the legend."""
    lines = axes.plot(paths[..., 0].T, paths[..., 1].T, color=color, linewidth=width, alpha=0.7)
    lines[0].set_label(label)


def ranks(axes: Axes, data: PlotData) -> None:
    """Draw the histogram of the true outcome's rank among the model's samples."""
    scene_ranks = readable.values(data.judged, "rank").astype(int)
    bins = int(readable.values(data.judged, "samples").max()) + 1
    axes.bar(range(bins), np.bincount(scene_ranks, minlength=bins), color=MODEL_COLOR)
    axes.axhline(len(scene_ranks) / bins, color="black", linewidth=0.8)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="samples below the true outcome", ylabel="scenes")


def reliability(axes: Axes, data: PlotData) -> None:
    """Draw how often events happen against their forecast, for the model, the observer and a perfect model."""
    _draw_reliability(axes, data.judged.of(MODEL), "model", color=MODEL_COLOR, dashes="-")
    observer = data.judged.of(OBSERVER)
    if observer.subjects("forecast"):
        _draw_reliability(axes, observer, "observer", color=OBSERVER_COLOR, dashes="--")
    _draw_reliability(axes, data.judged.of(SCENE), "perfect model", color=FLOOR_COLOR, dashes=":")
    axes.axline((0, 0), slope=1, color="black", linewidth=0.8)
    axes.set(xlabel="forecast probability", ylabel="true frequency", xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    axes.legend(loc="upper left")


def _draw_reliability(axes: Axes, scores: ScoreTable, label: str, color: str, dashes: str) -> None:
    points = ensembles.reliability(*forecasts(scores))
    axes.plot(points[:, 0], points[:, 1], marker="o", color=color, linestyle=dashes, label=label)
