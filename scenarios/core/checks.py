"""Tests that generators apply to their own cases. A draw that fails one is rejected and counted."""

import numpy as np

from wmladder.envs.core.arrays import Bools, Floats
from wmladder.envs.core.kinds import open_world, renderer_of
from wmladder.envs.render import Footage
from wmladder.envs.tabletop.scene import FRAME_DT
from wmladder.envs.tabletop.world import in_zones
from wmladder.scenarios.core.case import BASE, CHANGED, Branch, Case, Change, require

CHECK_SIZE = 128  # px; fixed, so that a seed gives the same scenes at every size
SAME_PLACE = 0.001  # m
SAME_SPEED = 0.002  # m/s


def film(branch: Branch) -> Footage:
    return renderer_of(branch.scene, CHECK_SIZE).film(branch.poses)


def sight(branch: Branch) -> tuple[Floats, Bools]:
    return renderer_of(branch.scene, CHECK_SIZE).sight(branch.poses)


def keeps_moving(branch: Branch) -> bool:
    """Whether some object other than the pusher travels twice its radius in the last quarter."""
    late = branch.positions[0, -(branch.horizon // 4) - 1 :][:, branch.scene.objects]
    travel = np.linalg.norm(np.diff(late, axis=0), axis=-1).sum(axis=0)
    return bool((travel > [2 * branch.scene.bodies[index].radius for index in branch.scene.objects]).any())


def separation(first: Branch, second: Branch) -> Floats:
    """How far apart two futures put each body, in its own radii: [O], as a root mean square over time."""
    squares = ((first.positions[0] - second.positions[0]) ** 2).sum(axis=-1)
    return np.asarray(np.sqrt(squares.mean(axis=0)) / [body.radius for body in first.scene.bodies])


def require_divergence(base: Branch, changed: Branch) -> None:
    apart = separation(base, changed)
    require(
        all(apart[group].max() >= 1 for group in base.scene.groups.values()),
        "the branches differ by less than a radius",
    )


def same_past_for_other_seeds(branch: Branch) -> bool:
    if not in_zones(branch.scene, branch.past.poses[0, :-1, :, :2]).any():  # then no luck came into it
        return True
    others = open_world(branch.scene, [branch.snapshot.seed + 1, branch.snapshot.seed + 2])
    return bool((others.run(branch.actions[: branch.context - 1]).poses == branch.past.poses[:, 1:]).all())


def intervention(base: Branch, changed: Branch, subject: str, change: Change) -> Case:
    """Check a pair, and make it a case."""
    index = base.scene.index(subject)
    matched = [index] if change.null else slice(None)
    places = (base.past.poses - changed.past.poses)[0, -1, matched, :2]
    speeds = (base.past.velocities - changed.past.velocities)[0, -1, matched, :2]
    # A speed matters by how far it carries a body in a frame.
    near, slow = SAME_PLACE * base.scene.scale, SAME_SPEED * base.scene.scale * FRAME_DT / base.scene.dt
    alike = np.abs(places).max() < near and np.abs(speeds).max() < slow
    require(alike, "the change alters places or speeds before the context ends")
    effect = separation(base, changed)[index]
    if change.null:
        require(effect < 1e-6, "the null change has an effect")
    else:
        require(effect >= 1, "the change has too small an effect")
    return Case({BASE: base, CHANGED: changed}, subject, change)
