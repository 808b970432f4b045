"""Tests that generators apply to their own cases. A draw that fails one is rejected and counted."""

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.core.kinds import kind_of, open_world, shared_renderer
from wmladder.envs.core.renderer import Footage, Sight
from wmladder.scenarios.core.case import Branch, Case, Change, require
from wmladder.scenarios.core.ids import BASE, CHANGED
from wmladder.scenarios.core.simulate import branch_off

CHECK_SIZE = (128, 128)  # px; fixed, so that a seed gives the same scenes at every size
SAME_PLACE = 0.001  # m
SAME_SPEED = 0.002  # m/s, where a frame lasts...
SAME_SPEED_DT = 0.1  # ...this many seconds
NO_EFFECT = 1e-6  # radii


def film(branch: Branch) -> Footage:
    """Draw a branch's past and first future."""
    return shared_renderer(branch.scene, CHECK_SIZE).film(branch.clip)


def sight_of(branch: Branch) -> Sight:
    """What a branch's past and first future show."""
    return shared_renderer(branch.scene, CHECK_SIZE).sight(branch.clip)


def keeps_moving(branch: Branch) -> bool:
    """Whether some object travels twice its radius in the last quarter."""
    objects = branch.scene.objects
    late = branch.positions[0, -(branch.horizon // 4) - 1 :][:, objects]
    travel = np.linalg.norm(np.diff(late, axis=0), axis=-1).sum(axis=0)
    return bool((travel > 2 * branch.scene.radii[objects]).any())


def separation(first: Branch, second: Branch) -> Floats:
    """How far apart two futures put each body, in its own radii: [O], as a root mean square over time."""
    squares = ((first.positions[0] - second.positions[0]) ** 2).sum(axis=-1)
    return np.asarray(np.sqrt(squares.mean(axis=0)) / first.scene.radii)


def require_divergence(base: Branch, changed: Branch) -> None:
    """Reject a pair unless a body of each group differs by a radius."""
    apart = separation(base, changed)
    for group in base.scene.groups.values():
        require(apart[group].max() >= 1, "the branches differ by less than a radius")


def require_replay(branch: Branch) -> None:
    """Reject a branch whose own actions, from its snapshot, give another future."""
    again = branch_off(branch, branch.future_actions)
    require(again.future.same_as(branch.future), "equal actions do not replay")


def require_one_past(branch: Branch) -> None:
    """Reject a branch whose context would differ under other seeds."""
    if not kind_of(branch.scene).seed_matters(branch.scene, branch.past):
        return
    seed = branch.snapshot.seed
    others = open_world(branch.scene, [seed + 1, seed + 2]).run(branch.past_actions)
    for run in range(len(others)):
        require(others[run].same_as(branch.past[1:]), "the context depends on the seed")


def changed_pair(base: Branch, changed: Branch, subject: str, change: Change) -> Case:
    """Make a case for rung 5, if both histories end alike and the change has the effect that it claims."""
    scene = base.scene
    index = scene.index(subject)
    matched = [index] if change.null else slice(None)
    places = (base.past.positions[-1] - changed.past.positions[-1])[matched, : scene.axes]
    speeds = (base.past.velocities[-1] - changed.past.velocities[-1])[matched, : scene.axes]
    near = SAME_PLACE * scene.scale
    slow = SAME_SPEED * scene.scale * SAME_SPEED_DT / scene.dt  # a speed matters by how far it carries in a frame
    alike = np.abs(places).max() < near and np.abs(speeds).max() < slow
    require(alike, "the change alters places or speeds before the context ends")
    effect = separation(base, changed)[index]
    if change.null:
        require(effect < NO_EFFECT, "the null change has an effect")
    else:
        require(effect >= 1, "the change has too small an effect")
    return Case({BASE: base, CHANGED: changed}, subject, change)
