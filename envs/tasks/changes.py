"""Interventions on a compiled model. A task's own code holds on to its model, so that is edited in place."""

from collections.abc import Callable
from typing import Any

import mujoco
import numpy as np

from wmladder.envs.tasks.parts import Part

HEAVIER = 2.0  # times every mass
LARGER = 1.5  # times the last part's lengths, at the same mass
FRICTION_FRAMES = 10  # in which the added friction alone would slow a joint to 1/e of its speed
STABLE_SHARE = 0.25  # of a joint's speed, the most that it may take in one physics step

_FIELDS = ("body_", "geom_", "site_", "jnt_", "dof_", "bvh_", "actuator_", "tendon_", "eq_")
_VIEW = ("cam_", "light_")
_STATISTICS = ("extent", "center", "meansize")


def _mass(model: Any, _part: Part, _dt: float) -> None:
    model.body_mass *= HEAVIER
    model.body_inertia *= HEAVIER


def _friction(model: Any, _part: Part, dt: float) -> None:
    """In every joint but those that only let a body float free."""
    on_joints = model.actuator_trntype == mujoco.mjtTrn.mjTRN_JOINT
    floating = (model.body_parentid[model.dof_bodyid] == 0) & (model.body_dofnum[model.dof_bodyid] > 1)
    held = ~floating | np.isin(model.dof_jntid, model.actuator_trnid[on_joints, 0])
    stable = STABLE_SHARE / (model.dof_invweight0 * model.opt.timestep)
    model.dof_damping[held] += np.minimum(model.dof_M0 / (FRICTION_FRAMES * dt), stable)[held]


def _size(model: Any, part: Part, _dt: float) -> None:
    """About its joint. A mesh keeps its size, so a part that has one is left as it is."""
    if (model.geom_type[part.geoms] == mujoco.mjtGeom.mjGEOM_MESH).any():
        return
    for body in np.flatnonzero(model.body_weldid == part.body):
        centre = model.jnt_pos[model.body_jntadr[body]] * (body == part.body) if model.body_jntnum[body] else 0.0
        geoms, sites, children = (ids == body for ids in (model.geom_bodyid, model.site_bodyid, model.body_parentid))
        for places, rows in (
            (model.geom_pos, geoms),
            (model.site_pos, sites),
            (model.body_pos, children),
            (model.body_ipos, body),
        ):
            places[rows] = centre + LARGER * (places[rows] - centre)
        boxes = slice(model.body_bvhadr[body], model.body_bvhadr[body] + model.body_bvhnum[body])
        for lengths, rows in (
            (model.geom_size, geoms),
            (model.geom_rbound, geoms),
            (model.geom_aabb, geoms),
            (model.bvh_aabb, boxes),
        ):
            lengths[rows] *= LARGER
        model.body_inertia[body] *= LARGER**2
        model.geom_sameframe[geoms] = model.site_sameframe[sites] = mujoco.mjtSameFrame.mjSAMEFRAME_NONE


CHANGES = {"mass": _mass, "friction": _friction, "size": _size}


def apply_change(model: Any, kind: str, part: Part, dt: float) -> Callable[[], None]:
    """Make a change, and return the function that undoes it."""
    arrays = {name: getattr(model, name) for name in dir(model) if name.startswith(_FIELDS + _VIEW)}
    saved = {name: array.copy() for name, array in arrays.items() if isinstance(array, np.ndarray)}
    statistics = {name: np.copy(getattr(model.stat, name)) for name in (*_STATISTICS, "meaninertia", "meanmass")}

    def restore(prefixes: tuple[str, ...], names: tuple[str, ...]) -> None:
        for name in (name for name in saved if name.startswith(prefixes)):
            arrays[name][:] = saved[name]
        for name in names:
            setattr(model.stat, name, statistics[name])

    CHANGES[kind](model, part, dt)
    mujoco.mj_setConst(model, mujoco.MjData(model))  # all that the compiler derives from masses and sizes
    restore(_VIEW, _STATISTICS)  # but the cameras and lights stay as they were
    return lambda: restore(_FIELDS, tuple(statistics))
