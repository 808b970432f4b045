"""The random jolts of a scene's patches. Each follows from a run's seed and the frame alone."""

import math
from functools import lru_cache

import numpy as np

from wmladder.envs.core.arrays import Bools, Floats
from wmladder.envs.workbench.scene import WorkbenchScene

NOISE_BLOCK = 64  # frames of jolts drawn at a time
ON_SURFACE = 0.005  # m beyond its reach, within which a body's centre is on a patch


def on_patches(scene: WorkbenchScene, positions: Floats) -> Bools:
    """Whom each patch jolts, [patches, ..., objects], for the objects' positions [..., objects, 3]."""
    reaches = _reaches(scene)
    within = np.zeros((len(scene.patches), *positions.shape[:-1]), bool)
    for index, patch in enumerate(scene.patches):
        offsets = positions - patch.center
        cos = math.cos(patch.yaw)
        sin = math.sin(patch.yaw)
        above = (np.abs(offsets[..., :2] @ [[cos, -sin], [sin, cos]]) <= patch.size).all(axis=-1)
        within[index] = above & (offsets[..., 2] > 0) & (offsets[..., 2] < reaches + ON_SURFACE) & (patch.jolt > 0)
    return within


def jolts(scene: WorkbenchScene, seeds: tuple[int, ...], frame: int, positions: Floats) -> Floats:
    """The forces during a frame, [R, objects, 3] in newtons, on objects that start it at positions [R, objects, 3]."""
    within = on_patches(scene, positions)
    forces = np.zeros(positions.shape)
    if not within.any():
        return forces
    normals = _normals(seeds, frame // NOISE_BLOCK, positions.shape[1])[:, frame % NOISE_BLOCK]
    masses = [body.mass for body in scene.bodies[2:]]
    for patch, jolted in zip(scene.patches, within, strict=True):
        sideways = (-math.sin(patch.yaw), math.cos(patch.yaw), 0.0)
        forces += (patch.jolt * jolted * normals * masses)[..., None] * sideways
    return forces


@lru_cache(maxsize=4)
def _reaches(scene: WorkbenchScene) -> Floats:
    return np.array([body.reach for body in scene.bodies[2:]])


@lru_cache(maxsize=4)
def _normals(seeds: tuple[int, ...], block: int, objects: int) -> Floats:
    """Standard normals [R, NOISE_BLOCK, objects]."""
    return np.stack([np.random.default_rng((seed, block)).standard_normal((NOISE_BLOCK, objects)) for seed in seeds])
