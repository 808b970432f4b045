"""Rung 7's Gymnasium environments, which `import wmladder` registers."""

from functools import partial
from typing import get_args

from wmladder.envs.core.errors import unknown
from wmladder.envs.tabletop.episode import TabletopEpisode
from wmladder.envs.tabletop.gym import TabletopEnv
from wmladder.envs.tabletop.world import TabletopWorld
from wmladder.scenarios.core import limits
from wmladder.scenarios.core.drawing import first_valid
from wmladder.scenarios.core.ids import CaseId
from wmladder.scenarios.core.seeds import Split
from wmladder.scenarios.core.simulate import history
from wmladder.scenarios.tabletop.generating import CONTEXT, idle
from wmladder.scenarios.tabletop.generators.tasks import LAYOUTS


def make_env(
    task: str, obs_type: str = "pixels", size: int = 128, split: Split = "train", render_mode: str | None = None
) -> TabletopEnv:
    if split not in get_args(Split):
        raise unknown("split", split, get_args(Split))
    side = limits.whole_number("size", size, limits.SIZE)
    return TabletopEnv(partial(draw_episode, task, split), obs_type, side, render_mode)


def draw_episode(name: str, split: Split, seed: int) -> TabletopEpisode:
    """A task's episode, ready for its first action."""
    (scene, goal), _ = first_valid(LAYOUTS[name], CaseId(name, 0, seed, split), name)
    world = TabletopWorld(scene)
    actions = idle(CONTEXT - 1)
    anything_moves = world.rates.any()
    past = history(world, actions) if anything_moves else world.now()[0].repeat(CONTEXT, axis=0)
    return TabletopEpisode(scene, goal, past, actions, world.snapshot())
