"""Plots of planning: rung 7. They show every task, too easy or not."""

from collections.abc import Iterator
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes

from wmladder.ladder.core.table import MODEL, SCENE, ScoreTable
from wmladder.ladder.report.plots.style import MARKS, PALETTE, Material, dots_by_source
from wmladder.ladder.report.text import words


def _tasks(material: Material) -> Iterator[tuple[str, ScoreTable, str, str]]:
    for name, color, mark in zip(material.every.strata, cycle(PALETTE), cycle(MARKS)):
        yield name, material.every.where(name), color, mark


def success(axes: Axes, material: Material) -> None:
    players, tasks = (MODEL, *material.rung.baselines), list(_tasks(material))
    for number, (name, _, color, mark) in enumerate(tasks):
        entry = material.result["strata"][name]
        records = [
            ({MODEL: entry["metrics"]} | entry["baselines"]).get(player, {}).get("success", {}) for player in players
        ]
        value, low, high = (
            np.array([record.get(key, np.nan) for record in records]) for key in ("value", "low", "high")
        )
        places = np.arange(len(players)) + 0.7 * ((number + 0.5) / len(tasks) - 0.5)
        axes.errorbar(
            value,
            places,
            xerr=np.abs([value - low, high - value]),
            fmt=mark,
            color=color,
            markersize=4,
            linewidth=1,
            label=name,
        )
    axes.set_yticks(range(len(players)), [words(player) for player in players])
    axes.invert_yaxis()
    axes.set(xlabel="share of episodes solved", xlim=(-0.03, 1.03))
    axes.legend(loc="lower right")


def rewards(axes: Axes, material: Material) -> None:
    dots_by_source(axes, material, "reward")
    axes.set_xlabel("mean reward of a frame")


def ranking(axes: Axes, material: Material) -> None:
    for place, (_, scores, color, mark) in enumerate(_tasks(material)):
        values = scores.values("spearman")
        spread = np.random.default_rng(0).uniform(-0.22, 0.22, len(values))
        axes.plot(values, place + spread, mark, color=color, markersize=3.5, alpha=0.6, markeredgewidth=0)
    axes.set_yticks(range(len(material.every.strata)), material.every.strata)
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set(
        xlabel="Spearman correlation of predicted and real cost",
        xlim=(-1.05, 1.05),
        ylim=(len(material.every.strata) - 0.5, -0.5),
    )


def returns(axes: Axes, material: Material) -> None:
    for name, scores, color, mark in _tasks(material):
        predicted, real = -scores.values("predicted_cost"), -scores.values("replayed_cost")
        axes.plot(predicted, real, mark, color=color, markersize=3.5, alpha=0.6, markeredgewidth=0, label=name)
    axes.axline((0, 0), slope=1, color="black", linewidth=0.8)
    unit = f" ({material.rung.rank_unit})" * bool(material.rung.rank_unit)
    axes.set(xlabel=f"predicted return{unit}", ylabel=f"real return{unit}")
    axes.legend()


def learning(axes: Axes, material: Material) -> None:
    for name, scores, color, mark in _tasks(material):
        for steps, solved in zip(
            *(scores.of(SCENE).values(key) for key in ("policy_steps", "policy_success")), strict=True
        ):
            axes.plot(steps / 1e6, solved, color=color, marker=mark, markersize=3, label=name)
    axes.set(xlabel="million training steps", ylabel="share of training episodes solved", ylim=(-0.03, 1.03))
    if axes.lines:
        axes.legend()
