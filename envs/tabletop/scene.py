"""A tabletop scene's frozen description.

The world frame has its origin at the centre of the table top, x to the right, y away from the
camera and z up. Lengths are metres, angles radians, colours RGB in [0, 1].
"""

import math
import re
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Self

import numpy as np

from wmladder.envs.core.acting import USUAL_HORIZON
from wmladder.envs.core.actions import ActionSpace
from wmladder.envs.core.arrays import Array, Floats, Vec2, Vec3
from wmladder.envs.core.camera import Camera
from wmladder.envs.core.changing import with_fields
from wmladder.envs.core.errors import InputError
from wmladder.envs.core.scene import Scene
from wmladder.envs.render.primitives import Fixture, Paint
from wmladder.envs.tabletop.hues import HUES, hue_slots

BodyShape = Literal["pusher", "ball", "puck", "block", "roof"]
TABLE_HALF = 0.5  # m from the centre to the inside of each wall
FRAME_DT = 0.1  # s between frames
ACTIONS = ActionSpace(low=(-1.0, -1.0), high=(1.0, 1.0), rest=(0.0, 0.0))  # the force on the pusher
GRAVITY = 9.81  # m/s^2

PUSHER_MASS = 1.0  # kg
PUSHER_FORCE = 3.0  # N at an action of 1
PUSHER_DRAG = 6.0  # N s/m, so an action of 1 settles at 0.5 m/s within a few frames


@dataclass(frozen=True)
class TabletopBody:
    """Something that moves. It slides on the table and turns about z; it never tips or rolls.

    A `roof` is a plate that glides above the other bodies and touches nothing.
    """

    name: str
    shape: BodyShape
    size: Vec3  # half extents; for round shapes the first two are the radius
    color: Vec3
    position: Vec2
    yaw: float = 0.0
    velocity: Vec2 = (0.0, 0.0)
    spin: float = 0.0  # rad/s
    mass: float = 0.3  # kg
    friction: float = 0.0  # Coulomb coefficient against the table
    clearance: float = 0.0  # gap between the table and the underside

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[A-Za-z][\w-]{0,39}", self.name) or self.name in ("world", "ground"):
            raise InputError(
                f"A body's name must start with a letter, be one word, and not be world or ground; got {self.name!r}."
            )
        numbers = (*self.size, *self.position, *self.velocity, self.yaw, self.spin, self.mass, self.friction)
        if not all(map(math.isfinite, numbers)) or min(*self.size, self.mass) <= 0 or self.friction < 0:
            raise InputError(
                f"The body {self.name!r} needs finite values, a positive size and mass, and no negative friction."
            )

    def changed(self, **changes: Any) -> Self:
        """Copy the body with some fields replaced. Lists and arrays become tuples."""
        return with_fields(self, self.name, changes)

    @property
    def driven(self) -> bool:
        return self.shape == "pusher"

    @property
    def oblong(self) -> bool:
        return self.shape in ("block", "roof")

    @property
    def symmetry(self) -> int:
        return 2 if self.oblong else 0

    @property
    def radius(self) -> float:
        """Half the narrowest width of the footprint."""
        return min(self.size[:2])

    @property
    def reach(self) -> float:
        """Radius of the smallest circle around the footprint."""
        return math.hypot(*self.size[:2]) if self.oblong else self.size[0]

    @property
    def height(self) -> float:
        """The z of the centre."""
        return self.clearance + self.size[2]


@dataclass(frozen=True)
class Zone:
    """A marked rectangle that accelerates the bodies in it at random: the only randomness there is.

    `gust` is drawn afresh for each frame and axis. `swerve` acts along the zone's own y axis, and
    keeps one sign for a whole run: positive with probability `odds`.
    """

    center: Vec2
    size: Vec2  # half extents
    yaw: float = 0.0
    gust: float = 0.0  # m/s^2, standard deviation
    swerve: float = 0.0  # m/s^2
    odds: float = 0.5

    @property
    def random(self) -> bool:
        return self.gust > 0 or (self.swerve != 0 and 0 < self.odds < 1)


@dataclass(frozen=True)
class Look:
    """All that changes a scene's pictures and not its motion."""

    floor: Paint = Paint((0.80, 0.78, 0.74), (0.72, 0.70, 0.66), "checker")
    wall: Vec3 = (0.42, 0.42, 0.44)
    backdrop: Vec3 = (0.20, 0.21, 0.23)
    light: Vec3 = (-0.3, -0.25, 0.92)  # towards the light; any length
    ambient: float = 0.55  # share of the light that reaches shadows
    camera: Camera = Camera()


@dataclass(frozen=True)
class TabletopScene(Scene):
    """A tabletop at time zero. The first body is the pusher; the table and its walls are implied."""

    kind: ClassVar[str] = "tabletop"
    axes: ClassVar[int] = 2
    horizon: ClassVar[int] = USUAL_HORIZON

    bodies: tuple[TabletopBody, ...]
    fixtures: tuple[Fixture, ...] = ()
    zones: tuple[Zone, ...] = ()
    look: Look = Look()

    def __post_init__(self) -> None:
        if self.driven != [0]:
            raise InputError("A scene needs exactly one body of shape 'pusher'. Put it first.")
        self._require_distinct_names()

    @property
    def dt(self) -> float:
        return FRAME_DT

    @property
    def action_space(self) -> ActionSpace:
        return ACTIONS

    @property
    def camera(self) -> Camera:
        return self.look.camera

    @property
    def random(self) -> bool:
        return any(zone.random for zone in self.zones)

    @property
    def groups(self) -> dict[str, list[int]]:
        return {"pusher": self.driven, "objects": self.passive}

    @property
    def slots(self) -> Array:
        return hue_slots(self)

    @property
    def slot_count(self) -> int:
        return len(HUES)

    def lift(self, points: Floats) -> Floats:
        """Put points [..., O, 2] at their bodies' heights. A point that is NaN gets a height of NaN."""
        positions = np.empty((*points.shape[:-1], 3))
        positions[..., :2] = points
        positions[..., 2] = np.where(np.isnan(points[..., 0]), np.nan, [body.height for body in self.bodies])
        return positions

    def confine(self, positions: Floats) -> Floats:
        """Stop positions [..., O, 3] at the walls."""
        furthest = TABLE_HALF - self.radii[:, None]
        return self.lift(np.clip(positions[..., :2], -furthest, furthest))

    def with_body(self, name: str, **changes: Any) -> Self:
        """Copy the scene, with some fields of one body replaced."""
        index = self.index(name)
        bodies = list(self.bodies)
        bodies[index] = bodies[index].changed(**changes)
        return replace(self, bodies=tuple(bodies))


EMPTY_TABLE = TabletopScene((TabletopBody("pusher", "pusher", (0.045, 0.045, 0.032), (0.0, 0.0, 1.0), (0.0, 0.0)),))
