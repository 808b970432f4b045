"""All that the observer knows: a scene without its state, and where the query shows each body."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from wmladder.envs.core.arrays import Bools, Floats
from wmladder.envs.tabletop.scene import TabletopScene
from wmladder.ladder.core.reading import Reading
from wmladder.ladder.core.thresholds import THRESHOLDS
from wmladder.scenarios.tabletop.builder import FRICTION, MASS

LEAST_DOUBT = 1e-4  # m, in a position that is given as a number
CAUTION = 1.3  # times the readout's stated error, which is too small for frames of 64 px
COVERED_DOUBT = 4.0  # times the usual doubt, for a body that is partly covered
YAW_ARM = 0.02  # m; a doubt of position over this is the doubt of yaw
LEAST_YAW_DOUBT = 0.02  # rad
STILL = 5.0  # standard deviations, within which all sightings of a resting body lie


def static_scene(scene: TabletopScene) -> TabletopScene:
    """The scene with only the looks of its bodies. They rest at the origin, with their shapes' usual physics."""
    bodies = []
    for body in scene.bodies:
        resting = replace(body, position=(0.0, 0.0), yaw=0.0, velocity=(0.0, 0.0), spin=0.0)
        bodies.append(replace(resting, mass=MASS[body.shape], friction=FRICTION.get(body.shape, 0.0)))
    return replace(scene, bodies=tuple(bodies))


def turn_between(yaws: Floats, others: Floats) -> Floats:
    """The least turn from `others` to `yaws`, for bodies that look the same after half a turn."""
    return np.asarray((yaws - others + np.pi / 2) % np.pi - np.pi / 2)


@dataclass(frozen=True)
class Sightings:
    """The bodies' poses (x, y, yaw) in the context, as they were read."""

    poses: Floats  # [C, O, 3]; NaN where a pose does not show, and for a round body's yaw
    doubts: Floats  # [C, O, 3]; standard deviations

    @classmethod
    def of(cls, scene: TabletopScene, reading: Reading) -> Self:
        poses = reading.positions.copy()
        oblong = [body.oblong for body in scene.bodies]
        poses[..., 2] = np.where(oblong, reading.orientations[..., 2], np.nan)
        poses[reading.visible < THRESHOLDS.min_visible] = np.nan
        doubts = np.fmax(CAUTION * reading.uncertainty, LEAST_DOUBT)
        doubts = np.where(reading.visible < THRESHOLDS.fit_visible, COVERED_DOUBT * doubts, doubts)
        yaw_doubts = np.maximum(doubts / YAW_ARM, LEAST_YAW_DOUBT)
        return cls(poses, np.stack([doubts, doubts, yaw_doubts], axis=-1))

    @property
    def seen(self) -> Bools:
        """Whether each body shows in any frame, [O]."""
        return np.asarray(np.isfinite(self.poses[..., 0]).any(axis=0))

    def resting_poses(self) -> tuple[Floats, Floats, Bools]:
        """Each body's mean pose and its doubt, [O, 3], and whether all of its sightings agree with that, [O]."""
        shown = np.isfinite(self.poses)
        poses = np.nan_to_num(self.poses)
        first = np.take_along_axis(poses, shown.argmax(axis=0)[None], axis=0)[0]
        offsets = poses - first
        offsets[..., 2] = turn_between(poses[..., 2], first[:, 2])
        weights = shown / self.doubts**2
        totals = np.where(shown.any(axis=0), weights.sum(axis=0), np.inf)
        mean = (weights * offsets).sum(axis=0) / totals
        agree = (weights * (offsets - mean) ** 2 < STILL**2).all(axis=(0, 2))
        return first + mean, totals**-0.5, agree
