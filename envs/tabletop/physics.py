"""Build the MuJoCo model that steps a scene.

Every collider is a sphere or a tall box at one height. Contact normals are then level, and MuJoCo
uses its exact pair functions in place of iterative convex collision. A body with friction also has
a vertical joint and one foot, which carries its weight.
"""

import math
from functools import cache, lru_cache
from typing import Any

import mujoco
import numpy as np

from wmladder import assets
from wmladder.envs.core.arrays import Array
from wmladder.envs.tabletop.scene import PUSHER_DRAG, PUSHER_FORCE, TABLE_HALF, Body, Fixture, Scene

COLLIDER_HALF_HEIGHT = 0.5  # m; tall, so that boxes never separate upwards
FOOT_RADIUS = 0.01  # m, as in tabletop.xml
FOOT_SINK = 0.000367  # m that MuJoCo's soft contact gives under any weight; bodies start settled
FIRST_BODY_BIT = 4  # of a contact type; tabletop.xml uses the two below it
AXES = {"x": (1, 0, 0), "y": (0, 1, 0), "z": (0, 0, 1), "yaw": (0, 0, 1)}


def keep_no_log_file() -> None:
    """Or a warning drops MUJOCO_LOG.TXT into the user's folder."""
    config = mujoco.MjLogConfig.get()
    config.logto_file = False
    config.set()


@cache
def _base_spec() -> Any:
    keep_no_log_file()
    spec = mujoco.MjSpec.from_string(assets.read_text("tabletop.xml"))
    side = spec.find_default("side")
    for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        # Half-spaces: nothing can tunnel through them, however fast.
        wall = spec.worldbody.add_geom(
            side, type=mujoco.mjtGeom.mjGEOM_PLANE, size=(1, 1, 0.1), pos=(x * TABLE_HALF, y * TABLE_HALF, 0)
        )
        wall.quat = (math.sqrt(0.5), y * math.sqrt(0.5), -x * math.sqrt(0.5), 0)
    return spec


def yaw_quaternion(yaw: float) -> tuple[float, float, float, float]:
    return (math.cos(yaw / 2), 0.0, 0.0, math.sin(yaw / 2))


@lru_cache(maxsize=8)
def compile_scene(scene: Scene) -> Any:
    """Return the scene's `MjModel`, which is shared and must not be edited.

    Joints are named `<body>:x`, `<body>:y` and (for boxes) `<body>:yaw`, and are zero at the origin.
    """
    return build_spec(scene).compile()


def joint_ids(model: Any, scene: Scene) -> Array:
    """[O, (x, y, yaw)], with -1 for a round body's yaw. Each joint has one degree of freedom, so these index qpos."""
    names = [[f"{name}:{axis}" for axis in ("x", "y", "yaw")] for name in scene.names]
    return np.array([[mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_JOINT, name) for name in row] for row in names])


def state_views(batch: Any, *components: str) -> list[Array]:
    """[runs, numbers] for each part of a batch's state, such as QPOS. `Batch.bind` would build an `MjData` first."""
    bits = [int(getattr(mujoco.mjtState, f"mjSTATE_{name}")) for name in components]
    ends = [[mujoco.mj_stateSize(batch.model, upto - 1) for upto in (bit, 2 * bit)] for bit in bits]
    return [batch.state[:, start:stop] for start, stop in ends]


def build_spec(scene: Scene) -> Any:
    spec = _base_spec().copy()
    for fixture in scene.fixtures:
        if fixture.solid:
            _add_fixture(spec, fixture, scene.bodies)
    for index, body in enumerate(scene.bodies):
        _add_body(spec, body, index)
    for axis in "xy":
        spec.add_actuator(
            target=f"{scene.bodies[0].name}:{axis}",
            trntype=mujoco.mjtTrn.mjTRN_JOINT,
            gear=(PUSHER_FORCE, 0, 0, 0, 0, 0),
        )
    return spec


def _collider(box: bool, size: tuple[float, ...]) -> dict[str, Any]:
    if box:
        return {"type": mujoco.mjtGeom.mjGEOM_BOX, "size": (size[0], size[1], COLLIDER_HALF_HEIGHT)}
    return {"type": mujoco.mjtGeom.mjGEOM_SPHERE, "size": (size[0], 0, 0)}


def _add_fixture(spec: Any, fixture: Fixture, bodies: tuple[Body, ...]) -> None:
    geom = spec.worldbody.add_geom(
        spec.find_default("side"),
        pos=(*fixture.center[:2], 0),
        quat=yaw_quaternion(fixture.yaw),
        **_collider(fixture.shape == "box", fixture.size),
    )
    if (underside := fixture.center[2] - fixture.size[2]) > 0:  # lower bodies pass beneath it
        geom.contype = 0
        geom.conaffinity = sum(FIRST_BODY_BIT << i for i, body in enumerate(bodies) if 2 * body.size[2] > underside)


def _add_body(spec: Any, body: Body, index: int) -> None:
    box = body.shape in ("block", "roof")
    turning = body.mass * body.reach**2 / (3 if box else 2)
    element = spec.worldbody.add_body(
        name=body.name, mass=body.mass, ipos=(0, 0, 0), inertia=(turning,) * 3, explicitinertial=True
    )
    for axis in ["x", "y"] + ["z"] * (body.friction > 0) + ["yaw"] * box:
        element.add_joint(
            name=f"{body.name}:{axis}",
            type=mujoco.mjtJoint.mjJNT_HINGE if axis == "yaw" else mujoco.mjtJoint.mjJNT_SLIDE,
            axis=AXES[axis],
            damping=PUSHER_DRAG if body.shape == "pusher" else 0.0,
        )
    if body.shape != "roof":
        element.add_geom(
            spec.find_default("dull_side" if box else "side"),
            name=body.name,
            contype=1 | FIRST_BODY_BIT << index,
            **_collider(box, body.size),
        )
    if body.friction > 0:
        element.add_geom(
            spec.find_default("foot"),
            pos=(0, 0, FOOT_RADIUS - FOOT_SINK),
            # Spin is resisted as if the weight were spread over the footprint.
            friction=(body.friction, body.friction * body.reach * 0.55, 0),
            condim=4 if box else 3,
        )
