"""The things that stand on a workbench, as fixtures. Each lies along a lane, and lengths are metres."""

import math
from dataclasses import replace

from wmladder.envs.core.arrays import Vec2
from wmladder.envs.render.solids.parts import Material
from wmladder.envs.workbench.furniture import PAINT_THICKNESS, STEEL
from wmladder.envs.workbench.geometry import as_turn, matrix
from wmladder.envs.workbench.scene import Fixture
from wmladder.scenarios.core.layout import Lane

Span = tuple[float, float]  # from where to where

BOARD = 0.005  # half the thickness of a wall or a board
BUMPER_BOUNCE = 0.85
DARK = Material((0.28, 0.29, 0.31), gloss=0.1)
RUBBER = Material((0.16, 0.16, 0.17))
MARK = Material((0.33, 0.34, 0.37))


def with_usual_bounce(fixture: Fixture) -> Fixture:
    """A dark wall may be lively or dull, and looks the same. All other fixtures have the bounce that they show."""
    return replace(fixture, bounce=BUMPER_BOUNCE) if may_be_dull(fixture) else fixture


def may_be_dull(fixture: Fixture) -> bool:
    return fixture.material == DARK


def slab(lane: Lane, along: Span, across: Span, up: Span, material: Material, bounce: float = 0.0) -> Fixture:
    """An upright box."""
    x, y, z = (abs(end - start) / 2 for start, end in (along, across, up))
    center = (*lane.at(sum(along) / 2, sum(across) / 2), sum(up) / 2)
    return Fixture("box", (x, y, z), center, (0.0, 0.0, lane.heading), material, bounce=bounce)


def around(middle: float, half: float = BOARD) -> Span:
    return middle - half, middle + half


def slope(lane: Lane, along: Span, heights: Span, width: float, material: Material) -> Fixture:
    """A board whose top runs from one height to another."""
    length = along[1] - along[0]
    fall = heights[0] - heights[1]
    axes = matrix((0.0, 0.0, lane.heading)) @ matrix((0.0, math.atan2(fall, length), 0.0))
    x, y, z = ((*lane.at(sum(along) / 2), sum(heights) / 2) - BOARD * axes[:, 2]).tolist()
    return Fixture("box", (math.hypot(length, fall) / 2, width / 2, BOARD), (x, y, z), as_turn(axes), material)


def shelf(lane: Lane, along: Span, width: float, height: float, material: Material) -> list[Fixture]:
    """A board on two uprights, which leave a way through across the lane."""
    across = around(0, width / 2)
    underside = height - 2 * BOARD
    ends = (along[0] + BOARD, along[1] - BOARD)
    uprights = [slab(lane, around(end), across, (0, underside), material) for end in ends]
    return [slab(lane, along, across, (underside, height), material), *uprights]


def tube(lane: Lane, along: Span, width: float, material: Material) -> list[Fixture]:
    """A square tube, `width` wide and high inside."""
    sides = [slab(lane, along, around(sign * (width / 2 + BOARD)), (0, width), material) for sign in (-1, 1)]
    return [*sides, slab(lane, along, around(0, width / 2 + 2 * BOARD), (width, width + 2 * BOARD), material)]


def bin_walls(lane: Lane, inside: Vec2, height: float, material: Material, front: float) -> list[Fixture]:
    """Four walls round the lane's origin. The one on the lane's right is only `front` high, to let a camera look in."""
    length, width = (side / 2 for side in inside)
    whole = around(0, length + 2 * BOARD)
    walls = [slab(lane, around(sign * (length + BOARD)), (-width, width), (0, height), material) for sign in (-1, 1)]
    walls.append(slab(lane, whole, around(width + BOARD), (0, height), material))
    walls.append(slab(lane, whole, around(-width - BOARD), (0, front), material))
    return walls


def gate(lane: Lane, along: float, width: float, height: float) -> list[Fixture]:
    """Two posts and a lintel, whose underside is at `height`."""
    side = width / 2 + BOARD
    posts = [slab(lane, around(along), around(sign * side), (0, height), STEEL) for sign in (-1, 1)]
    return [*posts, slab(lane, around(along), around(0, side + BOARD), (height, height + 2 * BOARD), STEEL)]


def ridge(lane: Lane, along: Span, across: float, height: float, material: Material) -> Fixture:
    """A roof that falls away at 45 degrees to either side. Its lower half is within the bench."""
    half = height / math.sqrt(2)
    axes = matrix((0.0, 0.0, lane.heading)) @ matrix((math.pi / 4, 0.0, 0.0))
    center = (*lane.at(sum(along) / 2, across), 0.0)
    return Fixture("box", ((along[1] - along[0]) / 2, half, half), center, as_turn(axes), material)


def peg(place: Vec2, radius: float, top: float, bounce: float = BUMPER_BOUNCE) -> Fixture:
    return Fixture("cylinder", (radius, radius, top / 2), (*place, top / 2), material=STEEL, bounce=bounce)


def mark(place: Vec2, radius: float, height: float = 0.0) -> Fixture:
    """A dark disc that nothing touches."""
    return Fixture("cylinder", (radius, radius, PAINT_THICKNESS), (*place, height), material=MARK, solid=False)
