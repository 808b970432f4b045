"""The oracle, and copies of it that each have one planted flaw.

Each is a function from a `Door` and the flaw's strength to paths [S, K, O, 3]. NaN leaves a body
out, and bodies past the scene's own are copies of the subject.
"""

import colorsys
import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from wmladder.envs.arrays import Floats
from wmladder.envs.scene import FRAME_DT
from wmladder.ladder.models.door import Door, keep_on_table
from wmladder.scenarios.seeds import derive

Paths = Callable[[Door, float], Floats]


@dataclass(frozen=True)
class Flaw:
    paths: Paths
    strength: float
    tabletop_only: bool

    @property
    def summary(self) -> str:
        return (self.paths.__doc__ or "").format(self.strength)


FLAWS: dict[str, Flaw] = {}


def flaw(strength: float = 1.0, *, tabletop_only: bool = False) -> Callable[[Paths], Paths]:
    def register(paths: Paths) -> Paths:
        FLAWS[paths.__name__.replace("_", "-")] = Flaw(paths, strength, tabletop_only)
        return paths

    return register


@flaw()
def oracle(door: Door, _: float) -> Floats:
    """The simulator's own future, with fresh randomness."""
    return door.simulate()


@flaw()
def persistence(door: Door, _: float) -> Floats:
    """Repeats the last frame."""
    return door.still()


@flaw(0.5)
def memorizer(door: Door, share: float) -> Floats:
    """Exact on training scenes; elsewhere it misses {:.0%} of every movement."""
    paths = door.simulate()
    return paths if door.case.id.split == "train" else paths + share * (door.now - paths)


@flaw(0.7)
def slow_motion(door: Door, scale: float) -> Floats:
    """The right paths at {:g} times the speed."""
    return _retimed(door, scale)


def _retimed(door: Door, scale: float) -> Floats:
    paths = np.concatenate([door.still()[:, :1], door.simulate()], axis=1)
    times = scale * np.arange(1, door.branch.horizon + 1)
    before = np.minimum(times.astype(int), door.branch.horizon - 1)
    blend = (times - before)[:, None, None]
    return np.asarray((1 - blend) * paths[:, before] + blend * paths[:, before + 1])


def _shifted(door: Door, lengths: Floats) -> Floats:
    """Move every body by `lengths` [K] in a direction of its own."""
    angles = np.array([rng.uniform(0, 2 * np.pi, len(door.now)) for rng in door.rngs()])
    directions = np.stack([np.cos(angles), np.sin(angles)], axis=-1)
    return door.moved(door.simulate(), lengths[:, None, None] * directions[:, None])


@flaw(0.015)
def drift(door: Door, speed: float) -> Floats:
    """Strays from the truth by {:g} m a second."""
    return _shifted(door, speed * FRAME_DT * np.arange(1, door.branch.horizon + 1))


@flaw(0.015)
def offset(door: Door, length: float) -> Floats:
    """Always {:g} m from the truth."""
    return _shifted(door, np.full(door.branch.horizon, length))


@flaw(0.0)
def frozen_object(door: Door, share: float) -> Floats:
    """One object never moves."""
    paths, start = door.simulate(), door.now[door.subject]
    paths[:, :, door.subject] = start + share * (paths[:, :, door.subject] - start)
    return paths


@flaw(0.5)
def vanishing(door: Door, share: float) -> Floats:
    """One object is gone for the last {:.0%} of the clip."""
    paths = door.simulate()
    paths[:, round((1 - share) * door.branch.horizon) :, door.subject] = np.nan
    return paths


@flaw(0.5, tabletop_only=True)
def doubling(door: Door, share: float) -> Floats:
    """One object has a mirror image for the last {:.0%} of the clip."""
    paths = door.simulate()
    copy = paths[:, :, [door.subject]] * (-1, -1, 1)
    copy[:, : round((1 - share) * door.branch.horizon)] = np.nan
    return np.concatenate([paths, copy], axis=2)


@flaw()
def forgetful(door: Door, share: float) -> Floats:
    """Forgets a body once it is hidden."""
    paths, forgets = door.simulate(), np.array([rng.random() < share for rng in door.rngs()])
    paths[forgets[:, None, None] & door.out_of_sight()[door.branch.context :]] = np.nan
    return paths


@flaw(tabletop_only=True)
def extrapolating(door: Door, _: float) -> Floats:
    """Once a body is hidden, it keeps the velocity that it went in with."""
    paths, poses, gone = door.simulate(), door.branch.poses, door.out_of_sight()
    for body in np.flatnonzero(gone[-1] & ~gone[1]):
        last = int(gone[:, body].argmax()) - 1
        steps = np.arange(door.branch.context, len(poses))[:, None] - last
        line = poses[last, body] + steps * (poses[last, body] - poses[last - 1, body])
        paths[:, :, body] = np.where(steps > 0, line, paths[:, :, body])
    return keep_on_table(door.scene, paths)


@flaw()
def action_blind(door: Door, _: float) -> Floats:
    """Predicts as if every action were zero."""
    return door.simulate(0 * door.actions)


@flaw(0.3)
def weak_action(door: Door, share: float) -> Floats:
    """Actions have {:g} times their force."""
    return door.simulate(share * door.actions)


@flaw(tabletop_only=True)
def no_contact(door: Door, share: float) -> Floats:
    """Actions move the pusher and nothing else."""
    paths = door.simulate()
    paths[:, :, 1:] += share * (door.simulate(0 * door.actions) - paths)[:, :, 1:]
    return paths


@flaw(tabletop_only=True)
def action_shortcut(door: Door, share: float) -> Floats:
    """Where a mark foretells the training policy's action, it follows the mark and not its input."""
    paths = door.simulate()
    return paths + share * (door.simulate(door.case.first.future_actions) - paths) if door.case.cued else paths


@flaw()
def fixed_physics(door: Door, share: float) -> Floats:
    """Ignores changes of mass, friction and shape."""
    paths, change = door.simulate(), door.case.change
    if change is None or change.null or change.evidence == "action":
        return paths
    return paths + share * (door.case.first.future.poses[:1, : door.branch.horizon] - paths)


@flaw(0.5, tabletop_only=True)
def color_physics(door: Door, share: float) -> Floats:
    """Time runs up to {:.0%} slower, depending on one object's hue."""
    return _retimed(door, 1 - share * colorsys.rgb_to_hsv(*door.scene.bodies[door.subject].color)[0])


@flaw(0.0)
def mean(door: Door, share: float) -> Floats:
    """Every sample is the mean of the possible futures."""
    if not door.scene.random:
        return door.simulate()
    centre = door.branch.future.poses[:, : door.branch.horizon].mean(axis=0)
    return np.asarray(centre + share * (door.simulate() - centre))


@flaw(0.02)
def hot(door: Door, speed: float) -> Floats:
    """Each sample strays at a random velocity of about {:g} m a second, even where the future is certain."""
    velocities = np.array([rng.normal(0, speed, (len(door.now), 3))[:, :2] for rng in door.rngs()])
    times = FRAME_DT * np.arange(1, door.branch.horizon + 1)
    return door.moved(door.simulate(), times[:, None, None] * velocities[:, None])


@flaw()
def blob(door: Door, _: float) -> Floats:
    """One Gaussian with the mean and covariance of the possible futures, even across a fork."""
    if not door.scene.random:
        return door.simulate()
    runs = door.branch.future.poses[:, : door.branch.horizon]
    weights = np.array([rng.normal(0, len(runs) ** -0.5, len(runs)) for rng in door.rngs()])
    return keep_on_table(door.scene, runs.mean(axis=0) + np.tensordot(weights, runs - runs.mean(axis=0), 1))


@flaw(0.4, tabletop_only=True)
def wrong_odds(door: Door, shift: float) -> Floats:
    """Moves {:g} of a fork's probability from its likely side to the other."""
    zones = tuple(
        replace(zone, odds=zone.odds - math.copysign(shift, zone.odds - 0.5)) if zone.swerve and zone.random else zone
        for zone in door.scene.zones
    )
    return door.simulate(scene=replace(door.scene, zones=zones))


@flaw()
def flicker(door: Door, _: float) -> Floats:
    """Each frame is drawn from the right distribution, but a sample jumps between futures."""
    paths, rng = door.simulate(), door.rngs()[0]
    return np.stack([rng.permutation(paths[:, k]) for k in range(paths.shape[1])], axis=1)


@flaw(tabletop_only=True)
def phantom_gap(door: Door, _: float) -> Floats:
    """Sees a way through every straight wall on the table."""
    fixtures = tuple(replace(item, solid=False) if item.shape == "box" else item for item in door.scene.fixtures)
    return door.simulate(scene=replace(door.scene, fixtures=fixtures))


@flaw(0.04)
def noisy(door: Door, spread: float) -> Floats:
    """Every position has unbiased noise of {:g} m, which follows the seed and the actions."""
    paths = door.simulate()
    plans = np.broadcast_to(door.actions, (len(paths), *door.actions.shape[-2:]))
    seeds = (derive(seed, plan.tobytes()) for seed, plan in zip(door.request.seeds(door.case), plans, strict=True))
    noise = np.array([np.random.default_rng(seed).normal(0, spread, (*paths.shape[1:3], 3)) for seed in seeds])
    return door.moved(paths, noise[..., :2])
