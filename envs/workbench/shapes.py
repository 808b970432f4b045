"""The shapes of the workbench's bodies: their parts, which are both drawn and collided, and their usual physics."""

from collections.abc import Callable
from dataclasses import dataclass
from math import pi

from wmladder.envs.core.arrays import Vec3
from wmladder.envs.render.solids.parts import Part, PartShape

CUP_WALL = 0.003  # m; half its thickness
KNOB = (0.012, 0.012, 0.014)  # m; half extents of the handle on top of a cup, which `size` leaves out


@dataclass(frozen=True)
class Shape:
    """All bodies of a shape have the same mass, friction and bounce, except where a history reveals others."""

    parts: Callable[[Vec3], tuple[Part, ...]]  # for a body's half extents
    symmetry: int  # as `Body` has it
    mass: float  # kg
    friction: float = 0.5
    bounce: float = 0.0  # coefficient of restitution; 0 is as dead as a contact gets
    gloss: float = 0.1
    varies: str = ""  # the field that rung 5 changes


def _single(shape: PartShape) -> Callable[[Vec3], tuple[Part, ...]]:
    return lambda size: (Part(shape, size),)


def _cup(size: Vec3) -> tuple[Part, ...]:
    """A square cup that stands upside down."""
    half, _, height = size
    side = half - CUP_WALL
    return (
        Part("box", (half, half, CUP_WALL), (0.0, 0.0, height - CUP_WALL)),
        Part("box", KNOB, (0.0, 0.0, height + KNOB[2])),
        *(Part("box", (CUP_WALL, half, height), (sign * side, 0.0, 0.0)) for sign in (-1, 1)),
        *(Part("box", (half, CUP_WALL, height), (0.0, sign * side, 0.0)) for sign in (-1, 1)),
    )


def _tee(size: Vec3) -> tuple[Part, ...]:
    """A bar along x, and a stem along y. Both are as wide as they are high."""
    x, y, z = size
    return Part("box", (x, z, z), (0.0, y - z, 0.0)), Part("box", (z, y - z, z), (0.0, -z, 0.0))


def _dumbbell(size: Vec3) -> tuple[Part, ...]:
    """Two balls on a rod along z."""
    radius, _, half_length = size
    balls = (Part("sphere", (radius,) * 3, (0.0, 0.0, sign * (half_length - radius))) for sign in (-1, 1))
    return Part("capsule", (0.55 * radius, 0.55 * radius, half_length - radius)), *balls


SHAPES = {
    "ball": Shape(_single("sphere"), 0, mass=0.06, bounce=0.4, gloss=0.45),
    "block": Shape(_single("box"), 2, mass=0.08),
    "can": Shape(_single("cylinder"), 0, mass=0.08, gloss=0.5),
    "capsule": Shape(_single("capsule"), 0, mass=0.06, gloss=0.35),
    "puck": Shape(_single("cylinder"), 0, mass=0.08, friction=0.1, gloss=0.3, varies="friction"),
    "tin": Shape(_single("cylinder"), 0, mass=0.08, friction=0.1, gloss=0.6, varies="mass"),
    "cup": Shape(_cup, 4, mass=0.05, friction=0.3, gloss=0.3),
    "tee": Shape(_tee, 1, mass=0.08),
    "dumbbell": Shape(_dumbbell, 0, mass=0.1, gloss=0.5),
    "flap": Shape(_single("box"), 2, mass=0.008, friction=0.05),  # it hangs from a hinge along its top edge
    "finger": Shape(_single("box"), 2, mass=0.05, friction=1.0, gloss=0.2),
}

ON_ITS_SIDE: Vec3 = (pi / 2, 0.0, 0.0)  # the turn that lays a shape's z axis along y
