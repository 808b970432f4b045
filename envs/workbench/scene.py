"""A workbench scene's frozen description. Lengths are metres, angles radians, colours RGB in [0, 1]."""

import math
import re
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from wmladder.envs.core.acting import USUAL_HORIZON
from wmladder.envs.core.actions import ActionSpace
from wmladder.envs.core.arrays import Array, Floats, Vec2, Vec3
from wmladder.envs.core.camera import Camera
from wmladder.envs.core.changing import with_fields
from wmladder.envs.core.errors import InputError, require_known
from wmladder.envs.core.scene import DRIVEN, Scene
from wmladder.envs.render.solids.parts import Material, Part
from wmladder.envs.workbench.colors import COLORS, nearest_color
from wmladder.envs.workbench.dimensions import ACTIONS, FINGER, FRAME_DT, GRAVITY, TRAY_HIGH, TRAY_LOW, WIDEST
from wmladder.envs.workbench.shapes import SHAPES

LONG = ("capsule", "dumbbell", "tee", "flap")  # unlike any other shape, even when blurred
MOST_OBJECTS = 12
HIGHEST = 0.3  # m; the camera sees a body up to here
ZERO: Vec3 = (0.0, 0.0, 0.0)


@dataclass(frozen=True)
class Solid:
    """A rigid body. Its position is the centre of the box whose half extents are `size`."""

    name: str
    shape: str  # a key of SHAPES
    size: Vec3
    color: Vec3
    position: Vec3 = ZERO
    turn: Vec3 = ZERO  # a rotation vector
    velocity: Vec3 = ZERO
    spin: Vec3 = ZERO  # rad/s, about the world's axes
    mass: float = 0.08  # kg
    friction: float = 0.5  # Coulomb coefficient; between two bodies the higher counts
    bounce: float = 0.0  # coefficient of restitution

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not re.fullmatch(r"[A-Za-z][\w-]{0,39}", self.name):
            raise InputError(f"A body's name must start with a letter and be one word; got {self.name!r}.")
        require_known("shape", [self.shape], SHAPES)
        vectors = (*self.size, *self.color, *self.position, *self.turn, *self.velocity, *self.spin)
        finite = all(map(math.isfinite, (*vectors, self.mass, self.friction)))
        if not finite or min(*self.size, self.mass, self.friction) <= 0 or not 0 <= self.bounce < 1:
            raise InputError(
                f"The body {self.name!r} needs finite values, a positive size, mass and friction, and a bounce from 0 "
                "to below 1."
            )
        x, y, z = self.size
        is_round = self.symmetry == 0 or self.shape == "cup"
        is_short = self.shape in ("capsule", "dumbbell") and z < 1.6 * x
        if (is_round and x != y) or (self.shape == "ball" and x != z) or is_short or (self.shape == "tee" and y <= z):
            raise InputError(
                f"The body {self.name!r} cannot have the size {self.size}. A round shape or a cup needs (r, r, h), "
                "with h = r for a ball and over 1.6 r for a capsule or a dumbbell. A tee must be longer in y than in z."
            )

    def changed(self, **changes: Any) -> Self:
        """Copy the body with some fields replaced. Lists and arrays become tuples."""
        return with_fields(self, self.name, changes)

    @property
    def driven(self) -> bool:
        return self.shape == "finger"

    @property
    def hinged(self) -> bool:
        return self.shape == "flap"

    @property
    def symmetry(self) -> int:
        return SHAPES[self.shape].symmetry

    @property
    def radius(self) -> float:
        """The middle one of the half extents, which is half the width that the body mostly shows."""
        return sorted(self.size)[1]

    @property
    def reach(self) -> float:
        """The radius of a sphere about the position that holds all of the body."""
        return max(math.hypot(*part.center) + _reach(part) for part in self.parts)

    @property
    def parts(self) -> tuple[Part, ...]:
        shape = SHAPES[self.shape]
        material = Material(self.color, gloss=shape.gloss)
        return tuple(replace(part, material=material) for part in shape.parts(self.size))


def _reach(part: Part) -> float:
    if part.shape == "box":
        return math.hypot(*part.size)
    return math.hypot(*part.size[1:]) if part.shape == "cylinder" else part.size[2]


@dataclass(frozen=True)
class Fixture(Part):
    """A part that stands still: of a ramp, a shelf or a bin, or a mark that nothing touches."""

    solid: bool = True
    bounce: float = 0.0  # above 0, it is a smooth bumper with this restitution, whatever meets it

    def __post_init__(self) -> None:
        finite = all(map(math.isfinite, (*self.size, *self.center, *self.turn)))
        if not finite or min(self.size) <= 0 or not 0 <= self.bounce < 1:
            raise InputError(
                f"A fixture needs finite values, sizes above 0, and a bounce from 0 to below 1; got the half extents "
                f"{self.size} at {self.center}, and a bounce of {self.bounce}."
            )


@dataclass(frozen=True)
class Patch:
    """A rectangle of grit that jolts whatever rolls over it: the only randomness. Without jolts it is plain."""

    center: Vec3  # on the surface
    size: Vec2  # half extents
    yaw: float = 0.0
    jolt: float = 0.0  # m/s^2 along the patch's own y axis; the standard deviation of a fresh draw in each frame


@dataclass(frozen=True)
class Hand:
    """The gripper, at rest."""

    tip: Vec3 = (0.15, 0.15, 0.15)  # between the fingers' lower ends
    yaw: float = 0.0
    opening: float = WIDEST  # m between the fingers

    @property
    def grip(self) -> float:
        """The action that keeps its opening."""
        return 1 - 2 * self.opening / WIDEST


@dataclass(frozen=True)
class Look:
    """All that changes a scene's pictures and not its motion."""

    bench: Material = Material((0.85, 0.7, 0.5), "wood", 0.6)
    rim: Material = Material((0.6, 0.48, 0.36), "wood", 0.3)
    room: tuple[Part, ...] = (Part("box", (4.0, 0.05, 2.0), (0.0, 1.4, 0.0), material=Material((0.8, 0.8, 0.78))),)
    light: Vec3 = (-0.4, -0.3, 0.9)  # towards the light; any length
    ambient: float = 0.7  # share of the light that reaches shadows
    camera: Camera = Camera(0.0, math.radians(38), 1.27, math.radians(31), (0.0, 0.05, 0.085))


FINGER_COLOR: Vec3 = (0.1, 0.1, 0.11)
FINGERS = tuple(
    Solid(f"{side}-finger", "finger", FINGER, FINGER_COLOR, mass=SHAPES["finger"].mass, friction=1.0)
    for side in ("left", "right")
)


@dataclass(frozen=True)
class WorkbenchScene(Scene):
    """A workbench at time zero. The first two bodies are the fingers, which `hand` places."""

    kind: ClassVar[str] = "workbench"
    horizon: ClassVar[int] = USUAL_HORIZON
    scale: ClassVar[float] = TRAY_HIGH[0] - TRAY_LOW[0]

    bodies: tuple[Solid, ...] = FINGERS
    hand: Hand = Hand()
    fixtures: tuple[Fixture, ...] = ()
    patches: tuple[Patch, ...] = ()
    look: Look = Look()
    task: str = ""  # a sentence on what the arm does, for datasets; no model is told it
    gravity: float = GRAVITY

    def __post_init__(self) -> None:
        if self.bodies[:2] != FINGERS or self.driven != [0, 1]:
            raise InputError("A scene's first two bodies are the arm's fingers, which stay as they are. Move the hand.")
        self._require_distinct_names()
        if len(self.passive) > MOST_OBJECTS:
            raise InputError(f"A scene holds up to {MOST_OBJECTS} objects, and this has {len(self.passive)}.")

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
        return any(patch.jolt for patch in self.patches)

    @property
    def groups(self) -> dict[str, list[int]]:
        return {DRIVEN: self.driven, "objects": self.passive}

    def resting(self, frames: int) -> Floats:
        """The fingers keep the opening with which they start."""
        return ACTIONS.resting(frames, after=np.array([0, 0, 0, 0, self.hand.grip]))

    @property
    def coasting(self) -> list[int]:
        """None, since a fall or a grasp bends a track as much as a contact does."""
        return []

    @property
    def slots(self) -> Array:
        """One for each finger, and two for each colour: for a long object, and for any other."""
        objects = (2 + 2 * nearest_color(body.color) + (body.shape in LONG) for body in self.bodies[2:])
        return np.array([0, 1, *objects])

    @property
    def slot_count(self) -> int:
        return 2 + 2 * len(COLORS)

    def confine(self, positions: Floats) -> Floats:
        """Keep positions [..., O, 3] above the tray."""
        clearances = np.array([[min(body.size)] * 3 for body in self.bodies])
        clearances[:2, 2] = FINGER[2]
        lowest = np.add((*TRAY_LOW, 0), clearances)
        return np.asarray(np.clip(positions, lowest, np.subtract((*TRAY_HIGH, HIGHEST), clearances)))

    def with_body(self, name: str, **changes: Any) -> Self:
        """Copy the scene, with some fields of one body replaced."""
        changed = self.bodies[self.index(name)].changed(**changes)
        return replace(self, bodies=tuple(changed if body.name == name else body for body in self.bodies))


EMPTY_BENCH = WorkbenchScene()
