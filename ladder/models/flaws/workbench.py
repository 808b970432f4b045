"""The flaws that speak of the workbench's gravity, gripper, stacks or fixtures."""

from dataclasses import replace
from typing import cast

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.core.trajectory import Trajectory
from wmladder.envs.workbench.dimensions import GRAVITY, GRIP
from wmladder.envs.workbench.kind import hand_states
from wmladder.envs.workbench.scene import WorkbenchScene
from wmladder.ladder.models.access import SimulatorAccess
from wmladder.ladder.models.flaws.registry import flaw, own_form

WORKBENCH = WorkbenchScene.kind
ON_TOP = 0.006  # m between two bodies' heights and those at which one stands on the other


def _bench(access: SimulatorAccess) -> WorkbenchScene:
    return cast(WorkbenchScene, access.scene)


@flaw(0.0, made_for=(WORKBENCH,))
def no_gravity(access: SimulatorAccess, share: float) -> Trajectory:
    """Nothing falls."""
    return access.simulate(scene=replace(_bench(access), gravity=share * GRAVITY))


@flaw(0.07, made_for=(WORKBENCH,))
def sure_grasp(access: SimulatorAccess, reach: float) -> Trajectory:
    """A gripper that closes within {:g} m of an object always holds it."""
    paths = access.simulate()
    branch = access.branch
    size = branch.scene.action_space.size
    plans = np.broadcast_to(access.actions, (len(paths), *access.actions.shape[-2:]))
    positions = paths.positions.copy()
    for own, plan in zip(positions, plans, strict=True):
        closed = np.append(branch.past_actions[-1, GRIP - size], plan[:, GRIP - size]) > 0
        tips = hand_states(own)[:, :3]
        for frame in np.flatnonzero(closed[1:] & ~closed[:-1]):
            offsets = own[frame, 2:] - tips[frame]
            distances = np.linalg.norm(offsets, axis=-1)
            if len(distances) and distances.min() < reach:
                held = frame + np.flatnonzero(np.logical_and.accumulate(closed[1 + frame :]))
                own[held, 2 + distances.argmin()] = tips[held] + offsets[distances.argmin()]
    return paths.with_positions(positions)


@flaw(made_for=(WORKBENCH,))
def steady_stack(access: SimulatorAccess, _: float) -> Trajectory:
    """A block that is set on another stays there, however far it overhangs."""
    paths = access.simulate().map(np.copy)
    blocks = [index for index, body in enumerate(access.scene.bodies) if body.shape == "block"]
    for sample in range(len(paths)):
        for top in blocks:
            stacked = _first_stacked(access, paths.positions[sample], top, blocks)
            if stacked is not None:
                paths.positions[sample, stacked:, top] = paths.positions[sample, stacked, top]
                paths.orientations[sample, stacked:, top] = paths.orientations[sample, stacked, top]
    return paths


def _first_stacked(access: SimulatorAccess, positions: Floats, top: int, blocks: list[int]) -> int | None:
    """The first frame of positions [K, O, 3] in which one block is right on top of any other."""
    sizes = np.array([body.size for body in access.scene.bodies])
    offsets = positions[:, top, None] - positions[:, blocks]
    touching = sizes[top] + sizes[blocks]
    above = np.abs(offsets[..., 2] - touching[:, 2]) < ON_TOP
    frames = np.flatnonzero((above & (np.linalg.norm(offsets[..., :2], axis=-1) < touching[:, 0])).any(axis=1))
    return int(frames[0]) if len(frames) else None


@own_form(WORKBENCH)
def wrong_odds(access: SimulatorAccess, shift: float) -> Trajectory:
    """Each sample is one of the true runs, with the likelier outcome drawn less often."""
    runs = access.branch.runs
    if len(runs) == 1 or not access.case.events:
        return access.simulate()
    event = access.case.events[0]
    happened = runs.positions[:, -1, access.case.subject_index] @ event.direction > event.offset
    likelier = happened == (happened.mean() > 0.5)
    weights = np.where(likelier, 1 - shift / likelier.mean(), 1 + shift / max(1 - likelier.mean(), 1e-9))
    return runs[[rng.choice(len(runs), p=weights / weights.sum()) for rng in access.rngs()]]


@own_form(WORKBENCH)
def phantom_gap(access: SimulatorAccess, _: float) -> Trajectory:
    """What stands in the way is not there, though what carries a body is."""
    scene = _bench(access)
    fixtures = tuple(replace(item, solid=item.solid and not item.bounce) for item in scene.fixtures)
    return access.simulate(scene=replace(scene, fixtures=fixtures))
