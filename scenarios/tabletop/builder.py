"""Lay out a random scene, piece by piece."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from wmladder.envs.core.arrays import Vec2, Vec3
from wmladder.envs.core.errors import InputError, unknown
from wmladder.envs.render.primitives import Fixture, FixtureShape, Paint
from wmladder.envs.tabletop.scene import PUSHER_MASS, TABLE_HALF, BodyShape, TabletopBody, TabletopScene, Zone
from wmladder.scenarios.core.case import Rejected, require
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.tabletop.looks import draw_look

# A shape has the same mass and friction everywhere, except where the history reveals others.
MASS = {"pusher": PUSHER_MASS, "ball": 0.3, "puck": 0.3, "block": 0.4, "roof": 1.0}  # kg
FRICTION = {"puck": 0.012, "block": 0.04}
PUCK_FRICTIONS = (0.008, 0.025)  # the range in training
PUCK_MASSES = (0.3, 1.2)  # kg; the range in training
GAP = 0.015  # m left between things that are scattered
WALL_HALF_WIDTH = 0.014  # m
CORRIDOR_RADIUS = 0.04  # m, of the largest body that fits
ROOF_HEIGHT = 0.088  # m
PAD_HALF_WIDTH = 0.18  # m
FIXTURE_HEIGHT = 0.04  # m; low enough that a body behind one stays in view


@dataclass(frozen=True)
class Lane:
    """A frame on the table: `along` runs with the heading, `across` to its left."""

    origin: Vec2
    heading: float

    def vector(self, along: float, across: float = 0.0) -> Vec2:
        cos, sin = math.cos(self.heading), math.sin(self.heading)
        return (cos * along - sin * across, sin * along + cos * across)

    def at(self, along: float, across: float = 0.0) -> Vec2:
        x, y = self.vector(along, across)
        return (self.origin[0] + x, self.origin[1] + y)


class Tabletop:
    """Builds one scene from a scenario's random generator. Put fixed things down first, then scatter the rest.

    The table spans -0.5 to 0.5 m both ways. Scenarios of one's own may use `lane`, `add`, `add_wall`, `add_peg`,
    `add_corridor`, `add_pad`, `spare_color` and `scene`.
    """

    def __init__(self, rng: Draw) -> None:
        self.rng = rng
        self.look, palette = draw_look(rng)
        self._pusher_color = palette.pusher
        self._colors = [palette.objects[i] for i in rng.permutation(len(palette.objects))]
        self._bodies: list[TabletopBody] = []
        self._fixtures: list[Fixture] = []
        self._zones: list[Zone] = []
        self._taken: list[tuple[Vec2, Vec2, float]] = []  # segments with a radius

    def lane(self, shift: float = 0.04) -> Lane:
        """A random heading through a point near the centre."""
        x, y = self.rng.uniform(-shift, shift, 2).tolist()
        return Lane((x, y), self.rng.angle())

    def add_distractor(self) -> TabletopBody:
        """A resting puck or block that has no part in the case."""
        return self.add("puck" if self.rng.random() < 0.5 else "block", name="distractor")

    def spare_color(self) -> Vec3:
        """Take a colour that no body has."""
        if not self._colors:
            raise InputError("A scene has colours for five objects. Use fewer.")
        return self._colors.pop()

    def add(self, shape: BodyShape, position: Vec2 | None = None, **fields: Any) -> TabletopBody:
        """Add a body of random size at `position`, or else on a free spot. `fields` are `TabletopBody`'s."""
        if shape not in MASS:
            raise unknown("shape", shape, MASS)
        count = sum(body.shape == shape for body in self._bodies)
        body = TabletopBody(
            name=f"{shape}{count + 1}" if count else shape,
            shape=shape,
            size=self._size(shape),
            color=self._pusher_color if shape == "pusher" else self.spare_color(),
            position=(0.0, 0.0),
            yaw=self.rng.angle() if shape == "block" else 0.0,
            mass=MASS[shape],
            friction=FRICTION.get(shape, 0.0),
        )
        body = body.changed(**fields)
        body = body.changed(position=self.free_spot(body.reach) if position is None else position)
        require(on_table(body.position, body.reach), "a body starts off the table")
        self.keep_clear(body.position, body.position, body.reach)
        self._bodies.append(body)
        return body

    def add_wall(self, start: Vec2, end: Vec2) -> None:
        self.add_fixtures(self.wall(start, end))

    def add_peg(self, position: Vec2, radius: float = 0.02) -> None:
        self.add_fixtures(self.peg(position, radius))

    def add_corridor(self, lane: Lane, start: float, end: float, *, closed: bool = False) -> None:
        """A roofed corridor along the lane, for a body of radius 0.04. A closed one ends in a wall that shows."""
        side = CORRIDOR_RADIUS + 0.008 + WALL_HALF_WIDTH
        for across in (-side, side):
            self.add_fixtures(self.wall(lane.at(start, across), lane.at(end, across), ROOF_HEIGHT))
        size = ((end - start) / 2, side + WALL_HALF_WIDTH, 0.004)
        center = (*lane.at((start + end) / 2), ROOF_HEIGHT + size[2])
        self.add_fixtures(Fixture("box", center, size, Paint((0.66, 0.66, 0.68)), lane.heading, solid=False))
        if closed:
            far, wide = end + WALL_HALF_WIDTH, side + 2 * WALL_HALF_WIDTH
            wall = self.wall(lane.at(far, -wide), lane.at(far, wide), ROOF_HEIGHT + 0.035)
            self.add_fixtures(replace(wall, paint=Paint((0.2, 0.2, 0.2))))
        self.keep_clear(lane.at(start), lane.at(end), side + 0.06)  # or the roof could hide a bystander

    def add_pad(self, lane: Lane, start: float, end: float, *, gust: float) -> None:
        """A pad across the lane that blows objects about at random, by `gust` m/s^2. It is striped unless that is 0."""
        self.add_zone(Zone(lane.at((start + end) / 2), ((end - start) / 2, PAD_HALF_WIDTH), lane.heading, gust))

    def add_zone(self, zone: Zone) -> None:
        self.keep_clear(zone.center, zone.center, math.hypot(*zone.size))
        self._zones.append(zone)

    def add_fixtures(self, *fixtures: Fixture) -> None:
        self._fixtures += fixtures

    def wall(self, start: Vec2, end: Vec2, height: float = FIXTURE_HEIGHT) -> Fixture:
        """A wall between two points. It is returned, not added."""
        require(on_table(start, 0) and on_table(end, 0), "a wall leaves the table")
        self.keep_clear(start, end, WALL_HALF_WIDTH)
        center = ((start[0] + end[0]) / 2, (start[1] + end[1]) / 2, height / 2)
        size = (math.dist(start, end) / 2, WALL_HALF_WIDTH, height / 2)
        return Fixture("box", center, size, Paint(self.look.wall), math.atan2(end[1] - start[1], end[0] - start[0]))

    def peg(self, position: Vec2, radius: float, shape: FixtureShape = "cylinder") -> Fixture:
        """A round post. It is returned, not added."""
        self.keep_clear(position, position, radius)
        half = max(FIXTURE_HEIGHT / 2, 1.3 * radius if shape == "capsule" else 0)
        z = 0.0 if shape == "ellipsoid" else half  # an ellipsoid is a dome
        return Fixture(shape, (position[0], position[1], z), (radius, radius, half * 2 - z), Paint(self.look.wall))

    def add_obstacles(self, count: int) -> None:
        """Scatter pegs and short walls."""
        for _ in range(count):
            kind = self.rng.integers(4)
            if kind == 0:
                half = self.rng.uniform(0.06, 0.11)
                lane = Lane(self.free_spot(half + WALL_HALF_WIDTH), self.rng.angle())
                self.add_fixtures(self.wall(lane.at(-half), lane.at(half)))
            else:
                shapes: tuple[FixtureShape, ...] = ("capsule", "cylinder", "ellipsoid")
                radius = 0.015 * kind + self.rng.uniform(0, 0.008)
                self.add_fixtures(self.peg(self.free_spot(radius), radius, shapes[kind - 1]))

    def keep_clear(self, start: Vec2, end: Vec2, radius: float) -> None:
        """Let nothing be scattered within `radius` of a segment."""
        self._taken.append((start, end, radius))

    def free_spot(self, radius: float) -> Vec2:
        limit = TABLE_HALF - radius - GAP
        for x, y in self.rng.uniform(-limit, limit, (60, 2)).tolist():
            if all(_distance((x, y), a, b) > radius + r + GAP for a, b, r in self._taken):
                return (x, y)
        raise Rejected("the table is too crowded")

    def scene(self) -> TabletopScene:
        """The scene so far. The pusher gets a free spot if it has none yet."""
        if not any(body.shape == "pusher" for body in self._bodies):
            self.add("pusher")
        bodies = sorted(self._bodies, key=lambda body: body.shape != "pusher")
        return TabletopScene(tuple(bodies), tuple(self._fixtures), tuple(self._zones), self.look)

    def _size(self, shape: BodyShape) -> Vec3:
        radius = self.rng.uniform(0.04, 0.05)
        if shape == "block":
            return (radius * self.rng.uniform(1.35, 1.55), radius * 0.85, 0.024)
        return {"pusher": (0.045, 0.045, 0.032), "ball": (radius,) * 3}.get(shape, (radius, radius, 0.015))


def on_table(point: Vec2, margin: float) -> bool:
    return bool(np.abs(point).max() <= TABLE_HALF - margin)


def _distance(point: Vec2, start: Vec2, end: Vec2) -> float:
    x, y = end[0] - start[0], end[1] - start[1]
    t = ((point[0] - start[0]) * x + (point[1] - start[1]) * y) / (x * x + y * y) if x or y else 0.0
    t = min(max(t, 0.0), 1.0)
    return math.dist(point, (start[0] + t * x, start[1] + t * y))
