"""Where a prediction puts each body."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from wmladder.envs.core.arrays import Array, Floats

FOUND, MISSING, DOUBLED = range(3)


@dataclass(frozen=True)
class Reading:
    """Bodies over time. The leading axes are [T] for a clip and [S, T] for several samples."""

    positions: Floats  # [..., O, 3] in metres; NaN unless found
    yaw: Floats  # [..., O], modulo pi; NaN unless found and the shape shows it
    status: Array  # [..., O]; FOUND, MISSING or DOUBLED
    visible: Floats  # [..., O]; share of the body that is drawn
    stray: Floats  # [...]; strong colour that belongs to no body, in units of one body

    def __getitem__(self, index: Any) -> Self:
        return type(self)(*(values[index] for values in vars(self).values()))

    @classmethod
    def stack(cls, readings: list[Self]) -> Self:
        return cls(*map(np.stack, zip(*(vars(reading).values() for reading in readings), strict=True)))

    @classmethod
    def of_positions(cls, positions: Floats) -> Self:
        """Wrap positions that a model gave directly, which need no reading."""
        lost: Array = np.asarray(np.isnan(positions).any(axis=-1))
        return cls(positions, np.full(lost.shape, np.nan), lost * MISSING, 1.0 - lost, np.zeros(lost.shape[:-1]))

    @property
    def poses(self) -> Floats:
        """[..., O, (x, y, yaw)], for drawing."""
        return np.concatenate([self.positions[..., :2], np.nan_to_num(self.yaw)[..., None]], axis=-1)
