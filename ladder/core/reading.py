"""Where a prediction puts each body, and how well it draws."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from wmladder.envs.core.arrays import Array, Floats

FOUND, MISSING, DOUBLED = range(3)


@dataclass(frozen=True)
class Reading:
    """Bodies over time. The leading axes are [T] for a clip and [S, T] for several samples.

    From `uncertainty` on, a field is NaN where the readout does not measure it, and for a body that is not found.
    """

    positions: Floats  # [..., O, 3] in metres; NaN unless found
    orientations: Floats  # [..., O, 3], rotation vectors up to a body's symmetry; NaN where they do not show
    status: Array  # [..., O]; FOUND, MISSING or DOUBLED
    visible: Floats  # [..., O]; share of the body that is drawn
    stray: Floats  # [...]; what looks like a body and is none of the scene's, in units of one body
    uncertainty: Floats  # [..., O], m; the readout's own estimate of its error

    # How each body is drawn, [..., O]. A true frame has 1, 1, 1 and 0.
    opacity: Floats
    size: Floats  # width over the true body's
    likeness: Floats  # from 0 to 1; how much of what is drawn there the body's own shape explains
    color_drift: Floats  # from its true colour, as a share of the range of pixel values

    # How the frame as a whole is drawn, [...]. A true frame has 0 in each.
    camera_drift: Floats  # how far the picture has moved, as a share of its width
    background_drift: Floats  # from the true background, as a share of the range of pixel values
    blur: Floats  # standard deviation, as a share of the picture's width
    noise: Floats  # standard deviation, as a share of the range of pixel values

    @classmethod
    def of_positions(cls, positions: Floats) -> Self:
        """The reading of bare positions. A body that has NaN is missing."""
        lost = np.asarray(np.isnan(positions).any(axis=-1))
        bodies = lost.shape
        frames = lost.shape[:-1]
        return cls(
            positions=positions,
            orientations=np.full(positions.shape, np.nan),
            status=np.where(lost, MISSING, FOUND),
            visible=np.where(lost, 0.0, 1.0),
            stray=np.zeros(frames),
            uncertainty=np.full(bodies, np.nan),
            opacity=np.full(bodies, np.nan),
            size=np.full(bodies, np.nan),
            likeness=np.full(bodies, np.nan),
            color_drift=np.full(bodies, np.nan),
            camera_drift=np.full(frames, np.nan),
            background_drift=np.full(frames, np.nan),
            blur=np.full(frames, np.nan),
            noise=np.full(frames, np.nan),
        )

    @classmethod
    def stack(cls, readings: Sequence[Self]) -> Self:
        """Join readings along a new first axis."""
        columns = zip(*(reading.arrays for reading in readings), strict=True)
        return cls(*(np.stack(arrays) for arrays in columns))

    @property
    def arrays(self) -> tuple[Array, ...]:
        """The fields, in order."""
        return tuple(getattr(self, field.name) for field in fields(self))

    def __getitem__(self, index: Any) -> Self:
        return type(self)(*(array[index] for array in self.arrays))
