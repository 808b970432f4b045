"""What every scene says of itself, whatever its kind. Lengths are metres, angles radians, colours RGB in [0, 1]."""

import colorsys
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np

from wmladder.envs.core.acting import USUAL_HORIZON
from wmladder.envs.core.actions import ActionSpace
from wmladder.envs.core.arrays import Array, Floats, Vec3
from wmladder.envs.core.camera import Camera
from wmladder.envs.core.errors import InputError, unknown

DRIVEN, PASSIVE = "driven", "passive"  # the usual names of a scene's two groups of bodies
HUE_STEP = 0.382  # of the hue circle between two bodies' tracks in a report


def track_color(index: int) -> Vec3:
    """A colour for a body that has none of its own, unlike those of its neighbours."""
    return colorsys.hsv_to_rgb(index * HUE_STEP % 1, 0.85, 0.9)


class Body(Protocol):
    """Something that moves, as far as it can be seen."""

    @property
    def name(self) -> str: ...

    @property
    def shape(self) -> str:
        """A word for it, such as ball."""

    @property
    def size(self) -> Vec3:
        """Half extents."""

    @property
    def color(self) -> Vec3: ...

    @property
    def radius(self) -> float:
        """The length by which its motion counts as large or small."""

    @property
    def driven(self) -> bool:
        """Whether actions move it directly, and not only through other bodies."""

    @property
    def symmetry(self) -> int:
        """How many turns about z, up to a whole one, leave it looking the same. 0 if every turn does."""


@dataclass(frozen=True)
class PointBody:
    """A body that one point stands for."""

    name: str
    shape: str
    radius: float
    color: Vec3
    driven: bool = False
    symmetry: int = 1

    @property
    def size(self) -> Vec3:
        return (self.radius, self.radius, self.radius)


@dataclass(frozen=True)
class Scene(ABC):
    """A world at time zero. Each kind of world has a frozen subclass, so scenes can be hashed and compared."""

    kind: ClassVar[str]  # the name of its `WorldKind`
    context: ClassVar[int] = 16  # frames of history before a prediction starts; at most 16
    axes: ClassVar[int] = 3  # leading coordinates of a position along which motion is judged

    bodies: tuple[Body, ...]

    @property
    @abstractmethod
    def dt(self) -> float:
        """Seconds between frames."""

    @property
    @abstractmethod
    def action_space(self) -> ActionSpace: ...

    @property
    @abstractmethod
    def camera(self) -> Camera:
        """The camera, in the frame of the positions."""

    @property
    def horizon(self) -> int:
        """Frames of the longest prediction."""
        return USUAL_HORIZON

    @property
    def scale(self) -> float:
        """The size of the scene, where a table of 1 m is 1. Every threshold in metres is multiplied by it."""
        return 1.0

    @property
    def free_axes(self) -> int:
        """The leading coordinates in which bodies can move. `lift` gives the others exactly."""
        return self.axes

    @property
    def random(self) -> bool:
        """Whether two runs with the same actions can differ."""
        return False

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(body.name for body in self.bodies)

    @property
    def radii(self) -> Floats:
        """Each body's radius, [O]."""
        return np.array([body.radius for body in self.bodies])

    @property
    def driven(self) -> list[int]:
        """The bodies that actions move directly."""
        return [index for index, body in enumerate(self.bodies) if body.driven]

    @property
    def passive(self) -> list[int]:
        """The bodies that actions move only through others."""
        return [index for index, body in enumerate(self.bodies) if not body.driven]

    @property
    def groups(self) -> dict[str, list[int]]:
        """The driven and then the passive bodies, under the names that results give them."""
        groups = {DRIVEN: self.driven, PASSIVE: self.passive}
        return {name: bodies for name, bodies in groups.items() if bodies}

    @property
    def objects(self) -> list[int]:
        """The bodies whose motion makes a scene worth predicting."""
        return self.passive

    @property
    def coasting(self) -> list[int]:
        """The bodies that move smoothly between contacts, so that a kink in a track marks one."""
        return self.passive

    @property
    def slots(self) -> Array:
        """A number below `slot_count` for each body, [O]. Bodies of any two scenes that look alike share one."""
        return np.arange(len(self.bodies))

    @property
    def slot_count(self) -> int:
        return len(self.bodies)

    @property
    def has_lookalikes(self) -> bool:
        """Whether two bodies share a slot."""
        return len(set(self.slots.tolist())) < len(self.bodies)

    def _require_distinct_names(self) -> None:
        if len(set(self.names)) < len(self.bodies):
            raise InputError(f"Bodies share a name: {', '.join(self.names)}. Give each its own.")

    def resting(self, frames: int) -> Floats:
        """Actions that do nothing from the scene's start, float32 [frames, A]."""
        return self.action_space.resting(frames)

    def index(self, name: str) -> int:
        """A body's place on the O axis."""
        if name not in self.names:
            raise unknown("body", name, self.names)
        return self.names.index(name)

    def lift(self, points: Floats) -> Floats:
        """Complete points [..., O, axes or free_axes] to positions [..., O, 3]."""
        widths = [(0, 0)] * (points.ndim - 1) + [(0, 3 - points.shape[-1])]
        return np.pad(points, widths)

    def confine(self, positions: Floats) -> Floats:
        """Move positions [..., O, 3] to the nearest that the scene's bounds allow."""
        return positions


def body_words(name: str) -> str:
    """A body within a sentence: `the ball`, or `the body named ball2` if its name is no word."""
    if name.isalpha() and len(name) > 1:
        return f"the {name}"
    return f"the body named {name}"
