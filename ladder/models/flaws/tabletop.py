"""The flaws that speak of the tabletop's walls, pads or floor."""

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
from wmladder.ladder.models.flaws.built_in_worlds import BUILT_IN
from wmladder.ladder.models.flaws.drawing import SCENE, Clip, spoiling
from wmladder.ladder.models.flaws.registry import flaw


def _table(access: SimulatorAccess) -> TabletopScene:
    return cast(TabletopScene, access.scene)


@flaw(0.4, made_for=BUILT_IN)
def wrong_odds(access: SimulatorAccess, shift: float) -> Trajectory:
    """Moves {:g} of a fork's probability from its likely side to the other."""
    zones = []
    for zone in _table(access).zones:
        if zone.swerve and zone.random:
            zone = replace(zone, odds=zone.odds - math.copysign(shift, zone.odds - 0.5))
        zones.append(zone)
    return access.simulate(scene=replace(_table(access), zones=tuple(zones)))


@flaw(made_for=BUILT_IN)
def phantom_gap(access: SimulatorAccess, _: float) -> Trajectory:
    """Sees a way through every wall and post on the table."""
    scene = _table(access)
    fixtures = tuple(replace(item, solid=False) for item in scene.fixtures)
    return access.simulate(scene=replace(scene, fixtures=fixtures))


@spoiling(SCENE, made_for=(TabletopScene.kind,))
def repaint(clip: Clip, strength: float, rng: np.random.Generator) -> Clip:
    """The floor in another colour, and with stripes in place of its pattern."""
    scene = cast(TabletopScene, clip.scene)
    paint = colorsys.hsv_to_rgb(rng.random(), rng.uniform(0.2, 0.6), rng.uniform(0.4, 0.95))
    old = np.array(scene.look.floor.color)
    red, green, blue = np.clip(old + strength * (paint - old), 0, 1).tolist()
    floor = Paint((red, green, blue), (0.85 * red, 0.85 * green, 0.85 * blue), "stripes", 0.2)
    scene = replace(scene, look=replace(scene.look, floor=floor))
    return replace(clip, scene=scene, frames=shared_renderer(scene, clip.size).frames(clip.path))
