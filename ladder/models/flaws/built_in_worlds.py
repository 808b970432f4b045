"""The flaws that need a world whose bodies can be drawn anywhere, and whose scenes are made for each rung."""

import colorsys
from dataclasses import replace

import numpy as np

from wmladder.envs.core.trajectory import Trajectory
from wmladder.ladder.models.access import SimulatorAccess
from wmladder.ladder.models.flaws.general import last_frames, slow_motion
from wmladder.ladder.models.flaws.registry import flaw
from wmladder.scenarios.core.suites import WORLDS

BUILT_IN = tuple(WORLDS)


@flaw(0.5, made_for=BUILT_IN)
def doubling(access: SimulatorAccess, share: float) -> Trajectory:
    """One object has a mirror image for the last {:.0%} of the clip."""
    paths = access.simulate()
    bodies = [*range(len(access.scene.bodies)), access.case.subject_index]
    positions = paths.positions[:, :, bodies]
    mirrored = positions[:, :, -1] * (-1, -1, 1)
    positions[:, :, -1] = np.where(last_frames(access, share), mirrored, np.nan)
    orientations = paths.orientations[:, :, bodies]
    return replace(paths, positions=positions, orientations=orientations, velocities=paths.velocities[:, :, bodies])


@flaw(made_for=BUILT_IN)
def extrapolating(access: SimulatorAccess, _: float) -> Trajectory:
    """Once a body is hidden, it keeps the velocity that it went in with."""
    paths = access.simulate()
    clip = access.branch.clip
    gone = access.out_of_sight()
    bodies = np.arange(gone.shape[1])
    for body in np.flatnonzero(gone[-1] & ~gone[1]):
        last_seen = int(gone[:, body].argmax()) - 1
        steps = np.arange(access.branch.context, len(clip)) - last_seen
        line = clip[last_seen].towards(clip[last_seen - 1], -steps.astype(float))
        paths = paths.with_bodies_of(line, (steps[:, None] > 0) & (bodies == body))
    return access.confined(paths)


@flaw(made_for=BUILT_IN)
def no_contact(access: SimulatorAccess, share: float) -> Trajectory:
    """Actions move the pusher or the gripper, and nothing else."""
    paths = access.simulate()
    untouched = paths.towards(access.simulate(access.resting_actions), share)
    return paths.with_bodies_of(untouched, np.array([not body.driven for body in access.scene.bodies]))


@flaw(made_for=BUILT_IN)
def action_shortcut(access: SimulatorAccess, share: float) -> Trajectory:
    """Where a mark foretells the training policy's action, it follows the mark and not its input."""
    paths = access.simulate()
    if not access.case.cued:
        return paths
    return paths.towards(access.simulate(access.case.first.future_actions), share)


@flaw(0.5, made_for=BUILT_IN)
def color_physics(access: SimulatorAccess, share: float) -> Trajectory:
    """Time runs up to {:.0%} slower, depending on one object's hue."""
    hue, _, _ = colorsys.rgb_to_hsv(*access.scene.bodies[access.case.subject_index].color)
    return slow_motion(access, 1 - share * hue)
