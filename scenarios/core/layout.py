"""Lay things out on a level surface. Lengths are metres."""

import math
from dataclasses import dataclass

from wmladder.envs.core.arrays import Floats, Vec2
from wmladder.scenarios.core.case import Rejected

GAP = 0.015  # left between things that are scattered
PLACEMENT_TRIES = 60  # random points that are tried for one free spot


@dataclass(frozen=True)
class Lane:
    """A directed line on the table, for laying out a scene that works at any heading.

    Attributes:
        origin: The point (x, y) in metres from which distances along the lane are measured.
        heading: Its direction, in radians from the x axis.
    """

    origin: Vec2
    heading: float  # rad from the x axis

    def vector(self, along: float, across: float = 0.0) -> Vec2:
        """Convert a velocity or an action from the lane's axes to the table's.

        Args:
            along: The component in the lane's direction.
            across: The component to its left.
        """
        cos = math.cos(self.heading)
        sin = math.sin(self.heading)
        return (cos * along - sin * across, sin * along + cos * across)

    def at(self, along: float, across: float = 0.0) -> Vec2:
        """Return the position (x, y) on the table of a point beside the lane, in metres.

        Args:
            along: Metres from the origin in the lane's direction.
            across: Metres to its left.
        """
        x, y = self.vector(along, across)
        return (self.origin[0] + x, self.origin[1] + y)


class Clearances:
    """Where nothing may be scattered."""

    def __init__(self) -> None:
        self._taken: list[tuple[Vec2, Vec2, float]] = []  # segments with a radius

    def add(self, start: Vec2, end: Vec2, radius: float) -> None:
        """Take all that lies within `radius` of a segment."""
        self._taken.append((start, end, radius))

    def is_free(self, point: Vec2, radius: float) -> bool:
        """Whether a circle stays clear of all that is taken."""
        return all(
            _distance_to_segment(point, start, end) > radius + taken_radius + GAP
            for start, end, taken_radius in self._taken
        )

    def first_free(self, points: Floats, radius: float) -> Vec2:
        """The first of some points [N, 2] with room for a circle. If there is none, the draw is rejected."""
        for x, y in points.tolist():
            if self.is_free((x, y), radius):
                return (x, y)
        raise Rejected("the table is too crowded")


def _distance_to_segment(point: Vec2, start: Vec2, end: Vec2) -> float:
    """Metres from a point to the nearest point of a segment, whose two ends may be the same."""
    dx = end[0] - start[0]
    dy = end[1] - start[1]
    if dx == 0 and dy == 0:
        return math.dist(point, start)
    fraction = ((point[0] - start[0]) * dx + (point[1] - start[1]) * dy) / (dx * dx + dy * dy)
    fraction = min(max(fraction, 0.0), 1.0)
    nearest = (start[0] + fraction * dx, start[1] + fraction * dy)
    return math.dist(point, nearest)
