"""Rung 6: a task with hidden noise on its actions."""

from dataclasses import replace

import numpy as np

from wmladder.envs.tasks.scene import TaskScene
from wmladder.scenarios.core.case import Case
from wmladder.scenarios.core.ids import MAIN
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.core.simulate import play
from wmladder.scenarios.core.tags import Event
from wmladder.scenarios.tasks.generating import SHORT_HORIZON, draw_scene, random_actions, task_template

NOISE = 0.5  # of an action's half width
EFFORT = 0.5  # of the actions themselves
RUNS = 64
QUARTILES = (0.25, 0.5, 0.75)


@task_template(
    "noise",
    rung=6,
    summary="Hidden noise is added to the actions, as a chequered corner shows.",
    weight=2,
    arguments={"noise": NOISE},
)
@task_template(
    "noise-twin", rung=6, summary="The same without the noise or its mark.", weight=0, arguments={"noise": 0.0}
)
def noisy(rng: Draw, world: TaskScene, noise: float) -> Case:
    scene = replace(draw_scene(rng, world), noise=noise, noise_from=world.context - 1)
    runs = RUNS if noise and rng.split == "test" else 1
    seeds = rng.integers(2**62, size=runs).tolist()
    branch = play(scene, random_actions(rng, scene, scene.context - 1 + SHORT_HORIZON, EFFORT), seeds=seeds)
    ends = branch.positions[:, -1, :, : scene.axes]
    subject = int(ends.std(axis=0).sum(axis=-1).argmax()) if runs > 1 else len(scene.bodies) - 1

    # The events' lines come from the runs, but no model is told of them.
    axis = int(ends[:, subject].std(axis=0).argmax())
    direction = tuple(np.eye(scene.axes)[axis].tolist())
    lines = np.quantile(ends[:, subject, axis], QUARTILES).tolist()
    return Case({MAIN: branch}, scene.names[subject], events=tuple(Event(direction, line) for line in lines))
