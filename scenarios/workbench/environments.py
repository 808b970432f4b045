"""Rung 7's Gymnasium environments on the workbench, which `import wmladder` registers."""

from functools import partial

from wmladder.envs.workbench.episode import WorkbenchEpisode
from wmladder.envs.workbench.world import WorkbenchWorld
from wmladder.scenarios.core.drawing import first_valid
from wmladder.scenarios.core.environments import goal_env
from wmladder.scenarios.core.ids import CaseId
from wmladder.scenarios.core.seeds import Split
from wmladder.scenarios.core.simulate import history
from wmladder.scenarios.workbench.expert import Script
from wmladder.scenarios.workbench.generating import HISTORY
from wmladder.scenarios.workbench.generators.tasks import LAYOUTS


def draw_episode(name: str, split: Split, seed: int) -> WorkbenchEpisode:
    """A task's episode, ready for its first action."""
    (scene, goal), _ = first_valid(LAYOUTS[name], CaseId(name, 0, seed, split), name)
    world = WorkbenchWorld(scene)
    actions = Script(scene.hand).actions(HISTORY)
    past = history(world, actions)
    return WorkbenchEpisode(scene, goal, past, actions, world.snapshot())


make_env = partial(goal_env, draw_episode)
