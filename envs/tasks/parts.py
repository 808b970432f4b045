"""A model's rigid parts, and the one point on each that stands for it."""

import re
from dataclasses import dataclass
from typing import Any

import mujoco
import numpy as np

from wmladder.envs.core.arrays import Array, Floats

DRAWN_GROUPS = 3  # MuJoCo draws the geom groups below this


@dataclass(frozen=True)
class Part:
    name: str
    body: int  # that has its joints; others may be welded to it
    point: Floats  # [3] in that body's frame
    geoms: Array
    thickness: float  # m from the point to the surface, roughly
    driven: bool


def find_parts(model: Any) -> list[Part]:
    """A part's point is its far end, which shows how it is turned; or its middle, if it only slides."""
    data, parts = mujoco.MjData(model), list[Part]()
    mujoco.mj_kinematics(model, data)
    on_joints = model.actuator_trntype == mujoco.mjtTrn.mjTRN_JOINT
    driven = model.jnt_bodyid[model.actuator_trnid[on_joints, 0]]
    drawn = (model.geom_group < DRAWN_GROUPS) & (model.geom_rgba[:, 3] > 0)
    for body in np.flatnonzero(model.body_jntnum).tolist():
        geoms = np.flatnonzero(drawn & (model.body_weldid[model.geom_bodyid] == body))
        if not len(geoms):
            continue
        first = model.body_jntadr[body]
        turns = (model.jnt_type[first : first + model.body_jntnum[body]] != mujoco.mjtJoint.mjJNT_SLIDE).any()
        ends = np.concatenate([_ends(model, data, geom) for geom in geoms.tolist()])
        far = np.linalg.norm(ends - data.xanchor[first], axis=1).round(6).argmax()
        point = data.xmat[body].reshape(3, 3).T @ ((ends[far] if turns else ends.mean(axis=0)) - data.xpos[body])
        name = re.sub(r"[^\w-]", "_", model.body(body).name, flags=re.ASCII)[:36]
        usable = re.match("[A-Za-z]", name) and name not in ("ground", *(part.name for part in parts))
        thickness = float(model.geom_aabb[geoms[far // 2], 3:].min())
        parts.append(Part(name if usable else f"body{body}", body, point, geoms, thickness, body in driven))
    return parts


def _ends(model: Any, data: Any, geom: int) -> Floats:
    """[2, 3]: the ends of a geom's longest axis, less its thickness."""
    middle, halves = model.geom_aabb[geom].reshape(2, 3)
    reach = np.eye(3)[halves.argmax()] * (halves.max() - np.median(halves))
    return np.asarray(
        data.geom_xpos[geom] + np.stack([middle + reach, middle - reach]) @ data.geom_xmat[geom].reshape(3, 3).T
    )
