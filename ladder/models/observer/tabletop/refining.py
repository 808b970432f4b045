"""Place resting bodies more finely than the readout does.

The errors in a moving body's readings average out. A resting body is misread alike in every frame, so the observer
draws it at many places nearby, and keeps those whose drawing is most like the frame.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import groupby, product

import numpy as np

from wmladder.envs.core.arrays import Floats, Frames
from wmladder.ladder.models.observer.tabletop.sightings import Sightings

Draw = Callable[[Floats], Frames]  # from poses [N, O, 3] to frames like the context's

GRID = np.array(list(product(range(-2, 3), repeat=2)))
STEPS = (0.06, 0.025)  # px between the places that are tried, in one round and in the next
SAME_PLACE = 0.005  # px, within which two readings are one and the same
GOOD_ENOUGH = 0.1  # share of the way from the best drawing's error to the median one's, within which a place counts
REFINED_DOUBT = 0.025  # px


def refined(sightings: Sightings, frames: Frames, draw: Draw, pixel: float) -> Sightings:
    """Refine each run of equal readings, and let it count as the one reading that it is. `pixel` is in metres."""
    poses = sightings.poses.copy()
    doubts = sightings.doubts.copy()
    for body in range(poses.shape[1]):
        for run in _runs_of_equal(poses[:, body, :2], SAME_PLACE * pixel):
            poses[run, body, :2] = _best_place(poses[run[0]], body, frames[run[0]], draw, pixel)
            doubts[run, body, :2] = REFINED_DOUBT * pixel * np.sqrt(len(run))
    return replace(sightings, poses=poses, doubts=doubts)


def _runs_of_equal(places: Floats, tolerance: float) -> Iterator[list[int]]:
    """The frames of each stretch in which places [C, 2] stay the same for two frames or more."""
    stays = np.linalg.norm(np.diff(places, axis=0), axis=-1) < tolerance
    for is_run, group in groupby(range(len(stays)), key=stays.__getitem__):
        frames = list(group)
        if is_run:
            yield [*frames, frames[-1] + 1]


def _best_place(poses: Floats, body: int, frame: Frames, draw: Draw, pixel: float) -> Floats:
    """Where one body of poses [O, 3] best explains a frame, [2]."""
    tried = np.tile(poses, (len(GRID), 1, 1))
    tried[..., 2] = np.nan_to_num(tried[..., 2])
    place = poses[body, :2]
    for step in STEPS:
        tried[:, body, :2] = place + step * pixel * GRID
        drawn = draw(tried)
        varying = (drawn != drawn[0]).any(axis=0)
        errors = ((drawn[:, varying].astype(float) - frame[varying]) ** 2).sum(axis=1)
        good = errors <= errors.min() + GOOD_ENOUGH * (np.median(errors) - errors.min())
        place = tried[good, body, :2].mean(axis=0)
    return np.asarray(place)
