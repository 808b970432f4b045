"""The arm's kinematics. Its joints are the base, shoulder, elbow, wrist and roll, and then the two fingers."""

import math

import numpy as np

from wmladder.envs.core.arrays import Floats, Vec3
from wmladder.envs.core.jit import inline, kernel
from wmladder.envs.render.solids.poses import Axes, axes_of, composed, outwards
from wmladder.envs.render.vectors import minus, plus, scaled
from wmladder.envs.workbench.dimensions import (
    FINGER,
    FRAME_DT,
    GRIP,
    HAND_LENGTH,
    LINK,
    REACH_HIGH,
    REACH_LOW,
    SHOULDER,
    STEP,
    WIDEST,
)

JOINTS = 7
LEASH = (0.04, 0.04, 0.04, 0.3)  # m or rad by which a target may lead a hand that something holds back
INSTANT = 1e-5  # s, over which a velocity is a difference


@inline
def link_direction(base: float, rise: float) -> Vec3:
    """Along a link, for the base's turn from the -y axis and the link's angle above the level."""
    return math.sin(base) * math.cos(rise), -math.cos(base) * math.cos(rise), math.sin(rise)


@inline
def angles_to(wrist: Vec3) -> Vec3:
    """The base's turn and each link's rise, with the elbow up. A wrist out of reach is pointed at."""
    x, y, z = minus(wrist, SHOULDER)
    bend = math.acos(min(math.sqrt(x * x + y * y + z * z) / (2 * LINK), 1.0))
    rise = math.atan2(z, math.hypot(x, y))
    return math.atan2(x, -y), rise + bend, rise - bend


@inline
def _hand(joints: Floats) -> tuple[Vec3, Axes]:
    """The tip and the hand's axes."""
    base = joints[0]
    links = plus(link_direction(base, joints[1]), link_direction(base, joints[1] + joints[2]))
    tilt = axes_of((-(joints[1] + joints[2] + joints[3]), 0.0, 0.0))
    axes = composed(axes_of((0.0, 0.0, base)), composed(tilt, axes_of((0.0, 0.0, joints[4]))))
    return minus(plus(SHOULDER, scaled(links, LINK)), scaled(axes[2], HAND_LENGTH)), axes


@inline
def finger_center(tip: Vec3, axes: Axes, finger: int, gap: float) -> Vec3:
    """Of the left finger, 0, or the right one, whose inner face is `gap` metres from the tip."""
    return plus(tip, outwards(axes, ((2 * finger - 1) * (gap + FINGER[0]), 0.0, FINGER[2])))


@kernel
def joints_for(tip: Vec3, yaw: float, opening: float) -> Floats:
    """The joints [JOINTS] that hold the hand upright, with its fingers `opening` metres apart."""
    base, upper, fore = angles_to((tip[0], tip[1], tip[2] + HAND_LENGTH))
    return np.array([base, upper, fore - upper, -fore, yaw - base, opening / 2, opening / 2])


@kernel
def fingers(qpos: Floats, qvel: Floats) -> tuple[Floats, Floats, Floats]:
    """The fingers' centres and velocities [N, 2, 3] and the hand's rotations [N, 3, 3], from joints [N, ...]."""
    positions = np.empty((len(qpos), 2, 3))
    velocities = np.empty((len(qpos), 2, 3))
    rotations = np.empty((len(qpos), 3, 3))
    later = np.empty(JOINTS)
    for row in range(len(qpos)):
        for joint in range(JOINTS):
            later[joint] = qpos[row, joint] + INSTANT * qvel[row, joint]
        tip, axes = _hand(qpos[row])
        later_tip, later_axes = _hand(later)
        for finger in range(2):
            center = finger_center(tip, axes, finger, qpos[row, 5 + finger])
            later_center = finger_center(later_tip, later_axes, finger, later[5 + finger])
            for axis in range(3):
                positions[row, finger, axis] = center[axis]
                velocities[row, finger, axis] = (later_center[axis] - center[axis]) / INSTANT
        for axis in range(3):
            for column in range(3):
                rotations[row, axis, column] = axes[column][axis]
    return positions, velocities, rotations


@kernel
def steer(qpos: Floats, targets: Floats, actions: Floats, controls: Floats) -> None:
    """Write the controls [R, 7] that carry the servos' targets [R, 4] through a frame, under actions [R, 5]."""
    for run in range(len(qpos)):
        tip, _ = _hand(qpos[run])
        now = (tip[0], tip[1], tip[2], qpos[run, 0] + qpos[run, 4])
        for axis in range(4):
            start = min(max(targets[run, axis], now[axis] - LEASH[axis]), now[axis] + LEASH[axis])
            end = min(max(start + STEP[axis] * actions[run, axis], REACH_LOW[axis]), REACH_HIGH[axis])
            controls[run, axis] = (end - targets[run, axis]) / FRAME_DT
        controls[run, 4] = controls[run, 5] = WIDEST / 4 * (1 - actions[run, GRIP])
