"""Build the MuJoCo model that steps a scene.

Every collider is a sphere or a tall box at one height. Contact normals are then level, and MuJoCo
uses its exact pair functions in place of iterative convex collision. A body with friction also has
a vertical joint and one foot, which carries its weight.
"""

import math
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any

import mujoco
import numpy as np

from wmladder import assets
from wmladder.envs.core.arrays import Array
from wmladder.envs.core.mujoco_log import quiet_log
from wmladder.envs.render.primitives import Fixture
from wmladder.envs.tabletop.scene import PUSHER_DRAG, PUSHER_FORCE, TABLE_HALF, TabletopBody, TabletopScene

COLLIDER_HALF_HEIGHT = 0.5  # m; tall, so that boxes never separate upwards
FOOT_RADIUS = 0.01  # m, as in tabletop.xml
FOOT_SINK = 0.000367  # m that MuJoCo's soft contact gives under any weight; bodies start settled
FIRST_BODY_BIT = 4  # of a contact type; tabletop.xml uses the two below it
SPIN_FRICTION_ARM = 0.55  # share of a body's reach; resists spin as if the weight were spread over the footprint
AXES = {"x": (1, 0, 0), "y": (0, 1, 0), "z": (0, 0, 1), "yaw": (0, 0, 1)}


@cache
def _base_spec() -> Any:
    """The `MjSpec` of the empty table and its four walls. It is shared, so copy it before editing."""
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
    """The quaternion (w, x, y, z) of a turn by `yaw` radians about z."""
    return (math.cos(yaw / 2), 0.0, 0.0, math.sin(yaw / 2))


@dataclass(frozen=True)
class _Physics:
    """A scene, equal to any other that differs only in its looks, its zones, or its bodies' first poses and rates."""

    scene: TabletopScene = field(compare=False)
    bodies: tuple[object, ...]
    fixtures: tuple[Fixture, ...]


def compile_scene(scene: TabletopScene) -> Any:
    """Return the scene's `MjModel`, which is shared and must not be edited.

    Joints are named `<body>:x`, `<body>:y` and (for boxes) `<body>:yaw`, and are zero at the origin.
    """
    bodies = tuple((body.name, body.shape, body.size, body.mass, body.friction) for body in scene.bodies)
    fixtures = tuple(fixture for fixture in scene.fixtures if fixture.solid)
    return _compile(_Physics(scene, bodies, fixtures))


@lru_cache(maxsize=8)
def _compile(physics: _Physics) -> Any:
    with quiet_log(console=True):
        return build_spec(physics.scene).compile()


def joint_ids(model: Any, scene: TabletopScene, axes: tuple[str, ...] = ("x", "y", "yaw")) -> Array:
    """The ids of the bodies' joints, [O, axes], with -1 for one that a body lacks, such as a round body's yaw.

    Each joint has one degree of freedom, so the ids also index qpos and qvel.
    """
    joint = mujoco.mjtObj.mjOBJ_JOINT
    ids = []
    for name in scene.names:
        ids.append([mujoco.mj_name2id(model, joint, f"{name}:{axis}") for axis in axes])
    return np.array(ids)


def build_spec(scene: TabletopScene) -> Any:
    """Build a new `MjSpec` of the scene, with two actuators that drive the pusher."""
    spec = _base_spec().copy()
    for fixture in scene.fixtures:
        if fixture.solid:
            _add_fixture(spec, fixture, scene.bodies)
    for index, body in enumerate(scene.bodies):
        _add_body(spec, body, index)
    pusher = scene.bodies[0]
    for axis in ("x", "y"):
        spec.add_actuator(
            target=f"{pusher.name}:{axis}",
            trntype=mujoco.mjtTrn.mjTRN_JOINT,
            gear=(PUSHER_FORCE, 0, 0, 0, 0, 0),
        )
    return spec


def stops(fixture: Fixture, body: TabletopBody) -> bool:
    """Whether a fixture is in a body's way. A raised one stops only those that are too tall to pass beneath it."""
    underside = fixture.center[2] - fixture.size[2]
    return fixture.solid and 2 * body.size[2] > underside


def _collider(is_box: bool, size: tuple[float, ...]) -> dict[str, Any]:
    """The type and size of a collision geom, as arguments for `add_geom`."""
    if is_box:
        return {"type": mujoco.mjtGeom.mjGEOM_BOX, "size": (size[0], size[1], COLLIDER_HALF_HEIGHT)}
    return {"type": mujoco.mjtGeom.mjGEOM_SPHERE, "size": (size[0], 0, 0)}


def _body_bit(index: int) -> int:
    """The bit of a contact type that belongs to one body alone."""
    return FIRST_BODY_BIT << index


def _add_fixture(spec: Any, fixture: Fixture, bodies: tuple[TabletopBody, ...]) -> None:
    geom = spec.worldbody.add_geom(
        spec.find_default("side"),
        pos=(*fixture.center[:2], 0),
        quat=yaw_quaternion(fixture.yaw),
        **_collider(fixture.shape == "box", fixture.size),
    )
    underside = fixture.center[2] - fixture.size[2]
    if underside > 0:
        too_tall = [index for index, body in enumerate(bodies) if stops(fixture, body)]
        geom.contype = 0
        geom.conaffinity = sum(_body_bit(index) for index in too_tall)


def _add_body(spec: Any, body: TabletopBody, index: int) -> None:
    is_box = body.shape in ("block", "roof")
    has_foot = body.friction > 0
    inertia_divisor = 3 if is_box else 2  # of a rectangular plate, or of a disc
    inertia = body.mass * body.reach**2 / inertia_divisor
    element = spec.worldbody.add_body(
        name=body.name, mass=body.mass, ipos=(0, 0, 0), inertia=(inertia, inertia, inertia), explicitinertial=True
    )

    axes = ["x", "y"]
    if has_foot:
        axes.append("z")
    if is_box:
        axes.append("yaw")
    for axis in axes:
        element.add_joint(
            name=f"{body.name}:{axis}",
            type=mujoco.mjtJoint.mjJNT_HINGE if axis == "yaw" else mujoco.mjtJoint.mjJNT_SLIDE,
            axis=AXES[axis],
            damping=PUSHER_DRAG if body.shape == "pusher" else 0.0,
        )

    if body.shape != "roof":
        element.add_geom(
            spec.find_default("dull_side" if is_box else "side"),
            name=body.name,
            contype=1 | _body_bit(index),
            **_collider(is_box, body.size),
        )
    if has_foot:
        spin_friction = body.friction * body.reach * SPIN_FRICTION_ARM
        element.add_geom(
            spec.find_default("foot"),
            pos=(0, 0, FOOT_RADIUS - FOOT_SINK),
            friction=(body.friction, spin_friction, 0),
            condim=4 if is_box else 3,
        )
