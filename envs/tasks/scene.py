"""The frozen, serialisable description of a scene that is not a tabletop.

Its positions are in the camera's frame, in metres: x to the right, y up and z towards the camera, from a point on its
axis at the bodies' usual distance. A camera that follows a walker cannot show how far that has come, so nor do they.

A pose is a body's position followed by the whole frame's state, which is what drawing it needs.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from wmladder.envs.core.arrays import Bools, Floats
from wmladder.envs.tabletop.scene import Body, Camera, Look, Scene, with_tuples

SCREEN, REWARD, STATE = 3, 4, 5  # columns of a pose: the screen's leading edge; since the last frame; qpos, then qvel
SCREEN_SPEED = 1 / 3  # image widths a frame
EDGE = 0.02  # share of the image's side by which a point must clear its border, and the screen, to count as shown


@dataclass(frozen=True)
class TaskSpec:
    """A task, and how it is filmed."""

    source: str  # dmc, gym or mjcf
    name: str  # for mjcf, the file's absolute path
    action_repeat: int  # the task's own steps in a frame; for mjcf, physics steps
    camera: str = ""  # a name or a number; default: the task's own choice
    draft: bool = False  # coarse meshes and shadows, which draw many times faster
    digest: str = ""  # of an MJCF file's content

    @property
    def label(self) -> str:
        return f"{self.source}:{self.name.replace(chr(92), '/').rpartition('/')[2]}"


@dataclass(frozen=True)
class Build:
    """What all scenes of a rig share."""

    dt: float
    scale: float
    nq: int
    low: tuple[float, ...]  # of an action
    high: tuple[float, ...]
    driven: tuple[int, ...]  # the bodies that an actuator turns or slides directly


@dataclass(frozen=True, kw_only=True)
class OutsideScene(Scene):
    """Each body is a point on one rigid part. Of `look`, only the camera applies."""

    rig: TaskSpec
    build: Build
    seed: int  # of the task's own reset, which may move a target
    start: tuple[float, ...] = ()  # qpos, then qvel; default: as the reset leaves them
    change: str = ""  # mass, friction or size
    noise: float = 0.0  # standard deviation added to actions, in half widths of their bounds
    noise_from: int = 0  # frame
    screen: tuple[float, ...] = ()  # the frames from which and until which a passing screen covers the whole view

    def __post_init__(self) -> None:
        """It needs no pusher."""

    @property
    def dt(self) -> float:
        return self.build.dt

    @property
    def scale(self) -> float:
        return self.build.scale

    @property
    def action_bounds(self) -> tuple[Floats, Floats]:
        return np.array(self.build.low, np.float32), np.array(self.build.high, np.float32)

    @property
    def objects(self) -> list[int]:
        return list(range(len(self.bodies)))

    @property
    def groups(self) -> dict[str, list[int]]:
        groups = {"driven": list(self.build.driven), "passive": [i for i in self.objects if i not in self.build.driven]}
        return {name: bodies for name, bodies in groups.items() if bodies}

    @property
    def random(self) -> bool:
        return self.noise > 0

    def positions(self, poses: Floats) -> Floats:
        return np.array(poses[..., :3], dtype=float, order="C")

    def screen_edge(self, frame: int) -> float:
        """Where the screen's leading edge is, as a share of the image's width."""
        return 1 + SCREEN_SPEED * (frame - self.screen[0]) if self.screen else -1.0

    def screened(self, edge: Floats) -> tuple[Floats, Floats]:
        """The span of the image's width that the screen covers."""
        return edge - 1 - SCREEN_SPEED * (self.screen[1] - self.screen[0] if self.screen else 0), edge

    def sight(self, poses: Floats, edge: float = EDGE) -> tuple[Floats, Bools]:
        """`Footage`'s visible and hidden. A part counts as shown behind another, since its place follows from it."""
        points, (left, right) = self.look.camera.project(poses[..., :3], (1, 1)), self.screened(poses[..., SCREEN])
        framed = (np.abs(points - 0.5) < 0.5 - edge).all(axis=-1) & (poses[..., 2] < self.look.camera.distance)
        covered = (left - edge < points[..., 0]) & (points[..., 0] < right + edge)
        return (framed & ~covered).astype(float), (left <= 0) & (right >= 1)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        bodies = tuple(Body(**with_tuples(body)) for body in data["bodies"])
        look = Look(camera=Camera(**with_tuples(data["look"]["camera"])))
        fields: dict[str, Any] = with_tuples(data, rig=TaskSpec, build=Build) | {"bodies": bodies, "look": look}
        return cls(**fields)


def read_scene(data: Mapping[str, Any]) -> Scene:
    """Undo `to_dict`, for either kind of scene."""
    return (OutsideScene if "rig" in data else Scene).from_dict(data)
