"""Work with MuJoCo's `Batch`, which steps many runs of one model."""

from typing import Any

import mujoco
import numpy as np

from wmladder.envs.core.arrays import Array
from wmladder.envs.core.errors import SimulationError


def state_views(batch: Any, *components: str) -> list[Array]:
    """Return a writable view [runs, size] of each named component of a batch's state, such as "QPOS"."""
    # `Batch.bind` gives the same views, but builds an `MjData` first.
    views = []
    for name in components:
        bit = int(getattr(mujoco.mjtState, f"mjSTATE_{name}"))
        earlier_bits = bit - 1  # components are stored in the order of their bits
        start = mujoco.mj_stateSize(batch.model, earlier_bits)
        stop = mujoco.mj_stateSize(batch.model, earlier_bits | bit)
        views.append(batch.state[:, start:stop])
    return views


def require_no_warning(batch: Any, frame: int) -> None:
    """Raise if MuJoCo has warned in any run, up to this frame."""
    if np.count_nonzero(batch.warning):
        _, numbers, _ = np.nonzero(batch.warning)  # [runs, kinds of warning, 2]
        names = sorted({mujoco.mjtWarning(int(number)).name for number in numbers})
        raise SimulationError(
            f"MuJoCo warned by frame {frame} ({', '.join(names)}). "
            "Look for overlapping bodies, or extreme masses or speeds."
        )
