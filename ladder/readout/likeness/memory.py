"""What the context and a model's earlier frames say of each body and of the picture."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from wmladder.envs.core.arrays import Array, Floats
from wmladder.envs.core.jit import kernel
from wmladder.ladder.readout.likeness.colors import ColorShift
from wmladder.ladder.readout.likeness.painter import Painter, Pose

FAR = 2.0  # the cost of being nowhere near where a body was, in squared standard deviations
LEARNING_RATE = 0.3  # share of the way that what is remembered of a body's looks goes towards its newest
FADING = 0.97  # from one frame to the next
SLACK = 0.01  # by which a likeness varies from frame to frame
NEAR = 2.0  # radii at which half of that is paid


@dataclass
class Memory:
    """It only settles which body is which, and where a fit starts. No position is ever taken from it."""

    points: Floats  # [O, 2] where each body was last seen; NaN if it never was
    latest: Floats  # [O, 2] where the last frame showed it; NaN if it did not
    steps: Floats  # [O, 2], px that it moved into the last frame
    expected: list[tuple[int, float, float]]  # each body that the last frame showed, with the point it is heading for
    yaws: Floats  # [O]
    scales: Floats  # [O]
    blurs: Floats  # [O], px^2 beyond the frame's
    masses: Floats  # [O]; its opacity times its area, where a true body has 1
    recolorings: Floats  # [O, 3]; how its colour differed from what the frame's other colours implied
    single_masses: Floats  # [O]; a mass at which it proved to be one body, and not two; it fades
    likenesses: Floats  # [O]
    spot_offsets: Floats  # [O, 2], px from the peak of its spot to its centre
    shift: ColorShift

    @classmethod
    def blank(cls, painter: Painter) -> Self:
        count = len(painter.radii)
        return cls(
            points=np.full((count, 2), np.nan),
            latest=np.full((count, 2), np.nan),
            steps=np.zeros((count, 2)),
            expected=[],
            yaws=np.zeros(count),
            scales=np.ones(count),
            blurs=np.zeros(count),
            masses=np.ones(count),
            recolorings=np.zeros((count, 3)),
            single_masses=np.zeros(count),
            likenesses=np.ones(count),
            spot_offsets=np.zeros((count, 2)),
            shift=ColorShift(),
        )

    def forget_poses(self) -> None:
        self.points = np.full(self.points.shape, np.nan)
        self.latest = self.points
        self.steps = np.zeros(self.steps.shape)
        self.expected = []

    def note_poses(self, points: Floats, yaws: Floats) -> None:
        """Take in the next frame's points [O, 2] and yaws [O], with NaN for what it does not show."""
        self.single_masses *= FADING
        steps = points - self.latest
        self.steps = np.where(np.isnan(steps), 0.0, steps)
        self.latest = points
        ahead = (points + self.steps).tolist()
        self.expected = [(body, x, y) for body, (x, y) in enumerate(ahead) if not math.isnan(x)]
        self.points = np.where(np.isnan(points), self.points, points)
        self.yaws = np.where(np.isnan(yaws), self.yaws, yaws)

    def note_looks(self, body: int, scale: float, blur: float, mass: float, likeness: float, color: Floats) -> None:
        """Take in how a body looks in the next frame. `color` [3] is its entry of `recolorings`."""
        self.scales[body] += LEARNING_RATE * (scale - self.scales[body])
        self.blurs[body] += LEARNING_RATE * (blur - self.blurs[body])
        self.masses[body] += LEARNING_RATE * (mass - self.masses[body])
        self.likenesses[body] += LEARNING_RATE * (likeness - SLACK - self.likenesses[body])
        self.recolorings[body] += LEARNING_RATE * (color - self.recolorings[body])

    def note_spot(self, body: int, across: float, down: float, radius: float) -> None:
        """Shading moves a spot's peak off a body's centre by much the same in every frame, unless it is covered."""
        if math.hypot(across, down) < radius / 2:
            self.spot_offsets[body] = (across, down)

    def start(self, body: int, x: float, y: float) -> Pose:
        """A body at a point, as it last looked."""
        return Pose(x, y, float(self.yaws[body]), float(self.scales[body]))

    def distance_costs(self, points: Floats, radii: Floats) -> Floats:
        """What speaks against each body being at each of some points [N, 2]: [N, O]."""
        return _distance_costs(points, self.points, self.steps, radii)


@kernel
def _distance_costs(points: Array, last: Array, steps: Array, radii: Array) -> Array:
    costs = np.full((len(points), len(last)), FAR)
    for point in range(len(points)):
        for body in range(len(last)):
            across = points[point, 0] - last[body, 0] - steps[body, 0]
            down = points[point, 1] - last[body, 1] - steps[body, 1]
            square = across**2 + down**2
            if not math.isnan(square):
                costs[point, body] *= square / (square + (NEAR * radii[body]) ** 2)
    return costs
