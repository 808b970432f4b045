"""Rung 7's Gymnasium environments, which `import wmladder` registers."""

from functools import partial

from wmladder.envs.tabletop.episode import TabletopEpisode
from wmladder.envs.tabletop.world import TabletopWorld
from wmladder.scenarios.core.drawing import first_valid
from wmladder.scenarios.core.environments import goal_env
from wmladder.scenarios.core.ids import CaseId
from wmladder.scenarios.core.seeds import Split
from wmladder.scenarios.core.simulate import history
from wmladder.scenarios.tabletop.generating import CONTEXT, idle
from wmladder.scenarios.tabletop.generators.tasks import LAYOUTS


def draw_episode(name: str, split: Split, seed: int) -> TabletopEpisode:
    """A task's episode, ready for its first action."""
    (scene, goal), _ = first_valid(LAYOUTS[name], CaseId(name, 0, seed, split), name)
    world = TabletopWorld(scene)
    actions = idle(CONTEXT - 1)
    anything_moves = world.rates.any()
    past = history(world, actions) if anything_moves else world.now()[0].repeat(CONTEXT, axis=0)
    return TabletopEpisode(scene, goal, past, actions, world.snapshot())


make_env = partial(goal_env, draw_episode)
