"""What only three dimensions can show of a prediction: depth, orientation, and bodies that do what none can.

A body stands for the largest sphere within it or the smallest round it, whichever excuses more. So no orientation is
needed, and the shares of faults are lower bounds.
"""

from typing import cast

import numpy as np

from wmladder.envs.core.arrays import Bools, Floats
from wmladder.envs.workbench.dimensions import GRAVITY, WIDEST
from wmladder.envs.workbench.furniture import rims
from wmladder.envs.workbench.geometry import distance_to, matrix, turn_between
from wmladder.envs.workbench.kind import hand_states
from wmladder.envs.workbench.scene import Solid, WorkbenchScene
from wmladder.scenarios.core.case import Branch

TOLERANCE = 0.01  # m by which a body may be read as clear of another, or as inside it
FALLING = 0.5  # share of gravity, below which a body that nothing touches hangs in the air
UNMOVED = 0.002  # m
CLOSED = 0.75 * WIDEST  # m between the fingers
NEARBY = 0.1  # m from the tip, within which a gripper may be thought to grasp a body
CARRIED = 0.03  # m that it then moves the body


def measure_space(branch: Branch, positions: Floats, orientations: Floats, counted: Bools) -> dict[str, float]:
    """As `Family.measure_space`. A figure for which the scene has no case is left out."""
    scene = cast(WorkbenchScene, branch.scene)
    truth = branch.runs[0]
    found = counted & ~np.isnan(positions[..., 0])
    values = _impossible(scene, positions, branch.dt, found[:, 2:])
    if branch.run_count == 1:  # or the sample may rightly be of another future
        read, true = (
            np.linalg.norm(points - scene.camera.origin(), axis=-1) for points in (positions, truth.positions)
        )
        values["depth_error"] = np.abs(read - true)[found]
        values["orientation_error"] = _angles(scene, orientations, truth.orientations)[found[:, 2:]]
        values["false_grasp"] = _false_grasps(branch, positions)
    known = {name: each[~np.isnan(each)] for name, each in values.items()}
    return {name: float(each.mean()) for name, each in known.items() if len(each)}


def _angles(scene: WorkbenchScene, read: Floats, true: Floats) -> Floats:
    """Degrees between the objects' orientations, [K, objects], with NaN where none shows."""
    angles = np.full(read.shape[:2], np.nan)
    for index in np.flatnonzero(np.isfinite(read[:, 2:, 0]).any(axis=0)) + 2:
        given = np.isfinite(read[:, index, 0])
        angles[given, index] = turn_between(scene.bodies[index], matrix(read[given, index]), matrix(true[given, index]))
    return np.asarray(np.degrees(angles[:, 2:]))


def _core(body: Solid) -> float:
    """The radius of a sphere about a body's position that is solid. A compound may be hollow there."""
    return min(body.size) if len(body.parts) == 1 else -np.inf


def _impossible(scene: WorkbenchScene, positions: Floats, dt: float, found: Bools) -> dict[str, Floats]:
    """1 or 0 for each of the found objects [K, objects] that sinks, and for each that hovers."""
    objects = positions[:, 2:]
    solid = [fixture for fixture in (*rims(scene.look), *scene.fixtures) if fixture.solid]
    to_static = np.min([objects[..., 2], *(distance_to(fixture, objects) for fixture in solid)], axis=0)
    apart = np.linalg.norm(objects[:, :, None] - positions[:, None], axis=-1)  # [K, objects, O]
    apart[:, np.arange(objects.shape[1]), np.arange(2, positions.shape[1])] = np.inf
    cores = np.array([_core(body) for body in scene.bodies])
    reaches = np.array([body.reach for body in scene.bodies])
    sinks: Bools = (to_static < cores[2:] - TOLERANCE) | (apart < cores[2:, None] + cores - TOLERANCE).any(axis=-1)
    # A body that is not found may be the support, so a distance that is NaN excuses.
    clear = (to_static > reaches[2:] + TOLERANCE) & (apart > reaches[2:, None] + reaches + TOLERANCE).all(axis=-1)
    clear &= [not body.hinged for body in scene.bodies[2:]]
    floats = np.diff(objects[..., 2], 2, axis=0) > -FALLING * GRAVITY * dt**2
    hovers = clear[:-2] & clear[1:-1] & clear[2:] & floats
    return {"sinking": sinks[found].astype(float), "hovering": hovers[found[1:-1]].astype(float)}


def _false_grasps(branch: Branch, positions: Floats) -> Floats:
    """1 or 0 for each object that truly stays put though the gripper closes near it and then moves on."""
    truth = branch.runs.positions[0]
    hands = hand_states(np.concatenate([branch.past.positions[-1:], truth]))
    closes = np.flatnonzero((hands[:-1, 4] >= CLOSED) & (hands[1:, 4] < CLOSED))
    outcomes = []
    for frame in closes:
        carry = hands[1 + frame :, :3] - hands[1 + frame, :3]
        later = np.linalg.norm(carry, axis=-1) > CARRIED
        near = np.linalg.norm(truth[frame] - hands[1 + frame, :3], axis=-1) < NEARBY
        still = np.ptp(truth[frame:], axis=0).max(axis=-1) < UNMOVED
        for body in np.flatnonzero(near[2:] & still[2:]) + 2:
            moves = positions[frame:, body] - truth[frame, body]
            read = later & ~np.isnan(moves[:, 0])
            follows = np.linalg.norm(moves - carry, axis=-1) < np.linalg.norm(carry, axis=-1) / 2
            if read.any():
                outcomes.append(float(follows[read].mean() > 0.5))
    return np.array(outcomes)
