"""Between a `Trajectory` and the tabletop's own coordinates: poses (x, y, yaw), and their rates (vx, vy, spin).

A tabletop trajectory's `state` holds each body's spin, in rad/s.
"""

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.core.trajectory import Trajectory
from wmladder.envs.tabletop.scene import TabletopScene


def from_planar(scene: TabletopScene, poses: Floats, rates: Floats | None = None) -> Trajectory:
    """The trajectory of poses and rates [..., O, 3]. Without rates the bodies are at rest."""
    if rates is None:
        rates = np.zeros(poses.shape)
    orientations = np.zeros(poses.shape)
    orientations[..., 2] = poses[..., 2]
    velocities = rates.copy()
    velocities[..., 2] = 0
    positions = scene.lift(poses[..., :2])
    return Trajectory.of(scene.camera, positions, velocities, orientations=orientations, state=rates[..., 2].copy())


def planar_poses(trajectory: Trajectory) -> Floats:
    """Each body's (x, y, yaw), [..., O, 3]."""
    poses = trajectory.positions.copy()
    poses[..., 2] = trajectory.orientations[..., 2]
    return poses


def planar_rates(trajectory: Trajectory) -> Floats:
    """Each body's (vx, vy, spin), [..., O, 3]."""
    rates = trajectory.velocities.copy()
    rates[..., 2] = trajectory.state
    return rates
