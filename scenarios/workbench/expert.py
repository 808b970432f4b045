"""A scripted expert. It plans from the scene's start alone, so its actions tell nothing of how things turn out."""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.workbench.dimensions import CLOSED, FINGER, GRIP, OPEN, REACH_HIGH, REACH_LOW, STEP
from wmladder.envs.workbench.geometry import UP, extent, matrix
from wmladder.envs.workbench.scene import Hand, Solid
from wmladder.envs.workbench.shapes import KNOB
from wmladder.scenarios.core.case import require

USUAL_SPEED = 0.8  # of the largest action
HOVER = 0.105  # m; the tip's height, at which it and what it carries pass over all objects
BITE = 0.012  # m below an object's centre, to which the fingers reach
LOW = 0.008  # m; the tip's height for a low push
BERTH = 0.012  # m between the fingers and an object, before a push
WOBBLE = (0.002, 0.002, 0.001, 0.02)  # m or rad; the noise in the path of the tip and the yaw
WOBBLE_KEEP = 0.8  # share of it that lasts to the next frame


class Script:
    """A path for the workbench's gripper, which `actions` turns into actions. Get one from `Workbench.script`.

    Each step returns the script, so steps can be chained. A step that goes out of reach rejects the scene. The tip is
    the point between the fingertips.

    Args:
        hand: The gripper's initial pose and opening.
    """

    def __init__(self, hand: Hand) -> None:
        self._path = [np.array([*hand.tip, hand.yaw, hand.grip])]
        self._held = np.zeros(3)  # the centre of what is held, less the tip

    def __len__(self) -> int:
        """Frames so far."""
        return len(self._path) - 1

    @property
    def tip(self) -> Floats:
        """Where the hand has got to, [3]."""
        return self._path[-1][:3].copy()

    def copy(self) -> Self:
        """Return a copy that can be continued separately, as for a second branch."""
        other = type(self)(Hand())
        other._path = list(self._path)
        other._held = self._held
        return other

    def go(
        self, tip: Sequence[float] | Floats, yaw: float | None = None, *, frames: int = 0, speed: float = USUAL_SPEED
    ) -> Self:
        """Move the tip in a straight line.

        Args:
            tip: The target (x, y, z) in metres, or (x, y) to stay at the same height.
            yaw: The target yaw in radians. Default: unchanged.
            frames: How many frames to take, or more if the arm cannot move that fast. Default: what `speed` needs.
            speed: The speed, as a share of the largest action.
        """
        start = self._path[-1]
        end = start.copy()
        end[: len(tip)] = tip
        end[3] = start[3] if yaw is None else yaw
        require((end[:4] >= REACH_LOW).all() and (end[:4] <= REACH_HIGH).all(), "the script goes out of reach")
        steps = np.abs(end - start)[:4] / STEP
        count = max(frames or math.ceil(steps.max() / speed), math.ceil(steps.max() - 1e-9), 1)
        self._path += [start + (end - start) * (frame + 1) / count for frame in range(count)]
        return self

    def lift(self, height: float = HOVER) -> Self:
        """Move straight up or down.

        Args:
            height: The tip's target height in metres. The default clears all objects.
        """
        return self.go((*self.tip[:2], height))

    def wait(self, frames: int) -> Self:
        """Stay still.

        Args:
            frames: For how many frames.
        """
        self._path += [self._path[-1]] * frames
        return self

    def grip(self, closed: bool, frames: int = 2) -> Self:
        """Close or open the fingers, from the next frame on.

        Args:
            closed: True to close them, and False to open them.
            frames: How many frames to allow for it.
        """
        self._path[-1] = self._path[-1].copy()
        self._path.append(np.append(self._path[-1][:GRIP], CLOSED if closed else OPEN))
        return self.wait(frames - 1)

    def reach_for(self, body: Solid, offset: Sequence[float] = (0.0, 0.0, 0.0)) -> Self:
        """Lower the fingers around an object, without closing them.

        Args:
            body: The object, which must still be where it started.
            offset: How far to aim beside it, (x, y, z) in metres along the gripper's axes.
        """
        yaw = grasp_yaw(body)
        tip = grasp_point(body) + matrix((0.0, 0.0, yaw)) @ offset
        self._held = body.position - tip
        return self.go((*tip[:2], max(self.tip[2], tip[2])), yaw).go(tip)

    def pick(self, body: Solid, offset: Sequence[float] = (0.0, 0.0, 0.0)) -> Self:
        """Grasp an object and lift it.

        Args:
            body: The object, which must still be where it started.
            offset: How far to aim beside it, (x, y, z) in metres along the gripper's axes.
        """
        return self.reach_for(body, offset).grip(closed=True).lift()

    def carry(self, center: Sequence[float] | Floats, yaw: float | None = None) -> Self:
        """Carry the held object over a place and lower it, without letting go.

        Args:
            center: The target (x, y, z) for the object's centre, in metres.
            yaw: The gripper's target yaw in radians. Default: unchanged.
        """
        tip = np.subtract(center, self._held)
        if tip[2] > self.tip[2]:
            self.lift(tip[2])
        return self.go(tip[:2], yaw).go(tip)

    def place(self, center: Sequence[float] | Floats, yaw: float | None = None) -> Self:
        """Carry the held object to a place, let go of it, and rise.

        Args:
            center: The target (x, y, z) for the object's centre, in metres.
            yaw: The gripper's target yaw in radians. Default: unchanged.
        """
        return self.carry(center, yaw).grip(closed=False).lift(max(HOVER, min(self.tip[2] + 0.05, REACH_HIGH[2])))

    def get_behind(self, body: Solid, heading: float, height: float = LOW) -> Self:
        """Close the fingers, and lower them behind an object, ready to push it.

        Args:
            body: The object, which must still be where it started.
            heading: The direction of the push, in radians from the x axis.
            height: The tip's height for the push, in metres.
        """
        tip = behind(body, heading, height)
        return self.grip(closed=True, frames=1).go(tip[:2], square_to(heading)).go(tip)

    def advance(self, heading: float, distance: float, speed: float = 0.4) -> Self:
        """Move horizontally in a straight line.

        Args:
            heading: The direction, in radians from the x axis.
            distance: How far to move, in metres.
            speed: The speed, as a share of the largest action.
        """
        end = self.tip[:2] + distance * np.array([math.cos(heading), math.sin(heading)])
        return self.go(end, frames=round(distance / (speed * STEP[0])))

    def delay(self, frame: int, frames: int) -> Self:
        """Insert a pause into the path so far.

        Args:
            frame: The frame after which to pause.
            frames: The length of the pause, in frames.
        """
        self._path[frame:frame] = [self._path[frame]] * max(frames, 0)
        return self

    def actions(self, frames: int | None = None, noise: np.random.Generator | None = None) -> Floats:
        """Return the actions that follow the path, float32 [frames, 5].

        Args:
            frames: How many actions to return. The path is cut short, or followed by rest. Default: the path's length.
            noise: A random generator, to make the gripper waver by about 2 mm. Default: no noise.
        """
        count = len(self) if frames is None else frames
        path = np.array((self._path + [self._path[-1]] * count)[: count + 1])
        if noise is not None:
            wobble = np.zeros(4)
            for row, draw in zip(path[1:], noise.normal(0, WOBBLE, (count, 4)), strict=True):
                wobble = WOBBLE_KEEP * wobble + math.sqrt(1 - WOBBLE_KEEP**2) * draw
                row[:4] = np.clip(row[:4] + wobble, REACH_LOW, REACH_HIGH)
        moves = np.diff(path[:, :4], axis=0) / STEP
        return np.column_stack([moves, path[1:, GRIP]]).clip(-1, 1).astype(np.float32)


def square_to(heading: float, period: float = math.pi / 2) -> float:
    """The least yaw that differs from a heading by whole periods."""
    return (heading + period / 2) % period - period / 2


def grasp_yaw(body: Solid) -> float:
    """The yaw at which the fingers close across a body's narrowest level side."""
    axes = matrix(body.turn)
    level = [axis for axis in range(3) if abs(axes[2, axis]) < 0.5]
    narrow, wide = sorted(level, key=body.size.__getitem__)[:2] if len(level) > 1 else (0, 0)
    if body.shape == "ball" or (body.symmetry == 0 and 2 not in level):
        return 0.0
    heading = math.atan2(axes[1, narrow], axes[0, narrow])
    is_square = body.size[narrow] == body.size[wide] and body.shape != "tee"
    return square_to(heading, math.pi / 2 if is_square else math.pi)


def grasp_point(body: Solid) -> Floats:
    """Where the tip goes to grasp a body, [3]: a cup by its knob, a tee by its stem, and all else in the middle."""
    if body.shape == "cup":
        return np.asarray(body.position + UP * (body.size[2] + KNOB[2] / 2))
    underside = body.position[2] - float(extent(body, matrix(body.turn)))
    center = body.position + matrix(body.turn) @ (0, -body.size[2] if body.shape == "tee" else 0, 0)
    return np.array([*center[:2], max(body.position[2] - BITE, underside + REACH_LOW[2] + 0.001)])


def behind(body: Solid, heading: float, height: float = LOW, berth: float = BERTH) -> Floats:
    """The tip [3] from which closed fingers push a body along a heading, after `berth` metres."""
    forwards = np.array([math.cos(heading), math.sin(heading), 0.0])
    distance = float(extent(body, matrix(body.turn), -forwards)) + 2 * FINGER[0] + berth
    return np.array([*(body.position - distance * forwards)[:2], height])
