"""Whether a history reveals a friction, a mass or a bounce, judged from just the frames that a model gets."""

import math
from typing import cast

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.workbench.dimensions import GRAVITY
from wmladder.envs.workbench.scene import WorkbenchScene
from wmladder.envs.workbench.shapes import SHAPES
from wmladder.scenarios.core.case import Branch, Case
from wmladder.scenarios.core.family import READ_NOISE, ModelView
from wmladder.scenarios.core.ids import BASE, CHANGED

SLIDE, COLLISION, REBOUND = "slide", "collision", "rebound"  # what reveals each change
MOVING = 6  # times the noise of one reading, that a body goes in a frame if it clearly moves
PUCK = SHAPES["puck"]
DEAD_BOUNCE = 0.135  # the restitution of a contact that is critically damped


def reveals(case: Case, view: ModelView) -> bool:
    """Whether each branch's estimate falls on its own side of the value between the two."""
    assert case.change is not None
    before, after = case.change.values
    middle = math.sqrt(before * after)
    for name, true in ((BASE, before), (CHANGED, after)):
        branch = case.branches[name]
        velocities = _velocities(branch, view.read_positions(name)[-view.context :])
        slowest = MOVING * READ_NOISE * view.pixel / branch.dt
        found = ESTIMATORS[case.change.evidence](branch, velocities, slowest)
        if not (found - middle) * (true - middle) > 0:  # also for NaN
            return False
    return True


def _velocities(branch: Branch, positions: Floats) -> Floats:
    """In metres a second between frames, [C - 1, O, 2], if every body slides on the bench."""
    scene = cast(WorkbenchScene, branch.scene)
    heights = np.array([body.size[2] for body in scene.bodies])
    places = scene.camera.unproject(scene.camera.project(positions, (1, 1)), heights)
    return np.asarray(np.diff(places[..., :2], axis=0) / branch.dt)


def _speeds(branch: Branch, velocities: Floats, name: str) -> Floats:
    return np.asarray(np.linalg.norm(velocities[:, branch.scene.index(name)], axis=-1))


def _friction(branch: Branch, velocities: Floats, slowest: float) -> float:
    """From how much the puck slows between frames in which it slides throughout."""
    speeds = _speeds(branch, velocities, "puck")
    sliding = speeds[2:] > slowest  # so it did in the two frames before
    if not sliding.any():
        return math.nan
    return float(np.median(-np.diff(speeds)[:-1][sliding]) / (GRAVITY * branch.dt))


def _mass(branch: Branch, velocities: Floats, slowest: float) -> float:
    """In kg, from the puck's speed as it arrives and the tin's as it leaves."""
    puck = _speeds(branch, velocities, "puck")
    tin = _speeds(branch, velocities, "tin")
    moving = np.flatnonzero(tin > slowest)
    if not len(moving) or moving[0] == 0 or not puck[moving[0] - 1] > slowest:
        return math.nan
    slowing = PUCK.friction * GRAVITY
    arriving = puck[moving[0] - 1] - slowing * branch.dt
    leaving = math.sqrt(2 * slowing * np.nansum(tin[moving[0] : moving[-1] + 2]) * branch.dt)
    return float(PUCK.mass * ((1 + DEAD_BOUNCE) * arriving / leaving - 1))


def _bounce(branch: Branch, velocities: Floats, slowest: float) -> float:
    """The puck's highest speed after it turns back, over its speed before. Each is about a frame from the impact."""
    steps = velocities[:, branch.scene.index("puck")]
    known = np.flatnonzero(np.linalg.norm(steps, axis=-1) > slowest)
    if not len(known):
        return math.nan
    along = steps[known] @ steps[known[0]] / np.linalg.norm(steps[known[0]])
    forwards = along[along > 0]
    if len(forwards) < 2 or len(forwards) == len(along):
        return math.nan
    slowing = PUCK.friction * GRAVITY * branch.dt
    return float((slowing - along.min()) / (forwards[-2:].max() - slowing))


ESTIMATORS = {SLIDE: _friction, COLLISION: _mass, REBOUND: _bounce}  # by a change's evidence
