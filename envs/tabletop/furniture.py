"""The shapes that renderers draw: a scene's fixtures and bodies, and the table and marks that it implies."""

import math

from wmladder.envs.render.primitives import GROUND_Z, Fixture, FixtureShape, Paint, Primitives
from wmladder.envs.tabletop.scene import TABLE_HALF, Look, TabletopBody, TabletopScene, Zone

MARK_Z = 0.001  # m; marks float just enough to win the depth test
WALL_HALF_WIDTH = 0.015  # m
WALL_TOP = 0.03  # m
FLOOR_GEOM = 0  # among the visible fixtures
WALL_GEOMS = range(2, 6)

LIGHT_MARK = (0.97, 0.97, 0.97)
DARK_MARK = (0.24, 0.24, 0.24)
CALM_MARK = (0.55, 0.55, 0.55)

BODY_LOOKS: dict[str, FixtureShape] = {
    "pusher": "cylinder",
    "ball": "sphere",
    "puck": "cylinder",
    "block": "box",
    "roof": "box",
}


def as_primitives(scene: TabletopScene) -> Primitives:
    """The scene as the ray caster takes it."""
    bodies = tuple(body_fixture(body) for body in scene.bodies)
    return Primitives(visible_fixtures(scene), bodies, scene.camera, scene.look.light, scene.look.ambient)


def visible_fixtures(scene: TabletopScene) -> tuple[Fixture, ...]:
    """All that a renderer draws apart from the bodies."""
    marks = (mark for zone in scene.zones for mark in _zone_marks(zone))
    return (*_table(scene.look), *marks, *scene.fixtures)


def _table(look: Look) -> list[Fixture]:
    """The table top, the backdrop below it, and the four walls."""
    parts = [
        Fixture("plane", (0, 0, 0), (TABLE_HALF, TABLE_HALF, 0), look.floor, solid=False),
        Fixture("plane", (0, 0, GROUND_Z), (4, 4, 0), Paint(look.backdrop), solid=False),
    ]
    middle = TABLE_HALF + WALL_HALF_WIDTH
    long = TABLE_HALF + 2 * WALL_HALF_WIDTH
    z = (WALL_TOP + GROUND_Z) / 2
    half_height = (WALL_TOP - GROUND_Z) / 2
    paint = Paint(look.wall)
    for side in (-middle, middle):
        parts.append(Fixture("box", (0, side, z), (long, WALL_HALF_WIDTH, half_height), paint))
        parts.append(Fixture("box", (side, 0, z), (WALL_HALF_WIDTH, TABLE_HALF, half_height), paint))
    return parts


def _zone_marks(zone: Zone) -> list[Fixture]:
    """A zone's marks: stripes for gusts, or for a swerve a light and a dark side, each as wide as it is likely."""
    if not zone.swerve:
        paint = Paint(LIGHT_MARK, DARK_MARK, "stripes", 0.07) if zone.gust else Paint(CALM_MARK)
        return [Fixture("plane", (*zone.center, MARK_Z), (*zone.size, 0), paint, zone.yaw, solid=False)]
    marks = []
    for sign, share, color in ((1, zone.odds, LIGHT_MARK), (-1, 1 - zone.odds, DARK_MARK)):
        if share > 0:
            shift = sign * zone.size[1] * (1 - share)
            x = zone.center[0] - shift * math.sin(zone.yaw)
            y = zone.center[1] + shift * math.cos(zone.yaw)
            size = (zone.size[0], zone.size[1] * share, 0.0)
            marks.append(Fixture("plane", (x, y, MARK_Z), size, Paint(color), zone.yaw, solid=False))
    return marks


def body_fixture(body: TabletopBody) -> Fixture:
    """How a body looks, standing at its first pose."""
    return Fixture(BODY_LOOKS[body.shape], (*body.position, body.height), body.size, Paint(body.color), body.yaw)
