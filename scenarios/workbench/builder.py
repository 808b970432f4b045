"""Lay out a random workbench scene, piece by piece."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from wmladder.envs.core.arrays import Vec2, Vec3
from wmladder.envs.core.errors import InputError, require_known
from wmladder.envs.core.scene import body_words
from wmladder.envs.render.solids.parts import Material
from wmladder.envs.workbench.dimensions import REACH_HIGH, REACH_LOW, TRAY_HIGH, TRAY_LOW, WIDEST
from wmladder.envs.workbench.geometry import UP, as_turn, extent, levelled, matrix, top_surface
from wmladder.envs.workbench.scene import FINGERS, Fixture, Hand, Patch, Solid, WorkbenchScene
from wmladder.envs.workbench.shapes import ON_ITS_SIDE, SHAPES
from wmladder.scenarios.core.layout import GAP, PLACEMENT_TRIES, Clearances, Lane
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.workbench import structures
from wmladder.scenarios.workbench.expert import Script
from wmladder.scenarios.workbench.looks import draw_look, tint, wood
from wmladder.scenarios.workbench.objects import LYING, PROPORTIONS, ROLLING, Paints, draw_size
from wmladder.scenarios.workbench.starts import require_good_start
from wmladder.scenarios.workbench.structures import BOARD, BUMPER_BOUNCE, around, slab

FLAP = (0.04, 0.004, 0.036)  # m; half extents
FLAP_CLEARANCE = 0.003  # m


class Workbench:
    """Builds one workbench scene, with a random bench, room, light, camera and colours. Add fixed things first.

    The tray spans x from -0.3 to 0.3 m and y from -0.21 to 0.27 m. The camera is towards -y, and z is up. Set the
    attribute `task` to the instruction that a LeRobot export should give the episode.

    Args:
        rng: The random generator that the scenario was called with.
        scale: A factor on the objects' random sizes.
    """

    def __init__(self, rng: Draw, scale: float = 1.0) -> None:
        self.rng = rng
        self.look = draw_look(rng)
        self.task = "Keep the arm still."
        self.boards = wood(rng, (0.56, 0.68), 0.25)
        self.plastic = Material(tint(rng, (0.0, 0.12), (0.6, 0.72)), gloss=0.15)
        self.paints = Paints(rng)
        self.hand = Hand((rng.sign() * rng.uniform(0.17, 0.23), rng.uniform(0.15, 0.19), rng.uniform(0.15, 0.19)))
        self._scale = scale
        self._bodies: list[Solid] = []
        self._fixtures: list[Fixture] = []
        self._patches: list[Patch] = []
        self._taken = Clearances()

    def lane(self, origin: Vec2 = (0.0, 0.03), heading: float | None = None, shift: float = 0.02) -> Lane:
        """Return a line on the bench, along which to lay out the scene.

        Args:
            origin: The point (x, y) in metres near which it passes.
            heading: Its direction in radians from the x axis. Default: roughly to the left or the right, at random.
            shift: The largest random offset from `origin`, in metres on each axis.
        """
        x, y = (origin + self.rng.uniform(-shift, shift, 2)).tolist()
        if heading is None:
            heading = self.rng.choice([0, math.pi]) + self.rng.uniform(-0.2, 0.2)
        return Lane((x, y), float(heading))

    def add(
        self,
        shape: str,
        position: Sequence[float] | None = None,
        *,
        on: Solid | None = None,
        yaw: float | None = None,
        lying: bool | None = None,
        **fields: Any,
    ) -> Solid:
        """Add an object of random size and colour, and return it.

        Args:
            shape: `ball`, `block`, `can`, `capsule`, `puck`, `tin`, `cup`, `tee` or `dumbbell`.
            position: (x, y) in metres, to rest it on the highest surface there; or its centre (x, y, z). Default: a
                random free spot.
            on: An earlier object to stand it on, by default in the middle.
            yaw: Its heading in radians. Default: random.
            lying: Whether it lies on its side. Default: capsules and dumbbells do.
            **fields: Any of `name`, `size` (three half extents in metres), `color` (RGB from 0 to 1), `velocity`
                (m/s), `spin` (rad/s), `mass` (kg), `friction` and `bounce` (the coefficient of restitution). A round
                object rolls if it is given a velocity and no spin.
        """
        require_known("shape", [shape], PROPORTIONS)
        body = self._new_body(shape, draw_size(self.rng, shape, self._scale)).changed(**fields)
        if position is None:
            position = on.position[:2] if on else self.free_spot(body.reach)
        if np.shape(position) not in ((2,), (3,)):
            raise InputError(
                f"The position of {body_words(body.name)} must be (x, y) or (x, y, z); got {position!r:.60}."
            )
        place = (position[0], position[1])
        height, normal = top_surface([fixture for fixture in self._fixtures if fixture.solid], place)
        if on:
            height, normal = on.position[2] + float(extent(on, matrix(on.turn), UP)), UP
        lies = shape in LYING if lying is None else lying
        heading = matrix((0.0, 0.0, self.rng.angle() if yaw is None else yaw))
        rotation, _ = levelled(heading @ matrix(ON_ITS_SIDE) if lies else heading, normal)
        clearance = float(extent(body, rotation, -normal))
        center = position if len(position) == 3 else (*place, height + clearance / normal[2])
        body = body.changed(position=center, turn=fields.get("turn", as_turn(rotation)))
        if "spin" not in fields and (shape == "ball" or (lies and shape in ROLLING)):
            body = body.changed(spin=np.cross(normal, body.velocity) / clearance)
        self.keep_clear(place, place, body.reach)
        self._bodies.append(body)
        return body

    def add_ledge(self, lane: Lane, start: float, end: float, height: float = 0.06, width: float = 0.12) -> None:
        """Add a solid step.

        Args:
            lane: The line that it follows.
            start: Where it begins, in metres along the lane.
            end: Where it ends, in metres along the lane.
            height: Its height in metres.
            width: Its width across the lane, in metres.
        """
        self._add_along(
            lane, start, end, width, slab(lane, (start, end), around(0, width / 2), (0, height), self.boards)
        )

    def add_shelf(self, lane: Lane, start: float, end: float, height: float = 0.08, width: float = 0.1) -> None:
        """Add a board on two uprights.

        Args:
            lane: The line that it follows.
            start: Where it begins, in metres along the lane.
            end: Where it ends, in metres along the lane.
            height: Its height in metres.
            width: Its width across the lane, in metres.
        """
        self._add_along(lane, start, end, width, *structures.shelf(lane, (start, end), width, height, self.boards))

    def add_ramp(
        self, lane: Lane, start: float, end: float, top: float, bottom: float = 0.0, width: float = 0.12
    ) -> None:
        """Add a sloping board.

        Args:
            lane: The line that it follows.
            start: Where it begins, in metres along the lane.
            end: Where it ends, in metres along the lane.
            top: Its height at `start`, in metres.
            bottom: Its height at `end`, in metres.
            width: Its width across the lane, in metres.
        """
        self._add_along(
            lane, start, end, width, structures.slope(lane, (start, end), (top, bottom), width, self.boards)
        )

    def add_screen(self, lane: Lane, start: float, end: float, height: float = 0.11, gap: float = 0.03) -> None:
        """Add an upright board that hides part of the lane from the camera.

        Args:
            lane: The line that it stands beside.
            start: Where it begins, in metres along the lane.
            end: Where it ends, in metres along the lane.
            height: Its height in metres.
            gap: Its distance from the lane, in metres.
        """
        across = -math.copysign(gap + BOARD, math.cos(lane.heading))
        self._add_along(lane, start, end, 2 * gap, slab(lane, (start, end), around(across), (0, height), self.plastic))

    def add_tube(self, lane: Lane, start: float, end: float, width: float = 0.056) -> None:
        """Add a square tube that lies on the bench, and hides what rolls through it.

        Args:
            lane: The line that it follows.
            start: Where it begins, in metres along the lane.
            end: Where it ends, in metres along the lane.
            width: Its inner width and height, in metres.
        """
        self._add_along(lane, start, end, width, *structures.tube(lane, (start, end), width, self.plastic))

    def add_wall(self, start: Vec2, end: Vec2, height: float = 0.04, bounce: float = BUMPER_BOUNCE) -> None:
        """Add a dark, smooth wall.

        Args:
            start: One end, (x, y) in metres.
            end: The other end.
            height: Its height in metres.
            bounce: Its coefficient of restitution.
        """
        lane = Lane(start, math.atan2(end[1] - start[1], end[0] - start[0]))
        length = math.dist(start, end)
        wall = slab(lane, (0, length), around(0, 2 * BOARD), (0, height), structures.DARK, bounce)
        self._add_along(lane, 0, length, 4 * BOARD, wall)

    def add_peg(self, position: Vec2, radius: float = 0.012, height: float = 0.04) -> None:
        """Add a smooth post.

        Args:
            position: Its centre (x, y) in metres.
            radius: Its radius in metres.
            height: Its height in metres.
        """
        self.keep_clear(position, position, radius)
        self.add_fixtures(structures.peg(position, radius, height))

    def add_bin(self, position: Vec2, inside: Vec2 = (0.13, 0.1), height: float = 0.04) -> None:
        """Add a bin. Its front wall is low, so that the camera can see inside.

        Args:
            position: Its centre (x, y) in metres.
            inside: Its inner lengths along x and y, in metres.
            height: The height of its other walls, in metres.
        """
        self.keep_clear(position, position, math.hypot(*inside) / 2 + 2 * BOARD)
        self.add_fixtures(*structures.bin_walls(Lane(position, 0.0), inside, height, self.plastic, min(height, 0.018)))

    def add_flap(self, lane: Lane, along: float) -> Solid:
        """Add a gate with a light flap that hangs from a hinge. The flap is a body, and is returned.

        Args:
            lane: The line that the gate stands across.
            along: Where it stands, in metres along the lane.
        """
        half_width, _, half_height = FLAP
        lintel = 2 * (half_height + FLAP_CLEARANCE) + FLAP_CLEARANCE
        self.add_fixtures(*structures.gate(lane, along, 2 * (half_width + FLAP_CLEARANCE), lintel))
        self.keep_clear(lane.at(along), lane.at(along), 2 * half_height)
        position = (*lane.at(along), half_height + FLAP_CLEARANCE)
        flap = self._new_body("flap", FLAP).changed(position=position, turn=(0, 0, lane.heading + math.pi / 2))
        self._bodies.append(flap)
        return flap

    def add_mark(self, position: Vec2, radius: float = 0.035) -> None:
        """Paint a dark disc on the highest surface at a position.

        Args:
            position: Its centre (x, y) in metres.
            radius: Its radius in metres.
        """
        self.keep_clear(position, position, radius)
        self.add_fixtures(structures.mark(position, radius, top_surface(self._fixtures, position)[0]))

    def add_patch(self, lane: Lane, start: float, end: float, *, jolt: float, width: float = 0.12) -> None:
        """Add a patch of grit that jolts objects sideways at random, for rung 6.

        Args:
            lane: The line that it follows.
            start: Where it begins, in metres along the lane.
            end: Where it ends, in metres along the lane.
            jolt: The standard deviation of the random acceleration in m/s^2, such as 0.75. With 0 the patch looks
                plain.
            width: Its width across the lane, in metres.
        """
        place = lane.at((start + end) / 2)
        center = (*place, top_surface(self._fixtures, place)[0])
        self.keep_clear(lane.at(start), lane.at(end), width / 2)
        self._patches.append(Patch(center, (abs(end - start) / 2, width / 2), lane.heading, float(jolt)))

    def add_fixtures(self, *fixtures: Fixture) -> None:
        """Add fixed shapes to the scene.

        Args:
            *fixtures: The shapes, which are added unchanged.
        """
        self._fixtures += fixtures

    def place_hand(self, tip: Sequence[float], yaw: float = 0.0, opening: float = WIDEST) -> Script:
        """Set where the gripper starts, and return an empty script that begins there. By default it is at the back.

        Args:
            tip: The position (x, y, z) of the point between the fingertips, in metres.
            yaw: The gripper's rotation about the vertical, in radians.
            opening: The distance between the fingers, from 0 to 0.09 m.
        """
        if np.shape(tip) != (3,):
            raise InputError(f"The hand's tip must be (x, y, z); got {tip!r:.60}.")
        self.hand = Hand((float(tip[0]), float(tip[1]), float(tip[2])), float(yaw), float(opening))
        return self.script()

    def script(self) -> Script:
        """Return an empty script that begins where the gripper starts."""
        return Script(self.hand)

    def keep_clear(self, start: Vec2, end: Vec2, radius: float) -> None:
        """Keep randomly placed things away from a line segment.

        Args:
            start: One end of the segment, (x, y) in metres.
            end: The other end.
            radius: The distance to keep, in metres.
        """
        self._taken.add(start, end, radius)

    def free_spot(self, radius: float, *, margin: float = 0.0) -> Vec2:
        """Return a random free position (x, y) that the gripper can reach. If none is found, the scene is rejected.

        Args:
            radius: The radius in metres of the circle that must fit there.
            margin: How far the position must be inside the gripper's reach, in metres.
        """
        low = np.maximum(np.add(TRAY_LOW, radius + GAP), np.add(REACH_LOW[:2], margin))
        high = np.minimum(np.subtract(TRAY_HIGH, radius + GAP), np.subtract(REACH_HIGH[:2], margin))
        return self._taken.first_free(self.rng.uniform(low, np.maximum(low, high), (PLACEMENT_TRIES, 2)), radius)

    def scene(self) -> WorkbenchScene:
        """Return the scene so far. It is rejected if it starts with an overlap, out of reach or unstable."""
        bodies = (*FINGERS, *self._bodies)
        scene = WorkbenchScene(bodies, self.hand, tuple(self._fixtures), tuple(self._patches), self.look, self.task)
        require_good_start(scene)
        return scene

    def _add_along(self, lane: Lane, start: float, end: float, width: float, *fixtures: Fixture) -> None:
        if not start < end:
            raise InputError(f"A fixture needs start before end; got {start} and {end}.")
        self.keep_clear(lane.at(start), lane.at(end), width / 2 + 2 * BOARD)
        self.add_fixtures(*fixtures)

    def _new_body(self, shape: str, size: Vec3) -> Solid:
        """Those of one shape are named as in ball, ball2, ball3."""
        earlier = sum(body.shape == shape for body in self._bodies)
        name = f"{shape}{earlier + 1}" if earlier else shape
        usual = SHAPES[shape]
        color = self.paints.color_for(shape, self._bodies)
        return Solid(name, shape, size, color, mass=usual.mass, friction=usual.friction, bounce=usual.bounce)
