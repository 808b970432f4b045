"""The oracle, and copies of it that each have one planted flaw.

Each is a function from a `SimulatorAccess` and the flaw's strength to paths [S, K, O, 3]. NaN leaves a body
out, and bodies past the scene's own are copies of the subject.
"""

import colorsys
import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.tabletop.scene import FRAME_DT
from wmladder.ladder.models.access import SimulatorAccess, keep_on_table
from wmladder.scenarios.core.seeds import derive

Paths = Callable[[SimulatorAccess, float], Floats]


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
def oracle(access: SimulatorAccess, _: float) -> Floats:
    """The simulator's own future, with fresh randomness."""
    return access.simulate()


@flaw()
def persistence(access: SimulatorAccess, _: float) -> Floats:
    """Repeats the last frame."""
    return access.still()


@flaw(0.5)
def memorizer(access: SimulatorAccess, share: float) -> Floats:
    """Exact on training scenes; elsewhere it misses {:.0%} of every movement."""
    paths = access.simulate()
    return paths if access.case.id.split == "train" else paths + share * (access.now - paths)


@flaw(0.7)
def slow_motion(access: SimulatorAccess, scale: float) -> Floats:
    """The right paths at {:g} times the speed."""
    return _retimed(access, scale)


def _retimed(access: SimulatorAccess, scale: float) -> Floats:
    paths = np.concatenate([access.still()[:, :1], access.simulate()], axis=1)
    times = scale * np.arange(1, access.branch.horizon + 1)
    before = np.minimum(times.astype(int), access.branch.horizon - 1)
    blend = (times - before)[:, None, None]
    return np.asarray((1 - blend) * paths[:, before] + blend * paths[:, before + 1])


def _shifted(access: SimulatorAccess, lengths: Floats) -> Floats:
    """Move every body by `lengths` [K] in a direction of its own."""
    angles = np.array([rng.uniform(0, 2 * np.pi, len(access.now)) for rng in access.rngs()])
    directions = np.stack([np.cos(angles), np.sin(angles)], axis=-1)
    return access.moved(access.simulate(), lengths[:, None, None] * directions[:, None])


@flaw(0.015)
def drift(access: SimulatorAccess, speed: float) -> Floats:
    """Strays from the truth by {:g} m a second."""
    return _shifted(access, speed * FRAME_DT * np.arange(1, access.branch.horizon + 1))


@flaw(0.015)
def offset(access: SimulatorAccess, length: float) -> Floats:
    """Always {:g} m from the truth."""
    return _shifted(access, np.full(access.branch.horizon, length))


@flaw(0.0)
def frozen_object(access: SimulatorAccess, share: float) -> Floats:
    """One object never moves."""
    paths, start = access.simulate(), access.now[access.subject]
    paths[:, :, access.subject] = start + share * (paths[:, :, access.subject] - start)
    return paths


@flaw(0.5)
def vanishing(access: SimulatorAccess, share: float) -> Floats:
    """One object is gone for the last {:.0%} of the clip."""
    paths = access.simulate()
    paths[:, round((1 - share) * access.branch.horizon) :, access.subject] = np.nan
    return paths


@flaw(0.5, tabletop_only=True)
def doubling(access: SimulatorAccess, share: float) -> Floats:
    """One object has a mirror image for the last {:.0%} of the clip."""
    paths = access.simulate()
    copy = paths[:, :, [access.subject]] * (-1, -1, 1)
    copy[:, : round((1 - share) * access.branch.horizon)] = np.nan
    return np.concatenate([paths, copy], axis=2)


@flaw()
def forgetful(access: SimulatorAccess, share: float) -> Floats:
    """Forgets a body once it is hidden."""
    paths, forgets = access.simulate(), np.array([rng.random() < share for rng in access.rngs()])
    paths[forgets[:, None, None] & access.out_of_sight()[access.branch.context :]] = np.nan
    return paths


@flaw(tabletop_only=True)
def extrapolating(access: SimulatorAccess, _: float) -> Floats:
    """Once a body is hidden, it keeps the velocity that it went in with."""
    paths, poses, gone = access.simulate(), access.branch.poses, access.out_of_sight()
    for body in np.flatnonzero(gone[-1] & ~gone[1]):
        last = int(gone[:, body].argmax()) - 1
        steps = np.arange(access.branch.context, len(poses))[:, None] - last
        line = poses[last, body] + steps * (poses[last, body] - poses[last - 1, body])
        paths[:, :, body] = np.where(steps > 0, line, paths[:, :, body])
    return keep_on_table(access.scene, paths)


@flaw()
def action_blind(access: SimulatorAccess, _: float) -> Floats:
    """Predicts as if every action were zero."""
    return access.simulate(0 * access.actions)


@flaw(0.3)
def weak_action(access: SimulatorAccess, share: float) -> Floats:
    """Actions have {:g} times their force."""
    return access.simulate(share * access.actions)


@flaw(tabletop_only=True)
def no_contact(access: SimulatorAccess, share: float) -> Floats:
    """Actions move the pusher and nothing else."""
    paths = access.simulate()
    paths[:, :, 1:] += share * (access.simulate(0 * access.actions) - paths)[:, :, 1:]
    return paths


@flaw(tabletop_only=True)
def action_shortcut(access: SimulatorAccess, share: float) -> Floats:
    """Where a mark foretells the training policy's action, it follows the mark and not its input."""
    paths = access.simulate()
    return paths + share * (access.simulate(access.case.first.future_actions) - paths) if access.case.cued else paths


@flaw()
def fixed_physics(access: SimulatorAccess, share: float) -> Floats:
    """Ignores changes of mass, friction and shape."""
    paths, change = access.simulate(), access.case.change
    if change is None or change.null or change.evidence == "action":
        return paths
    return paths + share * (access.case.first.future.poses[:1, : access.branch.horizon] - paths)


@flaw(0.5, tabletop_only=True)
def color_physics(access: SimulatorAccess, share: float) -> Floats:
    """Time runs up to {:.0%} slower, depending on one object's hue."""
    return _retimed(access, 1 - share * colorsys.rgb_to_hsv(*access.scene.bodies[access.subject].color)[0])


@flaw(0.0)
def mean(access: SimulatorAccess, share: float) -> Floats:
    """Every sample is the mean of the possible futures."""
    if not access.scene.random:
        return access.simulate()
    centre = access.branch.future.poses[:, : access.branch.horizon].mean(axis=0)
    return np.asarray(centre + share * (access.simulate() - centre))


@flaw(0.02)
def hot(access: SimulatorAccess, speed: float) -> Floats:
    """Each sample strays at a random velocity of about {:g} m a second, even where the future is certain."""
    velocities = np.array([rng.normal(0, speed, (len(access.now), 3))[:, :2] for rng in access.rngs()])
    times = FRAME_DT * np.arange(1, access.branch.horizon + 1)
    return access.moved(access.simulate(), times[:, None, None] * velocities[:, None])


@flaw()
def blob(access: SimulatorAccess, _: float) -> Floats:
    """One Gaussian with the mean and covariance of the possible futures, even across a fork."""
    if not access.scene.random:
        return access.simulate()
    runs = access.branch.future.poses[:, : access.branch.horizon]
    weights = np.array([rng.normal(0, len(runs) ** -0.5, len(runs)) for rng in access.rngs()])
    return keep_on_table(access.scene, runs.mean(axis=0) + np.tensordot(weights, runs - runs.mean(axis=0), 1))


@flaw(0.4, tabletop_only=True)
def wrong_odds(access: SimulatorAccess, shift: float) -> Floats:
    """Moves {:g} of a fork's probability from its likely side to the other."""
    zones = tuple(
        replace(zone, odds=zone.odds - math.copysign(shift, zone.odds - 0.5)) if zone.swerve and zone.random else zone
        for zone in access.scene.zones
    )
    return access.simulate(scene=replace(access.scene, zones=zones))


@flaw()
def flicker(access: SimulatorAccess, _: float) -> Floats:
    """Each frame is drawn from the right distribution, but a sample jumps between futures."""
    paths, rng = access.simulate(), access.rngs()[0]
    return np.stack([rng.permutation(paths[:, k]) for k in range(paths.shape[1])], axis=1)


@flaw(tabletop_only=True)
def phantom_gap(access: SimulatorAccess, _: float) -> Floats:
    """Sees a way through every straight wall on the table."""
    fixtures = tuple(replace(item, solid=False) if item.shape == "box" else item for item in access.scene.fixtures)
    return access.simulate(scene=replace(access.scene, fixtures=fixtures))


@flaw(0.04)
def noisy(access: SimulatorAccess, spread: float) -> Floats:
    """Every position has unbiased noise of {:g} m, which follows the seed and the actions."""
    paths = access.simulate()
    plans = np.broadcast_to(access.actions, (len(paths), *access.actions.shape[-2:]))
    seeds = (derive(seed, plan.tobytes()) for seed, plan in zip(access.request.seeds(access.case), plans, strict=True))
    noise = np.array([np.random.default_rng(seed).normal(0, spread, (*paths.shape[1:3], 3)) for seed in seeds])
    return access.moved(paths, noise[..., :2])
