"""The tasks' Gymnasium environments, which `import wmladder` registers."""

from functools import partial
from typing import get_args

from wmladder.envs.core.episode import GoalEpisode
from wmladder.envs.core.errors import unknown
from wmladder.envs.tabletop.gym import TaskEnv
from wmladder.envs.tabletop.world import Motion, World
from wmladder.scenarios.core import limits
from wmladder.scenarios.core.case import CONTEXT, CaseId
from wmladder.scenarios.core.registry import first_valid
from wmladder.scenarios.core.seeds import Split
from wmladder.scenarios.core.simulate import history, idle
from wmladder.scenarios.tabletop.generators.tasks import LAYOUTS


def make_env(
    task: str, obs_type: str = "pixels", size: int = 128, split: Split = "train", render_mode: str | None = None
) -> TaskEnv:
    if split not in get_args(Split):
        raise unknown("split", split, get_args(Split))
    return TaskEnv(partial(_draw, task, split), obs_type, limits.whole_number("size", size, limits.SIZE), render_mode)


def _draw(name: str, split: Split, seed: int) -> GoalEpisode:
    (scene, task), _ = first_valid(LAYOUTS[name], CaseId(name, 0, seed, split), name)
    world, actions = World(scene), idle(CONTEXT - 1)
    if world.velocities.any():
        past = history(world, actions)
    else:  # nothing would move
        past = Motion(*(now[:, None].repeat(CONTEXT, axis=1) for now in (world.poses, world.velocities)))
    return GoalEpisode(scene, task, past, actions, world.snapshot())
