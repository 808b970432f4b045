"""Plots of calibration: rung 6."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from wmladder.ladder.core.table import MODEL, SCENE
from wmladder.ladder.report.plots.style import FLOOR_COLOR, MODEL_COLOR, Material
from wmladder.ladder.rungs.calibration import forecasts
from wmladder.ladder.stats import ensembles


def fan(axes: Axes, material: Material) -> None:
    clip = material.clips.get("median") or next(iter(material.clips.values()))
    axes.imshow(clip["context"][-1].mean(axis=-1), cmap="gray", vmin=-250, vmax=255, extent=(0, 1, 1, 0))
    for name, color, width, label in (
        ("true_tracks", "#444444", 0.5, "true runs"),
        ("predicted_tracks", MODEL_COLOR, 1.2, "samples"),
    ):
        paths = clip[name][:, :, int(clip["subject"])]
        axes.plot(paths[..., 0].T, paths[..., 1].T, color=color, linewidth=width, alpha=0.7)[0].set_label(label)
    axes.set(xlim=(0, 1), ylim=(1, 0))
    axes.set_axis_off()
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def ranks(axes: Axes, material: Material) -> None:
    found, samples = material.judged.values("rank"), int(material.judged.values("samples").max())
    axes.bar(range(samples + 1), np.bincount(found.astype(int), minlength=samples + 1), color=MODEL_COLOR)
    axes.axhline(len(found) / (samples + 1), color="black", linewidth=0.8)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="samples below the true outcome", ylabel="scenes")


def reliability(axes: Axes, material: Material) -> None:
    for source, label, color, dashes in (
        (MODEL, "model", MODEL_COLOR, "-"),
        (SCENE, "perfect model", FLOOR_COLOR, ":"),
    ):
        points = ensembles.reliability(*forecasts(material.judged.of(source)))
        axes.plot(points[:, 0], points[:, 1], marker="o", color=color, linestyle=dashes, label=label)
    axes.axline((0, 0), slope=1, color="black", linewidth=0.8)
    axes.set(xlabel="forecast probability", ylabel="true frequency", xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    axes.legend(loc="upper left")
