"""The oracle, and copies of it that each have one planted flaw.

Each is a function from a `Door` and the flaw's strength to paths [S, K, O, 3]. NaN leaves a body
out, and bodies past the scene's own are copies of the subject.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from wmladder.envs.arrays import Floats
from wmladder.envs.scene import FRAME_DT
from wmladder.ladder.models.door import Door, keep_on_table

Paths = Callable[[Door, float], Floats]


@dataclass(frozen=True)
class Flaw:
    paths: Paths
    strength: float

    @property
    def summary(self) -> str:
        return (self.paths.__doc__ or "").format(self.strength)


FLAWS: dict[str, Flaw] = {}


def flaw(strength: float = 1.0) -> Callable[[Paths], Paths]:
    def register(paths: Paths) -> Paths:
        FLAWS[paths.__name__.replace("_", "-")] = Flaw(paths, strength)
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
    paths = np.concatenate([door.still()[:, :1], door.simulate()], axis=1)
    times = scale * np.arange(1, door.branch.horizon + 1)
    before = np.minimum(times.astype(int), door.branch.horizon - 1)
    blend = (times - before)[:, None, None]
    return np.asarray((1 - blend) * paths[:, before] + blend * paths[:, before + 1])


def _shifted(door: Door, lengths: Floats) -> Floats:
    """Move every body by `lengths` [K] in a direction of its own."""
    angles = np.array([rng.uniform(0, 2 * np.pi, len(door.now)) for rng in door.rngs()])
    directions = np.stack([np.cos(angles), np.sin(angles), np.zeros_like(angles)], axis=-1)
    return keep_on_table(door.scene, door.simulate() + lengths[:, None, None] * directions[:, None])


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


@flaw(0.5)
def doubling(door: Door, share: float) -> Floats:
    """One object has a mirror image for the last {:.0%} of the clip."""
    paths = door.simulate()
    copy = paths[:, :, [door.subject]] * (-1, -1, 1)
    copy[:, : round((1 - share) * door.branch.horizon)] = np.nan
    return np.concatenate([paths, copy], axis=2)
