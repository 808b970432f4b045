"""Build the MuJoCo model that steps a workbench scene.

Each body collides by the parts that are drawn. Of the arm, the fingers, the palm and the neck do; its links pass above
everything. Nothing ever welds a body to the hand.
"""

import math
from functools import cache, lru_cache
from typing import Any

import mujoco
import numpy as np

from wmladder import assets
from wmladder.envs.core.arrays import Vec3
from wmladder.envs.core.mujoco_log import quiet_log
from wmladder.envs.render.solids.parts import Part
from wmladder.envs.workbench.dimensions import FINGER, HAND_LENGTH, LINK, SHOULDER
from wmladder.envs.workbench.furniture import HAND_PARTS, rims
from wmladder.envs.workbench.scene import EMPTY_BENCH, FINGERS, Fixture, Solid, WorkbenchScene

STIFFNESS = 4e4  # 1/s^2, of every contact; a bounce then lasts eight steps
# A bumper stiffens over its first 3 mm, or a rebound would vary by a tenth with the step in which the contact begins.
BUMPER_IMPEDANCE = (0.1, 0.99, 0.003)
BUMPER_DAMPING = 1.22  # times a plain contact's, which makes up for that
FLAP_DAMPING = 6e-5  # N m s
PINCH_FRICTION = 0.01  # m; resists a body's turning between the fingers
BODY, BUMPER, HAND = 1, 2, 3  # priorities: a contact has the friction and the bounce of the higher one
TOUCHES_STATIC, TOUCHES_HAND = 1, 2  # bits of a contact type

_DAMPINGS = np.linspace(0.999, 0.0, 200)  # ratios to critical damping
_BOUNCES = np.exp(-2 * _DAMPINGS * np.arccos(_DAMPINGS) / np.sqrt(1 - _DAMPINGS**2))  # of a spring that never pulls


def _solref(bounce: float) -> tuple[float, float]:
    damping = float(np.interp(bounce, _BOUNCES, _DAMPINGS))
    return -STIFFNESS, -2 * damping * math.sqrt(STIFFNESS)


def quaternion(turn: Vec3) -> tuple[float, ...]:
    """(w, x, y, z) of a rotation vector."""
    angle = math.hypot(*turn)
    factor = math.sin(angle / 2) / angle if angle else 0.0
    return math.cos(angle / 2), *(factor * value for value in turn)


def add_part(parent: Any, part: Part, **options: Any) -> Any:
    x, y, z = part.size
    size = {"box": (x, y, z), "sphere": (x, 0, 0), "cylinder": (x, z, 0), "capsule": (x, z - x, 0)}[part.shape]
    kind = getattr(mujoco.mjtGeom, f"mjGEOM_{part.shape.upper()}")
    return parent.add_geom(type=kind, size=size, pos=part.center, quat=quaternion(part.turn), **options)


@cache
def _base_spec() -> Any:
    """The `MjSpec` of the empty bench and the arm. It is shared, so copy it before editing."""
    spec = mujoco.MjSpec.from_string(assets.read_text("workbench.xml"))
    spec.body("arm:base").pos = SHOULDER
    spec.body("arm:fore").pos = spec.body("arm:hand").pos = (0, -LINK, 0)
    spec.site("tip").pos = (0, 0, -HAND_LENGTH)
    of_hand = {"priority": HAND, "solref": _solref(0), "contype": TOUCHES_HAND, "conaffinity": TOUCHES_STATIC}
    for part in HAND_PARTS:
        geom = add_part(spec.body("arm:hand"), part, friction=(0.3, 0, 0), **of_hand)
        geom.pos[2] -= HAND_LENGTH
    for side, finger in zip((-1, 1), FINGERS, strict=True):
        body = spec.body(finger.name)
        body.pos = (side * FINGER[0], 0, FINGER[2] - HAND_LENGTH)
        friction = (finger.friction, PINCH_FRICTION, 0)
        add_part(body, finger.parts[0], mass=finger.mass, condim=4, friction=friction, **of_hand)
    for rim in rims(EMPTY_BENCH.look):
        _add_fixture(spec, rim)
    return spec


def _add_fixture(spec: Any, fixture: Fixture) -> None:
    geom = add_part(spec.worldbody, fixture, contype=TOUCHES_STATIC, conaffinity=0)
    if fixture.bounce:
        geom.priority = BUMPER
        geom.condim = 1
        geom.solref = np.multiply(_solref(fixture.bounce), (1, BUMPER_DAMPING))
        geom.solimp[:3] = BUMPER_IMPEDANCE


def _add_body(spec: Any, body: Solid) -> None:
    """A flap's own frame is where it hangs at rest, and no fixture stops it."""
    element = spec.worldbody.add_body(name=f"object:{body.name}", pos=body.position, quat=quaternion(body.turn))
    if body.hinged:
        element.add_joint(pos=(0, 0, body.size[2]), axis=(1, 0, 0), damping=FLAP_DAMPING)
    else:
        element.add_freejoint()
    parts = body.parts
    volumes = [math.prod(part.size) for part in parts]
    for part, volume in zip(parts, volumes, strict=True):
        add_part(
            element,
            part,
            mass=body.mass * volume / sum(volumes),
            priority=BODY,
            friction=(body.friction, 0, 0),
            solref=_solref(body.bounce),
            contype=TOUCHES_HAND,
            conaffinity=TOUCHES_HAND if body.hinged else TOUCHES_HAND | TOUCHES_STATIC,
        )


def build_spec(scene: WorkbenchScene) -> Any:
    """Build a new `MjSpec` of the scene. The arm's joints precede the objects'."""
    spec = _base_spec().copy()
    spec.option.gravity = (0, 0, -scene.gravity)
    for fixture in scene.fixtures:
        if fixture.solid:
            _add_fixture(spec, fixture)
    for body in scene.bodies[2:]:
        _add_body(spec, body)
    return spec


@lru_cache(maxsize=8)
def compile_scene(scene: WorkbenchScene) -> Any:
    """The scene's `MjModel`, which is shared and must not be edited."""
    with quiet_log(console=True):
        return build_spec(scene).compile()
