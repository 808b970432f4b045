"""Search for a start, by least squares on the simulator."""

from collections.abc import Callable
from dataclasses import replace

import mujoco
import numpy as np
from scipy.optimize import least_squares

from wmladder.envs.core.arrays import Floats
from wmladder.envs.tasks.scene import OutsideScene
from wmladder.envs.tasks.shared import shared_simulator

KNOTS = 4  # between which a change to the actions is interpolated
ROUNDS = 20
VELOCITY_FRAMES = 2  # a speed counts as the distance that it covers in this many frames
TRUST = 0.3  # the first step's length, in radians, metres and half widths of the actions


def _player(scene: OutsideScene, start: Floats) -> Callable[[Floats, Floats], Floats]:
    """From a nudge [2 nv] to the start, and actions [T, A], to the states [T + 1, nq + nv]."""
    studio = shared_simulator(scene.rig)
    studio.begin(scene)
    model, data, steps = studio.model, mujoco.MjData(studio.model), studio.simulator.substeps * scene.rig.action_repeat

    def play(nudge: Floats, actions: Floats) -> Floats:
        mujoco.mj_resetData(model, data)
        data.qpos[:] = start[: model.nq]
        data.qvel[:] = start[model.nq :] + nudge[model.nv :] / (VELOCITY_FRAMES * scene.dt)
        mujoco.mj_integratePos(model, data.qpos, nudge[: model.nv], 1)
        states = [np.concatenate([data.qpos, data.qvel])]
        for action in actions:
            data.ctrl[:] = action[: model.nu]
            mujoco.mj_step(model, data, steps)
            states.append(np.concatenate([data.qpos, data.qvel]))
        return np.array(states)

    return play


def _solve(miss: Callable[[Floats], Floats], unknowns: int) -> tuple[Floats, float]:
    """The least sum of squares near zero, and where it is."""
    handler = mujoco.get_mju_user_warning()
    mujoco.set_mju_user_warning(lambda _: None)  # a wild guess may be unstable; what is found is simulated again
    try:
        with np.errstate(all="ignore"):
            found = least_squares(miss, np.zeros(unknowns), x_scale=TRUST, max_nfev=ROUNDS, ftol=1e-3, gtol=1e-9)
    finally:
        mujoco.set_mju_user_warning(handler)
    return found.x, 2 * float(found.cost)


def arriving(scene: OutsideScene, actions: Floats, end: Floats) -> tuple[OutsideScene, Floats]:
    """Another start, and actions near the given ones, that lead as near to the state `end` as can be found."""
    play, model, (low, high) = (
        _player(scene, np.array(scene.start)),
        shared_simulator(scene.rig).model,
        scene.action_bounds,
    )
    blend = np.maximum(1 - np.abs(np.linspace(0, KNOTS - 1, len(actions))[:, None] - np.arange(KNOTS)), 0)

    def steered(unknowns: Floats) -> Floats:
        change: Floats = blend @ unknowns[2 * model.nv :].reshape(KNOTS, -1) * (high - low) / 2
        return np.asarray(np.clip(actions + change, low, high))

    def miss(unknowns: Floats) -> Floats:
        last, apart = play(unknowns[: 2 * model.nv], steered(unknowns))[-1], np.empty(model.nv)
        mujoco.mj_differentiatePos(model, apart, 1, end[: model.nq], last[: model.nq])
        return np.concatenate([apart, (last - end)[model.nq :] * VELOCITY_FRAMES * scene.dt])

    best, _ = _solve(miss, 2 * model.nv + KNOTS * len(low))
    start = play(best[: 2 * model.nv], actions[:0])[0]
    return replace(scene, start=tuple(start.tolist())), steered(best).astype(np.float32)


def misfit(scene: OutsideScene, start: Floats, actions: Floats, seen: Floats) -> float:
    """The mean squared distance left between positions [T, O, 3] and the scene's physics, from the best start nearby.

    There are equally many actions between any two of the T frames. NaN marks a position that was not seen.
    """
    play, studio, known = _player(scene, start), shared_simulator(scene.rig), np.isfinite(seen)

    def miss(nudge: Floats) -> Floats:
        states = play(nudge, actions)[:: len(actions) // (len(seen) - 1)]
        return np.asarray((studio.locate(scene, states[:, : scene.build.nq]) - seen)[known])

    return 3 * _solve(miss, 2 * studio.model.nv)[1] / int(known.sum())
