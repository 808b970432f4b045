"""The simple shapes that the ray caster draws. Lengths are metres, angles radians, colours RGB in [0, 1]."""

from dataclasses import dataclass
from typing import Literal

from wmladder.envs.core.arrays import Vec3
from wmladder.envs.core.camera import Camera

FixtureShape = Literal["box", "cylinder", "capsule", "sphere", "ellipsoid", "plane"]

GROUND_Z = -0.04  # m; nothing lies lower, so no shadow falls further


@dataclass(frozen=True)
class Paint:
    """A surface: one colour, or a pattern that blends from it to `accent`."""

    color: Vec3
    accent: Vec3 = (0.0, 0.0, 0.0)
    pattern: str = "plain"
    period: float = 0.25  # m between repeats


@dataclass(frozen=True)
class Fixture:
    """Something that stands still: a wall, roof or peg, or (as a `plane`) a mark on the table.

    A solid one that is raised stops only the bodies that are tall enough to meet it.
    Keep fixtures nearly grey. The readout takes strong colour for a body.
    """

    shape: FixtureShape
    center: Vec3
    size: Vec3  # half extents of the bounding box
    paint: Paint
    yaw: float = 0.0
    solid: bool = True


@dataclass(frozen=True)
class Primitives:
    """A scene as shapes under one light."""

    static: tuple[Fixture, ...]
    bodies: tuple[Fixture, ...]  # each keeps its height, and is moved in x, y and yaw
    camera: Camera
    light: Vec3  # towards the light; any length
    ambient: float  # share of the light that reaches shadows
