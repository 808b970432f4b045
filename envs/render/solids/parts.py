"""The convex parts that solids are made of. Lengths are metres, colours RGB in [0, 1]."""

from dataclasses import dataclass
from typing import Literal

from wmladder.envs.core.arrays import Vec3

PartShape = Literal["box", "sphere", "cylinder", "capsule"]  # the last two lie along z


@dataclass(frozen=True)
class Material:
    """How a surface looks. Only parts that stand still show a texture."""

    color: Vec3
    texture: str = "plain"
    period: float = 0.5  # m between the texture's repeats
    gloss: float = 0.0  # brightness of a highlight, from 0 to 1


@dataclass(frozen=True)
class Part:
    """One convex shape, in the frame of whatever it belongs to."""

    shape: PartShape
    size: Vec3  # half extents of its bounding box
    center: Vec3 = (0.0, 0.0, 0.0)
    turn: Vec3 = (0.0, 0.0, 0.0)  # a rotation vector, rad
    material: Material = Material((0.5, 0.5, 0.5))
