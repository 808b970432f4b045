"""What a workbench scene needs at its start. One that lacks it is rejected, with the reason."""

from functools import lru_cache

import mujoco
import numpy as np

from wmladder.envs.core.scene import body_words
from wmladder.envs.workbench.dimensions import REACH_HIGH, REACH_LOW, TRAY_HIGH, TRAY_LOW, WIDEST
from wmladder.envs.workbench.physics import compile_scene
from wmladder.envs.workbench.scene import HIGHEST, WorkbenchScene
from wmladder.envs.workbench.world import WorkbenchWorld
from wmladder.scenarios.core.case import require

PENETRATION = 0.001  # m
SETTLING_FRAMES = 2
STILL = 0.0008  # m that any point of a body at rest may move in those frames


@lru_cache(maxsize=8)
def require_good_start(scene: WorkbenchScene) -> None:
    """Reject a scene that starts out of reach, in penetration or unstable."""
    hand = scene.hand
    pose = np.array([*hand.tip, hand.yaw])
    within = (pose >= REACH_LOW).all() and (pose <= REACH_HIGH).all() and 0 <= hand.opening <= WIDEST
    require(within, "the hand starts out of reach")
    for body in scene.bodies[2:]:
        inside = (np.array(body.position) > (*TRAY_LOW, 0)).all() and (
            np.array(body.position) < (*TRAY_HIGH, HIGHEST)
        ).all()
        require(inside, f"{body_words(body.name)} starts out of reach, beyond the tray")
    world = WorkbenchWorld(scene)
    _require_no_penetration(world)
    _require_stable(world)


def _require_no_penetration(world: WorkbenchWorld) -> None:
    model = compile_scene(world.scene)
    data = mujoco.MjData(model)
    mujoco.mj_setState(model, data, world.save_state(0), mujoco.mjtState.mjSTATE_INTEGRATION)
    mujoco.mj_kinematics(model, data)
    mujoco.mj_collision(model, data)
    for pair in data.contact.geom[data.contact.dist < -PENETRATION][:1]:
        first, second = sorted(_owner(model, geom) for geom in pair)
        require(False, f"{first} and {second} start in penetration")


def _owner(model: mujoco.MjModel, geom: int) -> str:
    name: str = model.body(model.geom_bodyid[geom]).name
    if name == "world":
        return "the bench or a fixture"
    return body_words(name.removeprefix("object:")) if name.startswith("object:") else "the gripper"


def _require_stable(world: WorkbenchWorld) -> None:
    """A body that is given no motion must keep its place. One that a moving body may reach in that time is excused."""
    scene = world.scene
    start = world.now()[0, 0]
    end = world.run(scene.resting(SETTLING_FRAMES))[0, -1]
    shifts = np.linalg.norm(end.positions - start.positions, axis=-1)
    moving = [index for index, body in enumerate(scene.bodies) if any(body.velocity + body.spin)]
    for index, body in enumerate(scene.bodies[2:], 2):
        gaps = [
            np.linalg.norm(end.positions[other] - end.positions[index]) - scene.bodies[other].reach for other in moving
        ]
        if shifts[index] > STILL:
            was_struck = min(gaps, default=np.inf) < body.reach
            require(was_struck, f"{body_words(body.name)} starts unstable: it falls, tips or rolls")
