"""A scene's frozen, serialisable description.

The world frame has its origin at the centre of the table top, x to the right, y away from the
camera and z up. Lengths are metres, angles radians, colours RGB in [0, 1].
"""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, is_dataclass, replace
from typing import Any, Literal, Self

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.core.errors import InputError, require_known, unknown

Vec2 = tuple[float, float]
Vec3 = tuple[float, float, float]
BodyShape = Literal["pusher", "ball", "puck", "block", "roof", "part"]
FixtureShape = Literal["box", "cylinder", "capsule", "sphere", "ellipsoid", "plane"]

TABLE_HALF = 0.5  # m from the centre to the inside of each wall
FRAME_DT = 0.1  # s between frames
ACTION_SIZE = 2
GRAVITY = 9.81  # m/s^2

PUSHER_MASS = 1.0  # kg
PUSHER_FORCE = 3.0  # N at an action of 1
PUSHER_DRAG = 6.0  # N s/m, so an action of 1 settles at 0.5 m/s within a few frames


@dataclass(frozen=True)
class Body:
    """Something that moves. It slides on the table and turns about z; it never tips or rolls.

    A `roof` is a plate that glides above the other bodies and touches nothing. A `part` belongs to an outside scene.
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
        if not (all(map(math.isfinite, numbers)) and min(*self.size, self.mass) > 0 and self.friction >= 0):
            raise InputError(
                f"The {self.name} needs finite values, a positive size and mass, and no negative friction."
            )

    def changed(self, **changes: Any) -> Self:
        """Copy the body with some fields replaced. Lists and arrays become tuples."""
        require_known("field of a body,", changes, vars(self))
        for key, value in changes.items():
            if np.shape(value) != np.shape(own := getattr(self, key)):
                raise InputError(f"The {key} of the {self.name} must have the form of {own!r}; got {value!r:.60}.")
        plain: dict[str, Any] = {k: tuple(map(float, v)) if np.ndim(v) else v for k, v in changes.items()}
        return replace(self, **plain)

    @property
    def radius(self) -> float:
        """Half the narrowest width of the footprint."""
        return min(self.size[:2])

    @property
    def reach(self) -> float:
        """Radius of the smallest circle around the footprint."""
        return math.hypot(*self.size[:2]) if self.shape in ("block", "roof") else self.size[0]

    @property
    def height(self) -> float:
        """The z of the centre."""
        return self.clearance + self.size[2]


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
class Camera:
    """A pinhole that looks at `target`. Its field of view spans both sides of any image."""

    azimuth: float = 0.0
    elevation: float = math.radians(62)
    distance: float = 2.6
    fov: float = math.radians(27)
    target: Vec3 = (0.0, -0.02, 0.0)

    def axes(self) -> Floats:
        """Rows: the unit vectors right, up and forward."""
        sin_a, cos_a = math.sin(self.azimuth), math.cos(self.azimuth)
        sin_e, cos_e = math.sin(self.elevation), math.cos(self.elevation)
        return np.array(
            [
                [cos_a, sin_a, 0.0],
                [-sin_a * sin_e, cos_a * sin_e, cos_e],
                [-sin_a * cos_e, cos_a * cos_e, -sin_e],
            ]
        )

    @property
    def width(self) -> float:
        """Metres across the view, at the target."""
        return 2 * self.distance * math.tan(self.fov / 2)

    def origin(self) -> Floats:
        return np.asarray(np.subtract(self.target, self.distance * self.axes()[2]))

    def matrix(self, size: tuple[int, int]) -> Floats:
        """The [3, 4] projection to (column, row, 1), where (0, 0) is the image's top left corner."""
        height, width = size
        focal = 0.5 / math.tan(self.fov / 2)
        lens = np.array([[focal * width, 0, width / 2], [0, -focal * height, height / 2], [0, 0, 1]])
        axes = self.axes()
        return np.asarray(lens @ np.column_stack([axes, -axes @ self.origin()]))

    def project(self, points: Floats, size: tuple[int, int]) -> Floats:
        """Map world points [..., 3] to (column, row) [..., 2]."""
        matrix = self.matrix(size)
        image = points @ matrix[:, :3].T + matrix[:, 3]
        return np.asarray(image[..., :2] / image[..., 2:])

    def unproject(self, points: Floats, heights: Floats) -> Floats:
        """Where the rays through points [..., 2], as shares of the image's sides, reach `heights`: [..., 3]."""
        rays = (
            np.concatenate([points, np.ones_like(points[..., :1])], axis=-1)
            @ np.linalg.inv(self.matrix((1, 1))[:, :3]).T
        )
        return np.asarray(self.origin() + rays * ((heights - self.origin()[2]) / rays[..., 2])[..., None])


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
class Scene:
    """A tabletop at time zero. The first body is the pusher; the table and its walls are implied."""

    bodies: tuple[Body, ...]
    fixtures: tuple[Fixture, ...] = ()
    zones: tuple[Zone, ...] = ()
    look: Look = Look()

    def __post_init__(self) -> None:
        if [body.shape == "pusher" for body in self.bodies] != [True] + [False] * (len(self.bodies) - 1):
            raise InputError("A scene needs exactly one body of shape 'pusher'. Put it first.")
        if len(set(self.names)) < len(self.bodies):
            raise InputError(f"Bodies share a name: {', '.join(self.names)}. Give each its own.")

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(body.name for body in self.bodies)

    @property
    def dt(self) -> float:
        return FRAME_DT

    @property
    def scale(self) -> float:
        """How many times wider the view is than the tabletop's. Every threshold in metres grows by it."""
        return 1.0

    @property
    def action_bounds(self) -> tuple[Floats, Floats]:
        return -np.ones(ACTION_SIZE, np.float32), np.ones(ACTION_SIZE, np.float32)

    @property
    def objects(self) -> list[int]:
        """The bodies whose motion makes a scene worth predicting."""
        return list(range(1, len(self.bodies)))

    @property
    def groups(self) -> dict[str, list[int]]:
        """The bodies that actions move directly, and those that they move only through others."""
        return {"pusher": [0], "objects": self.objects}

    @property
    def random(self) -> bool:
        """Whether two runs with the same actions can differ."""
        return any(zone.random for zone in self.zones)

    def index(self, name: str) -> int:
        """A body's place on the O axis."""
        if name not in self.names:
            raise unknown("body", name, self.names)
        return self.names.index(name)

    def with_body(self, name: str, **changes: Any) -> Self:
        """Copy the scene, with some fields of one body replaced."""
        at = self.index(name)
        changed = self.bodies[at].changed(**changes)
        return replace(self, bodies=(*self.bodies[:at], changed, *self.bodies[at + 1 :]))

    def positions(self, poses: Floats) -> Floats:
        """Turn poses [..., O, (x, y, yaw)] into centres [..., O, (x, y, z)]."""
        centres = np.array(poses, dtype=float, order="C")  # sums then round alike, whatever made the poses
        centres[..., 2] = np.where(np.isnan(centres[..., 0]), np.nan, [body.height for body in self.bodies])
        return centres

    def to_dict(self) -> dict[str, Any]:
        """Describe the scene in JSON's types."""
        return dict(_plain(self))

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """Undo `to_dict`."""
        look = data["look"]
        return cls(
            bodies=tuple(Body(**with_tuples(body)) for body in data["bodies"]),
            fixtures=tuple(Fixture(**with_tuples(item, paint=Paint)) for item in data["fixtures"]),
            zones=tuple(Zone(**with_tuples(zone)) for zone in data["zones"]),
            look=Look(**with_tuples(look, floor=Paint, camera=Camera)),
        )


EMPTY_TABLE = Scene((Body("pusher", "pusher", (0.045, 0.045, 0.032), (0.0, 0.0, 1.0), (0.0, 0.0)),))


def _plain(value: Any) -> Any:
    """Like `dataclasses.asdict`, without its slow copy of every number."""
    if isinstance(value, tuple) and value and is_dataclass(value[0]):
        return tuple(map(_plain, value))
    return {name: _plain(field) for name, field in vars(value).items()} if is_dataclass(value) else value


def with_tuples(fields: Mapping[str, Any], **nested: type) -> dict[str, Any]:
    """Make a dataclass's fields out of JSON: lists become tuples, and the fields in `nested` instances."""
    plain = {key: tuple(value) if isinstance(value, list) else value for key, value in fields.items()}
    return plain | {key: kind(**with_tuples(fields[key])) for key, kind in nested.items()}
