"""Interventions on a compiled model. A task's own code holds on to its model, so that is edited in place."""

from collections.abc import Callable
from typing import Any

import mujoco
import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.tasks.parts import Part

HEAVIER = 2.0  # factor on every mass
LARGER = 1.5  # factor on the last part's lengths, at the same mass
FRICTION_FRAMES = 10  # frames in which the added friction alone would slow a joint to 1/e of its speed
STABLE_SHARE = 0.25  # the largest share of a joint's speed that the added friction may take in one physics step

# Prefixes of the model's arrays, and names in `model.stat`.
_PHYSICS_ARRAYS = ("body_", "geom_", "site_", "jnt_", "dof_", "bvh_", "actuator_", "tendon_", "eq_")
_PHYSICS_STATISTICS = ("meaninertia", "meanmass")
_VIEW_ARRAYS = ("cam_", "light_")
_VIEW_STATISTICS = ("extent", "center", "meansize")


def _increase_mass(model: Any, _part: Part, _dt: float) -> None:
    """Make every body heavier."""
    model.body_mass *= HEAVIER
    model.body_inertia *= HEAVIER


def _increase_friction(model: Any, _part: Part, dt: float) -> None:
    """Add damping to every joint, except the unactuated ones that let a body float free."""
    drives_joint = model.actuator_trntype == mujoco.mjtTrn.mjTRN_JOINT
    actuated = np.isin(model.dof_jntid, model.actuator_trnid[drives_joint, 0])
    on_root_body = model.body_parentid[model.dof_bodyid] == 0
    floating = on_root_body & (model.body_dofnum[model.dof_bodyid] > 1)
    damped = actuated | ~floating

    wanted = model.dof_M0 / (FRICTION_FRAMES * dt)
    stable_limit = STABLE_SHARE / (model.dof_invweight0 * model.opt.timestep)
    model.dof_damping[damped] += np.minimum(wanted, stable_limit)[damped]


def _increase_size(model: Any, part: Part, _dt: float) -> None:
    """Enlarge a part about its joint. A mesh keeps its size, so a part that has one is left as it is."""
    if (model.geom_type[part.geoms] == mujoco.mjtGeom.mjGEOM_MESH).any():
        return
    for body in np.flatnonzero(model.body_weldid == part.body).tolist():
        if body == part.body:
            first_joint = model.body_jntadr[body]
            _enlarge_body(model, body, centre=model.jnt_pos[first_joint])
        else:
            # A welded body has no joint, and its origin moves when its parent grows.
            _enlarge_body(model, body, centre=np.zeros(3))


def _enlarge_body(model: Any, body: int, centre: Floats) -> None:
    """Scale a body's lengths by LARGER about `centre`, [3] in the body's frame, and keep its mass."""
    geoms = model.geom_bodyid == body
    sites = model.site_bodyid == body
    children = model.body_parentid == body
    first_box = model.body_bvhadr[body]
    bounding_boxes = slice(first_box, first_box + model.body_bvhnum[body])

    def move_outwards(positions: Floats, rows: Any) -> None:
        positions[rows] = centre + LARGER * (positions[rows] - centre)

    move_outwards(model.geom_pos, geoms)
    move_outwards(model.site_pos, sites)
    move_outwards(model.body_pos, children)
    move_outwards(model.body_ipos, body)

    model.geom_size[geoms] *= LARGER
    model.geom_rbound[geoms] *= LARGER
    model.geom_aabb[geoms] *= LARGER
    model.bvh_aabb[bounding_boxes] *= LARGER
    model.body_inertia[body] *= LARGER**2

    # MuJoCo ignores the position of a geom or site that is marked as sharing its body's frame.
    model.geom_sameframe[geoms] = mujoco.mjtSameFrame.mjSAMEFRAME_NONE
    model.site_sameframe[sites] = mujoco.mjtSameFrame.mjSAMEFRAME_NONE


CHANGES = {"mass": _increase_mass, "friction": _increase_friction, "size": _increase_size}


class _Backup:
    """A copy of some of a model's arrays and statistics."""

    def __init__(self, model: Any, prefixes: tuple[str, ...], statistics: tuple[str, ...]) -> None:
        self._model = model
        self._statistics = {name: np.copy(getattr(model.stat, name)) for name in statistics}
        self._arrays = {}
        for name in dir(model):
            if name.startswith(prefixes):
                value = getattr(model, name)
                if isinstance(value, np.ndarray):
                    self._arrays[name] = value.copy()

    def restore(self) -> None:
        """Write the copies back into the model."""
        for name, array in self._arrays.items():
            getattr(self._model, name)[:] = array
        for name, value in self._statistics.items():
            setattr(self._model.stat, name, value)


def apply_change(model: Any, kind: str, part: Part, dt: float) -> Callable[[], None]:
    """Apply one of CHANGES to the model, and return the function that undoes it. `dt` is seconds per frame."""
    physics = _Backup(model, _PHYSICS_ARRAYS, _PHYSICS_STATISTICS + _VIEW_STATISTICS)
    view = _Backup(model, _VIEW_ARRAYS, _VIEW_STATISTICS)
    CHANGES[kind](model, part, dt)
    # Recompute all that the compiler derives from masses and sizes, but keep the cameras and lights as they were.
    mujoco.mj_setConst(model, mujoco.MjData(model))
    view.restore()
    return physics.restore
