"""What the built-in worlds' Gymnasium environments share."""

from collections.abc import Callable
from functools import partial
from typing import get_args

from wmladder.envs.core.episode import GoalEpisode
from wmladder.envs.core.errors import unknown
from wmladder.envs.core.goal_env import GoalEnv
from wmladder.scenarios.core import limits
from wmladder.scenarios.core.seeds import Split


def goal_env(
    draw_episode: Callable[[str, Split, int], GoalEpisode],
    task: str,
    obs_type: str = "pixels",
    size: int = 128,
    split: Split = "train",
    render_mode: str | None = None,
) -> GoalEnv:
    """`draw_episode` takes the task, the split and a seed."""
    if split not in get_args(Split):
        raise unknown("split", split, get_args(Split))
    side = limits.whole_number("size", size, limits.SIZE)
    return GoalEnv(partial(draw_episode, task, split), obs_type, side, render_mode)
