"""Tests that generators apply to their own cases. A draw that fails one is rejected and counted."""

import numpy as np

from wmladder.envs.arrays import Floats
from wmladder.envs.render import Footage
from wmladder.envs.render.raycast import ray_caster
from wmladder.envs.world import World
from wmladder.scenarios.case import BASE, CHANGED, Branch, Case, Change, require

CHECK_SIZE = (128, 128)  # fixed, so that a seed gives the same scenes at every size
SAME_PLACE = 0.001  # m
SAME_SPEED = 0.002  # m/s


def film(branch: Branch) -> Footage:
    return ray_caster(branch.scene, CHECK_SIZE).film(branch.poses)


def keeps_moving(branch: Branch) -> bool:
    """Whether some object other than the pusher travels twice its radius in the last quarter."""
    late = branch.positions[0, -(branch.horizon // 4) - 1 :, 1:]
    travel = np.linalg.norm(np.diff(late, axis=0), axis=-1).sum(axis=0)
    return bool((travel > [2 * body.radius for body in branch.scene.bodies[1:]]).any())


def separation(first: Branch, second: Branch) -> Floats:
    """How far apart two futures put each body, in its own radii: [O], as a root mean square over time."""
    squares = ((first.positions[0] - second.positions[0]) ** 2).sum(axis=-1)
    return np.asarray(np.sqrt(squares.mean(axis=0)) / [body.radius for body in first.scene.bodies])


def same_past_for_other_seeds(branch: Branch) -> bool:
    others = World(branch.scene, [branch.snapshot.seed + 1, branch.snapshot.seed + 2])
    return bool((others.run(branch.actions[: branch.context - 1]).poses == branch.past.poses[:, 1:]).all())


def intervention(base: Branch, changed: Branch, subject: str, change: Change) -> Case:
    """Check a pair, and make it a case."""
    index = base.scene.index(subject)
    matched = [index] if change.null else slice(None)
    places = (base.past.poses - changed.past.poses)[0, -1, matched, :2]
    speeds = (base.past.velocities - changed.past.velocities)[0, -1, matched, :2]
    require(np.abs(places).max() < SAME_PLACE and np.abs(speeds).max() < SAME_SPEED, "the histories end differently")
    effect = separation(base, changed)[index]
    if change.null:
        require(effect < 1e-6, "the null change has an effect")
    else:
        require(effect >= 1, "the change has too small an effect")
    return Case({BASE: base, CHANGED: changed}, subject, change)
