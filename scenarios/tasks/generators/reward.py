"""Rung 7: a task from its own start."""

from wmladder.envs.tasks.scene import TaskScene
from wmladder.scenarios.core.case import Case
from wmladder.scenarios.core.ids import MAIN
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.core.simulate import play
from wmladder.scenarios.tasks.generating import random_actions, reset_scene, task_template

STEPS = 24  # frames


@task_template("reward", rung=7, weight=0)
def earning(rng: Draw, world: TaskScene) -> Case:
    """Earn the task's own reward."""
    scene = reset_scene(rng, world)
    frames = scene.context - 1 + STEPS
    # A held-out case's future is that of doing nothing.
    actions = scene.action_space.resting(frames) if rng.split == "test" else random_actions(rng, scene, frames)
    return Case({MAIN: play(scene, actions)})
