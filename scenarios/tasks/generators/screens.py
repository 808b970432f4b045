"""Rung 3: a screen passes in front of the camera."""

from dataclasses import replace

import numpy as np

from wmladder.envs.tasks.scene import TaskScene
from wmladder.scenarios.core.case import Case, require
from wmladder.scenarios.core.ids import MAIN
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.tasks.generating import draw_scene, task_template, wander

HORIZON = 24  # frames


@task_template(
    "screen-short",
    rung=3,
    group="screen",
    summary="A screen passes, and hides all for 4 to 6 frames.",
    arguments={"frames": (4, 6)},
)
@task_template(
    "screen-long",
    rung=3,
    group="screen",
    summary="A screen passes, and hides all for 10 to 14 frames.",
    arguments={"frames": (10, 14)},
)
def screened(rng: Draw, world: TaskScene, frames: tuple[int, int]) -> Case:
    """In every other scene the screen closes only after the context, which suits models with a short one."""
    in_context = rng.index % 2 == 0
    closes = world.context - 2.5 + rng.uniform(-1, 0) if in_context else world.context + rng.uniform(0.2, 1)
    start = draw_scene(rng, world)
    opens = closes + rng.uniform(*frames)
    scene = replace(start, screen=(closes, opens))
    branch = wander(rng, scene, HORIZON)
    covered = branch.clip.positions[int(closes) : int(opens) + 2]
    travel = np.ptp(covered, axis=0).max(axis=-1) / scene.radii
    require(travel.max() > 1 or rng.split != "test", "nothing moves behind the screen")
    return Case({MAIN: branch}, scene.names[int(travel.argmax())])
