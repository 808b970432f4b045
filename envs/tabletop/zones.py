"""The random forces of a scene's zones. Each follows from a run's seed and the frame alone."""

from functools import lru_cache

import numpy as np

from wmladder.envs.core.arrays import Bools, Floats
from wmladder.envs.tabletop.scene import TabletopScene

NOISE_BLOCK = 64  # frames of gusts drawn at a time


def in_zones(scene: TabletopScene, places: Floats) -> Bools:
    """Whom each zone acts on, [zones, ..., O], for places [..., O, 2]. The pusher answers to its action alone."""
    within = np.zeros((len(scene.zones), *places.shape[:-1]), bool)
    for index, zone in enumerate(scene.zones):
        cos = np.cos(zone.yaw)
        sin = np.sin(zone.yaw)
        local = (places - zone.center) @ np.array([[cos, -sin], [sin, cos]])
        within[index] = (np.abs(local) <= zone.size).all(axis=-1)
    within[..., 0] = False
    return within


def zone_forces(scene: TabletopScene, seeds: tuple[int, ...], frame: int, places: Floats) -> Floats:
    """The forces during a frame, [R, O, 2] in newtons, on bodies that start it at places [R, O, 2]."""
    within = in_zones(scene, places)
    if not np.count_nonzero(within):
        return np.zeros_like(places)
    block = _normals(seeds, 1 + frame // NOISE_BLOCK, len(scene.zones), len(scene.bodies))
    gusts = block[:, frame % NOISE_BLOCK]
    positive = swerve_signs(scene, seeds)[..., None]
    acceleration = np.zeros_like(places)
    for index, zone in enumerate(scene.zones):
        sideways = (-np.sin(zone.yaw), np.cos(zone.yaw))
        swerve = np.where(positive[:, index], zone.swerve, -zone.swerve) * sideways
        acceleration += within[index, ..., None] * (zone.gust * gusts[:, index] + swerve)
    masses = [[body.mass] for body in scene.bodies]
    return np.asarray(acceleration * masses)


def swerve_signs(scene: TabletopScene, seeds: tuple[int, ...]) -> Bools:
    """Whether each zone's swerve is positive for each body, [R, zones, O]."""
    from scipy.special import ndtr  # loading a dataset should not wait for SciPy

    draws = _normals(seeds, 0, len(scene.zones), len(scene.bodies))[:, 0, :, :, 0]
    odds = np.array([zone.odds for zone in scene.zones])
    return np.asarray(ndtr(draws) < odds[:, None])


@lru_cache(maxsize=4)
def _normals(seeds: tuple[int, ...], block: int, zones: int, bodies: int) -> Floats:
    """Standard normals [R, frames, zones, O, 2]. Block 0 holds the draws that last a whole run."""
    frames = NOISE_BLOCK if block else 1
    shape = (frames, zones, bodies, 2)
    return np.stack([np.random.default_rng((seed, block)).standard_normal(shape) for seed in seeds])
