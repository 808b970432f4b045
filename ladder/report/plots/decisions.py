"""Plots of planning: rung 7. They show every task, too easy or not."""

import math
from dataclasses import dataclass
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes

from wmladder.ladder.core.table import MODEL, SCENE, ScoreTable
from wmladder.ladder.core.wording import display_name
from wmladder.ladder.report.plots.plot import PlotData, dots_by_source
from wmladder.ladder.report.plots.style import MARKERS, PALETTE, axis_label, jitter
from wmladder.ladder.stats.intervals import Estimate

NOT_PLAYED = Estimate(math.nan, math.nan, math.nan, 0)
ROW_HEIGHT = 0.7  # share of a player's row over which the tasks are spread


@dataclass(frozen=True)
class _TaskSeries:
    """One task's scenes, and how they are drawn."""

    name: str
    scores: ScoreTable
    color: str
    marker: str


def _tasks(data: PlotData) -> list[_TaskSeries]:
    scores = data.all_scenes
    styles = zip(scores.strata, cycle(PALETTE), cycle(MARKERS))
    return [_TaskSeries(name, scores.where(name), color, marker) for name, color, marker in styles]


def success(axes: Axes, data: PlotData) -> None:
    """Draw each player's share of solved episodes with its interval, for each task."""
    played = {source for figures in data.result.main.strata.values() for source in figures.baselines}
    players = (MODEL, *(player for player in data.rung.baselines if player in played))
    tasks = _tasks(data)
    for index, task in enumerate(tasks):
        by_source = data.result.main.strata[task.name].by_source
        estimates = [by_source.get(player, {}).get("success", NOT_PLAYED) for player in players]
        values = np.array([estimate.value for estimate in estimates])
        lows = np.array([estimate.low for estimate in estimates])
        highs = np.array([estimate.high for estimate in estimates])
        offset = ROW_HEIGHT * ((index + 0.5) / len(tasks) - 0.5)
        axes.errorbar(
            values,
            np.arange(len(players)) + offset,
            xerr=np.abs([values - lows, highs - values]),
            fmt=task.marker,
            color=task.color,
            markersize=4,
            linewidth=1,
            label=task.name,
        )
    axes.set_yticks(range(len(players)), [display_name(player) for player in players])
    axes.invert_yaxis()
    axes.set(xlabel="share of episodes solved", xlim=(-0.03, 1.03))
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, borderaxespad=0)


def rewards(axes: Axes, data: PlotData) -> None:
    """Draw each episode's mean reward, for each player."""
    dots_by_source(axes, data, "reward")
    axes.set_xlabel("mean reward of a frame")


def ranking(axes: Axes, data: PlotData) -> None:
    """Draw each scene's rank correlation of predicted and real cost, with a row for each task."""
    tasks = _tasks(data)
    for row, task in enumerate(tasks):
        values = task.scores.values("spearman")
        heights = row + jitter(len(values))
        axes.plot(values, heights, task.marker, color=task.color, markersize=3.5, alpha=0.6, markeredgewidth=0)
    axes.set_yticks(range(len(tasks)), [task.name for task in tasks])
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set(
        xlabel="Spearman correlation of predicted and real cost",
        xlim=(-1.05, 1.05),
        ylim=(len(tasks) - 0.5, -0.5),
    )


def returns(axes: Axes, data: PlotData) -> None:
    """Draw each first plan's real return against the one that the model predicted."""
    for task in _tasks(data):
        predicted = -task.scores.values("predicted_cost")
        real = -task.scores.values("replayed_cost")
        axes.plot(
            predicted,
            real,
            task.marker,
            color=task.color,
            markersize=3.5,
            alpha=0.6,
            markeredgewidth=0,
            label=task.name,
        )
    axes.axline((0, 0), slope=1, color="black", linewidth=0.8)
    unit = data.rung.rank_unit
    axes.set(xlabel=axis_label("predicted return", unit), ylabel=axis_label("real return", unit))
    axes.legend()


def learning(axes: Axes, data: PlotData) -> None:
    """Draw the model-free policy's learning curve, for each task."""
    for task in _tasks(data):
        facts = task.scores.of(SCENE)
        curves = zip(facts.values("policy_steps"), facts.values("policy_success"), strict=True)
        for steps, solved in curves:
            axes.plot(steps / 1e6, solved, color=task.color, marker=task.marker, markersize=3, label=task.name)
    axes.set(xlabel="million training steps", ylabel="share of training episodes solved", ylim=(-0.03, 1.03))
    if axes.lines:
        axes.legend()
