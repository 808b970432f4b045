"""What a renderer takes and gives."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

from wmladder.envs.core.arrays import Array, Bools, Floats, Frames


@dataclass(frozen=True)
class Footage:
    """Frames, and how much of each body they show."""

    frames: Frames  # [T, H, W, 3]
    visible: Floats  # [T, O]; share of the body's outline that nothing covers
    hidden: Bools  # [T, O]; the frame would be the same without the body, shadow included

    def __getitem__(self, span: slice) -> "Footage":
        return Footage(self.frames[span], self.visible[span], self.hidden[span])


@dataclass(frozen=True)
class Surfaces:
    """What the ray through each pixel's centre meets."""

    masks: Array  # uint8 [T, H, W]; 0 for anything static, else 1 + the body's index
    depth: Floats  # float32 [T, H, W]; metres along the camera's axis


class Renderer(ABC):
    """Draws one scene's bodies at poses [T, O, (x, y, yaw)]. A body whose x is NaN is left out."""

    @abstractmethod
    def film(self, poses: Floats) -> Footage: ...

    @abstractmethod
    def surfaces(self, poses: Floats) -> Surfaces: ...

    def frames(self, poses: Floats) -> Frames:
        """uint8 [T, H, W, 3]"""
        return self.film(poses).frames

    def sight(self, poses: Floats) -> tuple[Floats, Bools]:
        """`Footage`'s visible and hidden, for which a renderer may not need to draw."""
        footage = self.film(poses)
        return footage.visible, footage.hidden

    def close(self) -> None:  # noqa: B027 (most renderers hold nothing)
        """Release what the renderer holds."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
