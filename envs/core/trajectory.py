"""What happens in a scene, frame by frame."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from wmladder.envs.core.arrays import Bools, Floats
from wmladder.envs.core.camera import Camera


@dataclass(frozen=True)
class Trajectory:
    """The state of O bodies in some frames.

    All fields share their leading axes: [T] for a clip, [R, T] for R runs, and none for one frame. Indexing, and
    every `axis` here, applies to those. Arrays may be shared between trajectories, and must not be edited.
    """

    positions: Floats  # [..., O, 3], m; NaN leaves a body out of the picture
    orientations: Floats  # [..., O, 3], rotation vectors in rad; NaN for a body that is a bare point
    velocities: Floats  # [..., O, 3], m/s
    cameras: Floats  # [..., 3, 4], from positions to (column, row, 1) as shares of the image's sides
    rewards: Floats  # [...], earned since the frame before
    state: Floats  # [..., S]; only the scene's own kind looks into it

    @classmethod
    def of(
        cls,
        camera: Camera,
        positions: Floats,
        velocities: Floats,
        *,
        orientations: Floats | None = None,
        rewards: Floats | None = None,
        state: Floats | None = None,
    ) -> Self:
        """Build a trajectory under one camera. By default its bodies are points, with no reward or further state."""
        shape = positions.shape[:-2]
        return cls(
            positions=positions,
            orientations=np.full(positions.shape, np.nan) if orientations is None else orientations,
            velocities=velocities,
            cameras=np.broadcast_to(camera.unit_matrix, (*shape, 3, 4)),
            rewards=np.zeros(shape) if rewards is None else rewards,
            state=np.zeros((*shape, 0)) if state is None else state,
        )

    @classmethod
    def concatenate(cls, parts: Sequence[Self], axis: int = 0) -> Self:
        """Join trajectories along an axis that they have."""
        fields = zip(*(part.arrays for part in parts), strict=True)
        return cls(*(np.concatenate(arrays, axis) for arrays in fields))

    @property
    def arrays(self) -> tuple[Floats, ...]:
        """The fields, in order."""
        return self.positions, self.orientations, self.velocities, self.cameras, self.rewards, self.state

    @property
    def shape(self) -> tuple[int, ...]:
        """The leading axes."""
        return self.positions.shape[:-2]

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: Any) -> Self:
        return self.map(lambda array: array[index])

    def map(self, function: Callable[[Floats], Floats]) -> Self:
        """Apply a function of the leading axes to every field."""
        return type(self)(*(function(array) for array in self.arrays))

    def repeat(self, count: int, axis: int) -> Self:
        return self.map(lambda array: array.repeat(count, axis))

    def mean_run(self) -> Self:
        """The mean of runs [R, T], as one run [1, T]."""
        return self.map(lambda array: array.mean(axis=0, keepdims=True))

    def towards(self, other: Self, share: float | Floats) -> Self:
        """Go `share` of the way to another trajectory. `share` is a number, or broadcasts over the leading axes."""
        blended = []
        for own, theirs in zip(self.arrays, other.arrays, strict=True):
            trailing = own.ndim - len(self.shape)
            weight = np.reshape(share, np.shape(share) + (1,) * trailing)
            blended.append(own + weight * (theirs - own))
        return type(self)(*blended)

    def with_positions(self, positions: Floats) -> Self:
        return replace(self, positions=positions)

    def without(self, absent: Bools) -> Self:
        """Leave out the bodies that `absent` [..., O] marks."""
        return self.with_positions(np.where(absent[..., None], np.nan, self.positions))

    def with_bodies_of(self, other: Self, taken: Bools) -> Self:
        """Take the bodies that `taken` [..., O] marks from another trajectory."""
        return replace(
            self,
            positions=np.where(taken[..., None], other.positions, self.positions),
            orientations=np.where(taken[..., None], other.orientations, self.orientations),
            velocities=np.where(taken[..., None], other.velocities, self.velocities),
        )

    def same_as(self, other: Self) -> bool:
        """Whether the two are equal bit for bit."""
        pairs = zip(self.arrays, other.arrays, strict=True)
        return all(np.array_equal(own, theirs, equal_nan=True) for own, theirs in pairs)

    def project(self, positions: Floats) -> Floats:
        """Map positions [..., O, 3] through each frame's camera, to shares of the image's sides [..., O, 2]."""
        image = positions @ self.cameras[..., :3].swapaxes(-1, -2) + self.cameras[..., None, :, 3]
        return np.asarray(image[..., :2] / image[..., 2:])
