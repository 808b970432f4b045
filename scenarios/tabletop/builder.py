"""Lay out a random scene, piece by piece."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from wmladder.envs.core.arrays import Vec2, Vec3
from wmladder.envs.core.errors import InputError, unknown
from wmladder.envs.render.primitives import Fixture, FixtureShape, Paint
from wmladder.envs.tabletop.scene import PUSHER_MASS, TABLE_HALF, BodyShape, TabletopBody, TabletopScene, Zone
from wmladder.scenarios.core.case import require
from wmladder.scenarios.core.layout import GAP, PLACEMENT_TRIES, Clearances, Lane
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.tabletop.looks import draw_look

# A shape has the same mass and friction everywhere, except where the history reveals others.
MASS = {"pusher": PUSHER_MASS, "ball": 0.3, "puck": 0.3, "block": 0.4, "roof": 1.0}  # kg
FRICTION = {"puck": 0.012, "block": 0.04}
PUCK_FRICTIONS = (0.008, 0.025)  # the range in training
PUCK_MASSES = (0.3, 1.2)  # kg; the range in training
WALL_HALF_WIDTH = 0.014  # m
CORRIDOR_RADIUS = 0.04  # m, of the largest body that fits
ROOF_HEIGHT = 0.088  # m
PAD_HALF_WIDTH = 0.18  # m
FIXTURE_HEIGHT = 0.04  # m; low enough that a body behind one stays in view
BODY_RADII = (0.04, 0.05)  # m
PUSHER_RADIUS = 0.045  # m
PUSHER_HALF_HEIGHT = 0.032  # m
PUCK_HALF_HEIGHT = 0.015  # m
BLOCK_HALF_HEIGHT = 0.024  # m
CORRIDOR_CLEARANCE = 0.008  # m between the largest body and each of a corridor's walls
CORRIDOR_SIDE = CORRIDOR_RADIUS + CORRIDOR_CLEARANCE + WALL_HALF_WIDTH  # m from its lane to the middle of each wall
ROOF_HALF_THICKNESS = 0.004  # m
ROOF_COLOR = (0.66, 0.66, 0.68)
ROOF_MARGIN = 0.06  # m kept clear beside a corridor, or its roof could hide a bystander
END_WALL_HEIGHT = ROOF_HEIGHT + 0.035  # m; it shows above the roof
END_WALL_COLOR = (0.2, 0.2, 0.2)
PEG_SHAPES: tuple[FixtureShape, ...] = ("capsule", "cylinder", "ellipsoid")  # from the thinnest to the widest
PEG_RADIUS_STEP = 0.015  # m from one of those shapes to the next


class Tabletop:
    """Builds one tabletop scene, with a random floor, light, camera and colours. Add fixed things before bodies.

    The table spans -0.5 to 0.5 m on both axes. Your scenarios can rely on `lane`, `add`, `add_wall`, `add_peg`,
    `add_corridor`, `add_pad`, `spare_color` and `scene`. The other methods may change between releases.

    Args:
        rng: The random generator that the scenario was called with.
        radii: The range in metres from which the objects' radii are drawn.
    """

    def __init__(self, rng: Draw, radii: tuple[float, float] = BODY_RADII) -> None:
        self.rng = rng
        self._radii = radii
        self.look, palette = draw_look(rng)
        self._pusher_color = palette.pusher
        self._colors = [palette.objects[i] for i in rng.permutation(len(palette.objects))]
        self._bodies: list[TabletopBody] = []
        self._fixtures: list[Fixture] = []
        self._zones: list[Zone] = []
        self._taken = Clearances()

    def lane(self, shift: float = 0.04) -> Lane:
        """Return a line with a random heading that passes near the centre of the table.

        Args:
            shift: The largest distance of its origin from the centre, in metres on each axis.
        """
        x, y = self.rng.uniform(-shift, shift, 2).tolist()
        return Lane((x, y), self.rng.angle())

    def add_distractor(self) -> TabletopBody:
        """Add a resting puck or block on a free spot, and return it. It plays no part in the test."""
        shape: BodyShape = "puck" if self.rng.random() < 0.5 else "block"
        return self.add(shape, name="distractor")

    def spare_color(self) -> Vec3:
        """Return an RGB colour that no body has, and reserve it. A scene has five."""
        if not self._colors:
            raise InputError("A scene has colours for five objects. Use fewer.")
        return self._colors.pop()

    def add(self, shape: BodyShape, position: Vec2 | None = None, **fields: Any) -> TabletopBody:
        """Add a body of random size and colour, and return it. Up to five objects fit beside the pusher.

        Args:
            shape: `pusher`, `ball`, `puck` or `block`. Bodies slide, and never tip.
            position: Its centre (x, y) in metres. Default: a random free spot.
            **fields: Any of `name` (default: `ball`, `ball2` and so on); `velocity` (vx, vy), usually 0.1 to 0.4 m/s;
                `size`, three half extents, about (0.045, 0.045, 0.015) m for a puck; `mass`, usually 0.3 kg;
                `friction` against the table, usually 0.012 for a puck, 0.04 for a block and 0 for a ball; and
                `color`, RGB from 0 to 1, which two bodies may share.
        """
        if shape not in MASS:
            raise unknown("shape", shape, MASS)
        body = self._draw_body(shape).changed(**fields)
        if position is None:
            position = self.free_spot(body.reach)
        body = body.changed(position=position)
        require(on_table(body.position, body.reach), "a body starts off the table")
        self.keep_clear(body.position, body.position, body.reach)
        self._bodies.append(body)
        return body

    def add_wall(self, start: Vec2, end: Vec2) -> None:
        """Add a low, straight wall.

        Args:
            start: One end, (x, y) in metres.
            end: The other end.
        """
        self.add_fixtures(self.wall(start, end))

    def add_peg(self, position: Vec2, radius: float = 0.02) -> None:
        """Add a round post.

        Args:
            position: Its centre (x, y) in metres.
            radius: Its radius in metres.
        """
        self.add_fixtures(self.peg(position, radius))

    def add_corridor(self, lane: Lane, start: float, end: float, *, closed: bool = False) -> None:
        """Add a corridor with a roof, which hides a body whose radius is up to 0.04 m.

        Args:
            lane: The line that it follows.
            start: Where it begins, in metres along the lane.
            end: Where it ends, in metres along the lane.
            closed: Close the far end with a wall, which is visible above the roof.
        """
        side = CORRIDOR_SIDE
        for across in (-side, side):
            self.add_fixtures(self.wall(lane.at(start, across), lane.at(end, across), ROOF_HEIGHT))
        roof_center = (*lane.at((start + end) / 2), ROOF_HEIGHT + ROOF_HALF_THICKNESS)
        roof_size = ((end - start) / 2, side + WALL_HALF_WIDTH, ROOF_HALF_THICKNESS)
        self.add_fixtures(Fixture("box", roof_center, roof_size, Paint(ROOF_COLOR), lane.heading, solid=False))
        if closed:
            self.add_fixtures(self.corridor_wall(lane, end))
        self.keep_clear(lane.at(start), lane.at(end), side + ROOF_MARGIN)

    def corridor_wall(self, lane: Lane, face: float) -> Fixture:
        """Return a dark wall that closes a corridor and is visible above its roof. Add it with `add_fixtures`.

        Args:
            lane: The corridor's lane.
            face: Where a body hits the wall, in metres along the lane.
        """
        along = face + WALL_HALF_WIDTH
        half_length = CORRIDOR_SIDE + 2 * WALL_HALF_WIDTH
        wall = self.wall(lane.at(along, -half_length), lane.at(along, half_length), END_WALL_HEIGHT)
        return replace(wall, paint=Paint(END_WALL_COLOR))

    def add_pad(self, lane: Lane, start: float, end: float, *, gust: float) -> None:
        """Add a pad that blows objects about at random, for rung 6.

        Args:
            lane: The line that it lies across.
            start: Where it begins, in metres along the lane.
            end: Where it ends, in metres along the lane.
            gust: The standard deviation of the random acceleration in m/s^2, such as 0.4. The pad is striped unless
                this is 0.
        """
        center = lane.at((start + end) / 2)
        size = ((end - start) / 2, PAD_HALF_WIDTH)
        self.add_zone(Zone(center, size, lane.heading, gust))

    def add_zone(self, zone: Zone) -> None:
        """Add a pad of any kind, and keep randomly placed bodies off it.

        Args:
            zone: The pad's rectangle and its random forces.
        """
        self.keep_clear(zone.center, zone.center, math.hypot(*zone.size))
        self._zones.append(zone)

    def add_fixtures(self, *fixtures: Fixture) -> None:
        """Add fixed shapes to the scene.

        Args:
            *fixtures: The shapes, such as those that `wall` and `peg` return.
        """
        self._fixtures += fixtures

    def wall(self, start: Vec2, end: Vec2, height: float = FIXTURE_HEIGHT) -> Fixture:
        """Return a straight wall. Add it with `add_fixtures`.

        Args:
            start: One end, (x, y) in metres.
            end: The other end.
            height: Its height in metres.
        """
        require(on_table(start, 0) and on_table(end, 0), "a wall leaves the table")
        self.keep_clear(start, end, WALL_HALF_WIDTH)
        center = ((start[0] + end[0]) / 2, (start[1] + end[1]) / 2, height / 2)
        size = (math.dist(start, end) / 2, WALL_HALF_WIDTH, height / 2)
        yaw = math.atan2(end[1] - start[1], end[0] - start[0])
        return Fixture("box", center, size, Paint(self.look.wall), yaw)

    def peg(self, position: Vec2, radius: float, shape: FixtureShape = "cylinder") -> Fixture:
        """Return a round post. Add it with `add_fixtures`.

        Args:
            position: Its centre (x, y) in metres.
            radius: Its radius in metres.
            shape: `cylinder`, `capsule` or `ellipsoid`.
        """
        self.keep_clear(position, position, radius)
        half_height = FIXTURE_HEIGHT / 2
        if shape == "capsule":
            half_height = max(half_height, 1.3 * radius)  # it must be taller than its two round ends
        z = half_height
        if shape == "ellipsoid":  # a dome: its lower half is under the table
            z = 0.0
            half_height *= 2
        return Fixture(shape, (position[0], position[1], z), (radius, radius, half_height), Paint(self.look.wall))

    def add_obstacles(self, count: int) -> None:
        """Add posts and short walls on random free spots.

        Args:
            count: How many to add.
        """
        for _ in range(count):
            kind = self.rng.integers(1 + len(PEG_SHAPES))  # a wall, or one of the pegs
            if kind == 0:
                half_length = self.rng.uniform(0.06, 0.11)
                center = self.free_spot(half_length + WALL_HALF_WIDTH)
                lane = Lane(center, self.rng.angle())
                self.add_wall(lane.at(-half_length), lane.at(half_length))
            else:
                radius = PEG_RADIUS_STEP * kind + self.rng.uniform(0, 0.008)
                center = self.free_spot(radius)
                self.add_fixtures(self.peg(center, radius, PEG_SHAPES[kind - 1]))

    def keep_clear(self, start: Vec2, end: Vec2, radius: float) -> None:
        """Keep randomly placed things away from a line segment.

        Args:
            start: One end of the segment, (x, y) in metres.
            end: The other end.
            radius: The distance to keep, in metres.
        """
        self._taken.add(start, end, radius)

    def free_spot(self, radius: float) -> Vec2:
        """Return a random free position (x, y). If none is found, the scene is rejected.

        Args:
            radius: The radius in metres of the circle that must fit there.
        """
        limit = TABLE_HALF - radius - GAP
        return self._taken.first_free(self.rng.uniform(-limit, limit, (PLACEMENT_TRIES, 2)), radius)

    def scene(self) -> TabletopScene:
        """Return the scene so far. `scene.with_body(name, **fields)` gives a copy in which one body is changed.

        If there is no pusher yet, one is put on a random free spot. Add it yourself to keep a path clear.
        """
        if not any(body.shape == "pusher" for body in self._bodies):
            self.add("pusher")
        pushers = [body for body in self._bodies if body.shape == "pusher"]
        others = [body for body in self._bodies if body.shape != "pusher"]
        return TabletopScene((*pushers, *others), tuple(self._fixtures), tuple(self._zones), self.look)

    def _draw_body(self, shape: BodyShape) -> TabletopBody:
        """A resting body at the table's centre. Those of one shape are named as in ball, ball2, ball3."""
        earlier = sum(body.shape == shape for body in self._bodies)
        size = self._draw_size(shape)
        color = self._pusher_color if shape == "pusher" else self.spare_color()
        yaw = self.rng.angle() if shape == "block" else 0.0
        return TabletopBody(
            name=f"{shape}{earlier + 1}" if earlier else shape,
            shape=shape,
            size=size,
            color=color,
            position=(0.0, 0.0),
            yaw=yaw,
            mass=MASS[shape],
            friction=FRICTION.get(shape, 0.0),
        )

    def _draw_size(self, shape: BodyShape) -> Vec3:
        """A body's half extents in metres."""
        radius = self.rng.uniform(*self._radii)  # for the pusher too: every later draw depends on this one being made
        if shape == "pusher":
            return (PUSHER_RADIUS, PUSHER_RADIUS, PUSHER_HALF_HEIGHT)
        if shape == "ball":
            return (radius, radius, radius)
        if shape == "block":
            return (radius * self.rng.uniform(1.35, 1.55), radius * 0.85, BLOCK_HALF_HEIGHT)
        return (radius, radius, PUCK_HALF_HEIGHT)


def random_velocity(rng: Draw, speeds: tuple[float, float]) -> Vec2:
    """A velocity in any direction, with a speed in the range `speeds`, in m/s."""
    heading = rng.angle()
    speed = rng.uniform(*speeds)
    return Lane((0, 0), heading).vector(speed)


def on_table(point: Vec2, margin: float) -> bool:
    """Whether a point is at least `margin` metres inside the table's walls."""
    return bool(np.abs(point).max() <= TABLE_HALF - margin)
