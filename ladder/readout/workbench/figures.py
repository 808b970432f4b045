"""What the readout knows of each kind of figure: how it can move, and the states from which to look for it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property

import numpy as np

from wmladder.envs.core.arrays import Array, Floats, Vec3
from wmladder.envs.core.camera import Camera
from wmladder.envs.workbench.dimensions import FINGER, PALM, REACH_HIGH, WIDEST
from wmladder.envs.workbench.furniture import BLUE
from wmladder.envs.workbench.geometry import UP, extent, matrix, resting_rotations
from wmladder.envs.workbench.rig import FACTOR, GAP, STATE
from wmladder.envs.workbench.scene import Solid, WorkbenchScene
from wmladder.envs.workbench.world import swung
from wmladder.ladder.readout.workbench import freedoms

USUAL_LIGHT = 0.8  # share of a colour that shading leaves
RISES = (0.0, 0.03, 0.06, 0.09, 0.13)  # m above the bench, at which a body is tried
HEADINGS = 12
PALM_HEIGHT = 2 * FINGER[2] + PALM[2]  # m above the tip
FURTHEST_TIP = REACH_HIGH[1] + 0.06  # m; its y
SLIDES = (freedoms.ACROSS, freedoms.DOWN, freedoms.AWAY)

Variation = Callable[[Floats], Floats]  # from a state to others, [N, STATE]


def state_of(positions: Floats, rotations: Floats, like: Floats | None = None) -> Floats:
    """States [..., STATE] from positions [..., 3] and rotations [..., 3, 3], with the size and the gap of another."""
    shape = np.broadcast_shapes(positions.shape[:-1], rotations.shape[:-2])
    states = np.empty((*shape, STATE))
    states[..., :3] = positions
    states[..., 3:FACTOR] = rotations.swapaxes(-1, -2).reshape(*rotations.shape[:-2], 9)
    states[..., FACTOR:] = (1.0, WIDEST / 4) if like is None else like[FACTOR:]
    return states


def rotation_of(states: Floats) -> Floats:
    """The rotation matrices [..., 3, 3] of states [..., STATE]."""
    return states[..., 3:FACTOR].reshape(*states.shape[:-1], 3, 3).swapaxes(-1, -2)


def onward(before: Floats, last: Floats) -> Floats:
    """The state that follows two others, if a figure goes on moving and turning as it did."""
    turn = rotation_of(last) @ rotation_of(before).T
    left, _, right = np.linalg.svd(turn @ rotation_of(last))  # or rounding would grow from frame to frame
    return state_of(2 * last[:3] - before[:3], left @ right, last)


class Figure(ABC):
    """One figure of a scene, without its state.

    Attributes:
        color: About how it comes out, in 8-bit levels.
        radius: Metres; about half the width of what has that colour.
        reach: Metres; as `freedoms.move` takes it.
        freedoms: The ways in which it moves.
        moves_freely: Whether it can go on in a straight line.
        may_differ_in_size: Whether a model may draw it larger or smaller.
    """

    color: Vec3
    radius: float
    reach: float
    freedoms: Array
    moves_freely = True
    may_differ_in_size = False

    def __init__(self, camera: Camera, color: Vec3) -> None:
        self._camera = camera
        self._eye = camera.origin()
        red, green, blue = (255 * USUAL_LIGHT * channel for channel in color)
        self.color = (red, green, blue)

    @abstractmethod
    def at_spot(self, point: Floats, like: Floats | None) -> list[Floats]:
        """Sorts of states [N, STATE], the likeliest first, in which it shows at (x, y) in shares of the sides."""

    @property
    @abstractmethod
    def variations(self) -> list[Variation]:
        """The ways to change a state that small steps cannot, the likeliest to help first."""

    @property
    def first_variations(self) -> list[Variation]:
        """Those by which `at_spot` is completed, before any refining."""
        return []

    def _along_the_ray(self, point: Floats, heights: Floats) -> Floats:
        """Where the ray through a point [3] has some heights [N]: [N, 3]."""
        ray = point - self._eye
        return np.asarray(self._eye + ray * ((heights - self._eye[2]) / ray[2])[:, None])


class Arm(Figure):
    radius = 0.022
    reach = PALM[0]
    freedoms = np.array([*SLIDES, freedoms.TURN_Z, freedoms.OPEN])
    _heights = PALM_HEIGHT + np.linspace(0.01, REACH_HIGH[2] - 0.01, 5)

    def __init__(self, camera: Camera) -> None:
        super().__init__(camera, BLUE.color)
        self._rotations = matrix(np.linspace(-1.1, 1.1, 5)[:, None] * UP)

    def at_spot(self, point: Floats, like: Floats | None) -> list[Floats]:
        tip = self._camera.unproject(point, self._heights[2]) - PALM_HEIGHT * UP
        return [state_of(tip, self._rotations, like)]

    @property
    def first_variations(self) -> list[Variation]:
        return [self._at_other_heights, self._with_other_gaps]

    @property
    def variations(self) -> list[Variation]:
        return [self._with_other_gaps, self._turned, self._at_other_heights]

    def _with_other_gaps(self, state: Floats) -> Floats:
        states = np.tile(state, (5, 1))
        states[:, GAP] = np.linspace(0, WIDEST / 2, len(states))
        return states

    def _turned(self, state: Floats) -> Floats:
        return state_of(state[:3], self._rotations, state)

    def _at_other_heights(self, state: Floats) -> Floats:
        tips = self._along_the_ray(state[:3] + PALM_HEIGHT * UP, self._heights) - PALM_HEIGHT * UP
        return state_of(tips[tips[:, 1] < max(FURTHEST_TIP, tips[-1, 1] + 1e-6)], rotation_of(state), state)


class FreeBody(Figure):
    may_differ_in_size = True

    def __init__(self, camera: Camera, body: Solid) -> None:
        super().__init__(camera, body.color)
        self._body = body
        self.radius = body.radius
        self.reach = max(body.size)
        volumes = [np.prod(part.size) for part in body.parts]
        self._centroid = np.average([part.center for part in body.parts], axis=0, weights=volumes)
        turns = [freedoms.TURN_X, freedoms.TURN_Y, freedoms.TURN_Z]
        self.freedoms = np.array([*SLIDES, *turns[: 0 if body.shape == "ball" else 2 + bool(body.symmetry)]])

    @cached_property
    def _resting(self) -> tuple[Floats, Floats]:
        """The ways in which it can lie, [N, 3, 3], and the heights [N] of its centre in each."""
        rotations = resting_rotations(self._body, HEADINGS)
        return rotations, extent(self._body, rotations)

    def at_spot(self, point: Floats, like: Floats | None) -> list[Floats]:
        rotation = np.eye(3) if like is None else rotation_of(like)
        on_the_bench = self._lying(self._camera.unproject(point, np.zeros(())), 0.0, like)
        raised = state_of(self._camera.unproject(point, extent(self._body, rotation) + RISES), rotation, like)
        ups = rotation_of(on_the_bench)[:, 2, 2].round()  # upright, upside down, or on a side
        return [*(on_the_bench[ups == up] for up in (1, -1, 0)), raised]

    @property
    def variations(self) -> list[Variation]:
        if self._body.shape == "ball":
            return [self._at_other_heights]
        return [self._turned, self._at_other_heights, self._laid_on_the_bench]

    def _laid_on_the_bench(self, state: Floats) -> Floats:
        if state[2] - extent(self._body, rotation_of(state)) < RISES[1] / 2:  # these have been tried
            return np.empty((0, STATE))
        return self._lying(self._middle(state), 0.0, state)

    def _turned(self, state: Floats) -> Floats:
        rise = max(state[2] - float(extent(self._body, rotation_of(state))), 0.0)
        return self._lying(self._middle(state), rise, state)

    def _middle(self, state: Floats) -> Floats:
        return np.asarray(state[:3] + rotation_of(state) @ self._centroid)

    def _lying(self, point: Floats, rise: float, like: Floats | None) -> Floats:
        """Each way of lying, `rise` metres above the bench, with the centroid on the ray through a point [3]."""
        rotations, heights = self._resting
        offsets = rotations @ self._centroid
        return state_of(self._along_the_ray(point, heights + rise + offsets[:, 2]) - offsets, rotations, like)

    def _at_other_heights(self, state: Floats) -> Floats:
        rotation = rotation_of(state)
        return state_of(self._along_the_ray(state[:3], extent(self._body, rotation) + RISES), rotation, state)


class Flap(Figure):
    """Its hinge is part of the static scene."""

    freedoms = np.array([freedoms.SWING])
    moves_freely = False

    def __init__(self, camera: Camera, body: Solid) -> None:
        super().__init__(camera, body.color)
        self.radius = body.radius / 2
        self.reach = body.size[2]
        positions, rotations, _ = swung(body, np.radians(np.arange(-180.0, 180, 12)))
        self._swung = state_of(positions, rotations.as_matrix())

    def at_spot(self, point: Floats, like: Floats | None) -> list[Floats]:
        return [self._swung]

    @property
    def variations(self) -> list[Variation]:
        return [lambda _state: self._swung]


def figures_of(scene: WorkbenchScene) -> list[Figure]:
    objects = [(Flap if body.hinged else FreeBody)(scene.camera, body) for body in scene.bodies[2:]]
    return [Arm(scene.camera), *objects]
