"""Where a prediction puts each body."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from wmladder.envs.core.arrays import Array, Floats

FOUND, MISSING, DOUBLED = range(3)


@dataclass(frozen=True)
class Reading:
    """Bodies over time. The leading axes are [T] for a clip and [S, T] for several samples."""

    positions: Floats  # [..., O, 3] in metres; NaN unless found
    orientations: Floats  # [..., O, 3], rotation vectors up to a body's symmetry; NaN where they do not show
    status: Array  # [..., O]; FOUND, MISSING or DOUBLED
    visible: Floats  # [..., O]; share of the body that is drawn
    stray: Floats  # [...]; what looks like a body and is none of the scene's, in units of one body

    @classmethod
    def of_positions(cls, positions: Floats) -> Self:
        """The reading of bare positions. A body that has NaN is missing."""
        lost = np.asarray(np.isnan(positions).any(axis=-1))
        return cls(
            positions=positions,
            orientations=np.full(positions.shape, np.nan),
            status=np.where(lost, MISSING, FOUND),
            visible=np.where(lost, 0.0, 1.0),
            stray=np.zeros(lost.shape[:-1]),
        )

    @classmethod
    def stack(cls, readings: Sequence[Self]) -> Self:
        """Join readings along a new first axis."""
        fields = zip(*(vars(reading).values() for reading in readings), strict=True)
        return cls(*(np.stack(arrays) for arrays in fields))

    def __getitem__(self, index: Any) -> Self:
        return type(self)(*(array[index] for array in vars(self).values()))
