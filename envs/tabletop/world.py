"""Step a scene in MuJoCo, with exact snapshots."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import mujoco
import numpy as np
from mujoco.batch import Batch
from numpy.typing import ArrayLike
from scipy.special import ndtr

from wmladder.envs.core.arrays import Array, Bools, Floats
from wmladder.envs.core.errors import InputError, SimulationError
from wmladder.envs.tabletop.physics import compile_scene, joint_ids, state_views
from wmladder.envs.tabletop.scene import FRAME_DT, Scene

NOISE_BLOCK = 64  # frames of gusts drawn at a time


@dataclass(frozen=True)
class Snapshot:
    """All that decides one run's future, given its actions.

    Replay is bit for bit within one MuJoCo version and platform.
    """

    state: Floats  # mjSTATE_INTEGRATION, which includes the solver's warm start
    frame: int
    seed: int  # with `frame`, the whole random state


@dataclass(frozen=True)
class Motion:
    """Where the bodies are over time, for each of R runs."""

    poses: Floats  # [R, T, O, (x, y, yaw)]
    velocities: Floats  # [R, T, O, (vx, vy, spin)]


class World:
    """One run of a scene for each seed, stepped together a frame at a time."""

    def __init__(self, scene: Scene, seeds: Sequence[int] = (0,)) -> None:
        self.scene = scene
        self.seeds = tuple(int(seed) for seed in seeds)
        self.frame, self._bounds = 0, scene.action_bounds
        model = compile_scene(scene)
        self._substeps = round(FRAME_DT / model.opt.timestep)
        self._batch = Batch(model, len(self.seeds), nthread=1)
        self._qpos, self._qvel, self._ctrl, self._force = state_views(
            self._batch, "QPOS", "QVEL", "CTRL", "QFRC_APPLIED"
        )
        self._joints = joint_ids(model, scene)
        self._has_joint = self._joints >= 0
        self.place(
            np.array([(*body.position, body.yaw) for body in scene.bodies]),
            np.array([(*body.velocity, body.spin) for body in scene.bodies]),
        )

    @property
    def poses(self) -> Floats:
        """[R, O, (x, y, yaw)]"""
        return np.asarray(self._qpos[:, self._joints] * self._has_joint)

    @property
    def velocities(self) -> Floats:
        """[R, O, (vx, vy, spin)]"""
        return np.asarray(self._qvel[:, self._joints] * self._has_joint)

    def place(self, poses: Floats, velocities: Floats) -> None:
        """Move the bodies to `poses` with `velocities`, each [O, 3] or [R, O, 3]."""
        joints = self._joints[self._has_joint]
        self._qpos[:, joints] = poses[..., self._has_joint]
        self._qvel[:, joints] = velocities[..., self._has_joint]

    def step(self, action: ArrayLike) -> None:
        """Hold `action`, [2] or [R, 2] in [-1, 1], for one frame."""
        self._advance(checked_actions(action, self._bounds, len(self.seeds), frames=False))
        self._require_no_warning()

    def run(self, actions: ArrayLike) -> Motion:
        """Apply `actions`, [K, 2] or [R, K, 2], and return the K frames that follow."""
        plan = checked_actions(actions, self._bounds, len(self.seeds), frames=True)
        qpos = np.empty((len(self.seeds), plan.shape[-2], self._qpos.shape[1]))
        qvel = np.empty_like(qpos)
        for k in range(plan.shape[-2]):
            self._advance(plan[..., k, :])
            qpos[:, k], qvel[:, k] = self._qpos, self._qvel
        self._require_no_warning()
        return Motion(*(np.ascontiguousarray(x[..., self._joints] * self._has_joint) for x in (qpos, qvel)))

    def snapshot(self, run: int = 0) -> Snapshot:
        return Snapshot(self._batch.state[run].copy(), self.frame, self.seeds[run])

    def restore(self, snapshot: Snapshot, *, keep_seeds: bool = False) -> None:
        """Put every run into the snapshot's state. With `keep_seeds` they go on with their own luck."""
        self._batch.state[:] = snapshot.state
        self._batch.warning[:] = 0
        self.frame = snapshot.frame
        if not keep_seeds:
            self.seeds = (snapshot.seed,) * len(self.seeds)

    def _advance(self, action: Floats) -> None:
        self._ctrl[:] = action
        if self.scene.zones:
            self._force[:, self._joints[:, :2]] = self._zone_forces()
        self._batch.step(nstep=self._substeps)
        self.frame += 1

    def _require_no_warning(self) -> None:
        if np.count_nonzero(self._batch.warning):
            kinds = sorted({mujoco.mjtWarning(int(k)).name for k in np.nonzero(self._batch.warning)[1]})
            raise SimulationError(
                f"MuJoCo warned by frame {self.frame} ({', '.join(kinds)}). "
                "Look for overlapping bodies, or extreme masses or speeds."
            )

    def _zone_forces(self) -> Floats:
        """[R, O, 2] in newtons, from where the bodies are as the frame starts."""
        where = self._qpos[:, self._joints[:, :2]]
        within, shape = in_zones(self.scene, where), (len(self.scene.zones), len(self.scene.bodies))
        if not np.count_nonzero(within):
            return np.zeros_like(where)
        gusts = _noise(self.seeds, 1 + self.frame // NOISE_BLOCK, shape)[:, self.frame % NOISE_BLOCK]
        coins = _coins(self.scene, self.seeds)[..., None]
        acceleration = np.zeros_like(where)
        for z, zone in enumerate(self.scene.zones):
            cos, sin = np.cos(zone.yaw), np.sin(zone.yaw)
            swerve = np.where(coins[:, z], zone.swerve, -zone.swerve) * (-sin, cos)
            acceleration += within[z, ..., None] * (zone.gust * gusts[:, z] + swerve)
        return np.asarray(acceleration * [[body.mass] for body in self.scene.bodies])


def checked_actions(actions: ArrayLike, bounds: tuple[Floats, Floats], runs: int, *, frames: bool) -> Floats:
    """Models get float32 actions, so the simulator must act on exactly those."""
    plan, (low, high) = np.asarray(actions, dtype=np.float32), bounds
    if plan.ndim < 1 + frames or plan.shape[-1] != len(low) or plan.shape[: -2 if frames else -1] not in ((), (runs,)):
        axes = f"K, {len(low)}" if frames else f"{len(low)}"
        raise InputError(f"Actions must be [{axes}] or [{runs}, {axes}]; got {plan.shape}.")
    if not ((low <= plan) & (plan <= high)).all():  # also false for NaN, which MuJoCo would turn into no force
        spans = ", ".join(dict.fromkeys(f"[{a:g}, {b:g}]" for a, b in zip(low, high, strict=True)))
        raise InputError(f"Actions must be finite and within {spans}. Clip them first.")
    return plan


def in_zones(scene: Scene, places: Floats) -> Bools:
    """[zones, ..., O] from [..., O, 2]: whom each zone acts on. The pusher answers to its action alone."""
    within = np.zeros((len(scene.zones), *places.shape[:-1]), bool)
    for z, zone in enumerate(scene.zones):
        cos, sin = np.cos(zone.yaw), np.sin(zone.yaw)
        within[z] = (np.abs((places - zone.center) @ np.array([[cos, -sin], [sin, cos]])) <= zone.size).all(axis=-1)
    within[..., 0] = False
    return within


def _coins(scene: Scene, seeds: tuple[int, ...]) -> Bools:
    """[R, zones, O]: whether each swerve is positive."""
    chances = ndtr(_noise(seeds, 0, (len(scene.zones), len(scene.bodies)))[:, 0, :, :, 0])
    return np.asarray(chances < np.array([zone.odds for zone in scene.zones])[:, None])


def deduplicate_seeds(scene: Scene, seeds: Sequence[int]) -> tuple[list[int], Array]:
    """Seeds that give every future that `seeds` give, and which one stands for each. Without gusts they are few."""
    if len(seeds) == 1 or not scene.zones or any(zone.gust for zone in scene.zones):
        return list(seeds), np.arange(len(seeds))
    patterns = _coins(scene, tuple(seeds))[:, :, 1:].reshape(len(seeds), -1)
    _, first, which = np.unique(patterns, axis=0, return_index=True, return_inverse=True)
    return [seeds[index] for index in first], which


@lru_cache(maxsize=4)
def _noise(seeds: tuple[int, ...], block: int, shape: tuple[int, int]) -> Floats:
    """Standard normals [R, frames, zones, O, 2]. Block 0 holds the draws that last a whole run."""
    size = (NOISE_BLOCK if block else 1, *shape, 2)
    return np.stack([np.random.default_rng((seed, block)).standard_normal(size) for seed in seeds])
