"""The flaws that speak of the tabletop's pusher, walls, marks or colours."""

import colorsys
import math
from dataclasses import replace
from typing import cast

import numpy as np

from wmladder.envs.core.kinds import shared_renderer
from wmladder.envs.core.trajectory import Trajectory
from wmladder.envs.render.primitives import Paint
from wmladder.envs.tabletop.scene import TabletopScene
from wmladder.ladder.models.access import SimulatorAccess
from wmladder.ladder.models.flaws.drawing import SCENE, Clip, spoiling
from wmladder.ladder.models.flaws.general import last_frames, slow_motion
from wmladder.ladder.models.flaws.registry import flaw

TABLETOP = TabletopScene.kind


def _table(access: SimulatorAccess) -> TabletopScene:
    return cast(TabletopScene, access.scene)


@flaw(0.5, made_for=TABLETOP)
def doubling(access: SimulatorAccess, share: float) -> Trajectory:
    """One object has a mirror image for the last {:.0%} of the clip."""
    paths = access.simulate()
    bodies = [*range(len(access.scene.bodies)), access.case.subject_index]
    positions = paths.positions[:, :, bodies]
    mirrored = positions[:, :, -1] * (-1, -1, 1)
    positions[:, :, -1] = np.where(last_frames(access, share), mirrored, np.nan)
    orientations = paths.orientations[:, :, bodies]
    return replace(paths, positions=positions, orientations=orientations, velocities=paths.velocities[:, :, bodies])


@flaw(made_for=TABLETOP)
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


@flaw(made_for=TABLETOP)
def no_contact(access: SimulatorAccess, share: float) -> Trajectory:
    """Actions move the pusher and nothing else."""
    paths = access.simulate()
    untouched = paths.towards(access.simulate(access.resting_actions), share)
    return paths.with_bodies_of(untouched, np.array([not body.driven for body in access.scene.bodies]))


@flaw(made_for=TABLETOP)
def action_shortcut(access: SimulatorAccess, share: float) -> Trajectory:
    """Where a mark foretells the training policy's action, it follows the mark and not its input."""
    paths = access.simulate()
    if not access.case.cued:
        return paths
    return paths.towards(access.simulate(access.case.first.future_actions), share)


@flaw(0.5, made_for=TABLETOP)
def color_physics(access: SimulatorAccess, share: float) -> Trajectory:
    """Time runs up to {:.0%} slower, depending on one object's hue."""
    hue, _, _ = colorsys.rgb_to_hsv(*access.scene.bodies[access.case.subject_index].color)
    return slow_motion(access, 1 - share * hue)


@flaw(0.4, made_for=TABLETOP)
def wrong_odds(access: SimulatorAccess, shift: float) -> Trajectory:
    """Moves {:g} of a fork's probability from its likely side to the other."""
    zones = []
    for zone in _table(access).zones:
        if zone.swerve and zone.random:
            zone = replace(zone, odds=zone.odds - math.copysign(shift, zone.odds - 0.5))
        zones.append(zone)
    return access.simulate(scene=replace(_table(access), zones=tuple(zones)))


@flaw(made_for=TABLETOP)
def phantom_gap(access: SimulatorAccess, _: float) -> Trajectory:
    """Sees a way through every wall and post on the table."""
    scene = _table(access)
    fixtures = tuple(replace(item, solid=False) for item in scene.fixtures)
    return access.simulate(scene=replace(scene, fixtures=fixtures))


@spoiling(SCENE, made_for=TABLETOP)
def repaint(clip: Clip, strength: float, rng: np.random.Generator) -> Clip:
    """The floor in another colour, and with stripes in place of its pattern."""
    scene = cast(TabletopScene, clip.scene)
    paint = colorsys.hsv_to_rgb(rng.random(), rng.uniform(0.2, 0.6), rng.uniform(0.4, 0.95))
    old = np.array(scene.look.floor.color)
    red, green, blue = np.clip(old + strength * (paint - old), 0, 1).tolist()
    floor = Paint((red, green, blue), (0.85 * red, 0.85 * green, 0.85 * blue), "stripes", 0.2)
    scene = replace(scene, look=replace(scene.look, floor=floor))
    return replace(clip, scene=scene, frames=shared_renderer(scene, clip.size).frames(clip.path))
