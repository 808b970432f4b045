"""Where a body will go if it is left alone: straight on, slowing, with at most one bounce off an obstacle."""

from dataclasses import dataclass

import numpy as np

from wmladder.envs.core.arrays import Array, Floats
from wmladder.envs.tabletop.scene import FRAME_DT, TABLE_HALF
from wmladder.scenarios.tabletop.scripted.geometry import TABLE_NORMALS, TINY, Obstacles, along, unit


@dataclass(frozen=True)
class Course:
    """A body now and after each of the next frames. Every field is [T]."""

    times: Floats  # s from now
    places: Array
    velocities: Array

    @classmethod
    def straight(cls, place: Array, mean_velocity: Array, slowing: float, frames: int) -> "Course":
        """The course on an endless table, from the mean velocity of the last frame."""
        times = np.arange(frames + 1) * FRAME_DT
        speed = max(float(np.abs(mean_velocity)) - slowing * FRAME_DT / 2, 0)
        sliding = np.minimum(times, speed / (slowing + TINY))
        heading = unit(mean_velocity)
        distances = speed * sliding - slowing * sliding**2 / 2
        return cls(times, place + heading * distances, heading * (speed - slowing * sliding))

    def bounced(self, obstacles: Obstacles, radius: float, bounce: float) -> "Course":
        """The course mirrored at the first obstacle that it meets, and at the table's walls."""
        course = self._off_first_obstacle(obstacles, radius, bounce)
        for normal in TABLE_NORMALS:
            course = course._mirrored(-normal * (TABLE_HALF - radius), normal, bounce)
        return course

    def _off_first_obstacle(self, obstacles: Obstacles, radius: float, bounce: float) -> "Course":
        gaps = obstacles.distances(self.places) - radius
        frame = int((gaps < 0).any(axis=1).argmax())
        if frame == 0:
            return self
        obstacle = gaps[frame].argmin()
        before, after = gaps[frame - 1 : frame + 1, obstacle]
        step = self.places[frame] - self.places[frame - 1]
        point = self.places[frame - 1] + step * before / (before - after)
        normal = unit(obstacles.offsets(np.asarray(point))[obstacle])
        return self._mirrored(point, normal, bounce)

    def _mirrored(self, point: Array, normal: Array, bounce: float) -> "Course":
        """Fold back the part of the course that lies behind a line."""
        depths = np.minimum(along(self.places - point, normal), 0)
        speeds_in = np.where(depths < 0, along(self.velocities, normal), 0)
        places = self.places - (1 + bounce) * depths * normal
        velocities = self.velocities - (1 + bounce) * speeds_in * normal
        return Course(self.times, places, velocities)
