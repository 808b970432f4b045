"""What the occlusion scenarios share: the corridor, the timing, and the check that a body really hides."""

from dataclasses import dataclass, replace

import numpy as np

from wmladder.envs.scene import FRAME_DT, Fixture, Paint
from wmladder.scenarios.case import CONTEXT, Branch, require
from wmladder.scenarios.checks import film
from wmladder.scenarios.seeds import Draw
from wmladder.scenarios.tabletop import WALL_HALF_WIDTH, Lane, Tabletop

HORIZON = 32  # frames
RADIUS = 0.04  # m, of the body that hides
HIDING = RADIUS + 0.012  # m past a mouth at which a body is typically out of sight
ROOF_HEIGHT = 0.088  # m
HIDDEN_FRAMES = {"short": (4, 8), "long": (11, 16)}
CLEAR_FRAMES = 5  # fully in view before it hides, so that its velocity can be known
RETURN_FRAMES = 4  # in view again afterwards


@dataclass(frozen=True)
class Timing:
    """When a body should go out of sight and come back, in seconds from the first frame."""

    length: str
    in_context: bool
    entry: float
    exit: float

    @classmethod
    def draw(cls, rng: Draw, length: str) -> "Timing":
        """Every other scene hides within the context; the rest suit models with a short one."""
        in_context = rng.index % 2 == 0
        entry = FRAME_DT * (rng.uniform(11.5, 13.5) if in_context else rng.uniform(19, 21))
        fewest, most = HIDDEN_FRAMES[length]
        return cls(length, in_context, entry, entry + FRAME_DT * rng.uniform(fewest + 1, most - 2))


def add_corridor(table: Tabletop, lane: Lane, start: float, end: float, *, closed: bool = False) -> None:
    """A roofed corridor along the lane. A closed one ends in a wall that stands above the roof."""
    side = RADIUS + 0.008 + WALL_HALF_WIDTH
    for across in (-side, side):
        table.add_fixtures(table.wall(lane.at(start, across), lane.at(end, across), ROOF_HEIGHT))
    size = ((end - start) / 2, side + WALL_HALF_WIDTH, 0.004)
    center = (*lane.at((start + end) / 2), ROOF_HEIGHT + size[2])
    table.add_fixtures(Fixture("box", center, size, Paint((0.66, 0.66, 0.68)), lane.heading, solid=False))
    if closed:
        far, wide = end + WALL_HALF_WIDTH, side + 2 * WALL_HALF_WIDTH
        wall = table.wall(lane.at(far, -wide), lane.at(far, wide), ROOF_HEIGHT + 0.035)
        table.add_fixtures(replace(wall, paint=Paint((0.2, 0.2, 0.2))))
    table.keep_clear(lane.at(start), lane.at(end), side + 0.06)  # or the roof could hide a bystander


def require_hidden(branch: Branch, subject: str, timing: Timing) -> int:
    """Check that the subject is seen, wholly hides once, and returns. Gives the last frame that is scored."""
    index, footage = branch.scene.index(subject), film(branch)
    hidden, visible = np.flatnonzero(footage.hidden[:, index]), footage.visible[:, index]
    fewest, most = HIDDEN_FRAMES[timing.length]
    require(len(hidden) and np.ptp(hidden) + 1 == len(hidden), "the subject does not hide exactly once")
    require(fewest <= len(hidden) <= most, "the subject hides for too long or too briefly")
    require((visible[: hidden[0]] > 0.97).sum() >= CLEAR_FRAMES, "the subject is not seen clearly first")
    if timing.in_context:
        require(hidden[0] < CONTEXT <= hidden[-1], "the context does not end while the subject hides")
    else:
        require((visible[:CONTEXT] >= 0.6).all(), "the subject starts to hide within the context")
    back = hidden[-1] + np.flatnonzero(visible[hidden[-1] :] >= 0.6)
    require(len(back) >= RETURN_FRAMES, "the subject does not come back in time")
    return int(back[RETURN_FRAMES - 1])
