"""Draw marks on one panel of a clip. Points are shares of its width and height, and may be NaN."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from PIL import Image, ImageDraw

from wmladder.envs.core.arrays import Array, Floats

Color = tuple[int, ...]

WIDTH = 192  # px
HEIGHTS = (96, 384)  # px, the least and the most
REACH = 2.0  # panels from the middle, beyond which a point is not drawn
WHITE = (255, 255, 255)


def panel_size(frame: Array) -> tuple[int, int]:
    """The width and height in px at which a frame [H, W, 3] is shown."""
    height, width = frame.shape[:2]
    return WIDTH, int(np.clip(round(WIDTH * height / width), *HEIGHTS))


class Canvas:
    """A panel's picture."""

    def __init__(self, image: Image.Image) -> None:
        self.image = image
        self._draw = ImageDraw.Draw(image)

    @classmethod
    def of(cls, frame: Array) -> Self:
        """A frame [H, W, 3]. A small one keeps its pixels sharp."""
        is_small = 2 * frame.shape[1] <= WIDTH
        resampling = Image.Resampling.NEAREST if is_small else Image.Resampling.BILINEAR
        return cls(Image.fromarray(frame).resize(panel_size(frame), resampling))

    @classmethod
    def faded(cls, frame: Array, black: int = 165) -> Self:
        """A frame [H, W, 3] in low contrast and grey, to draw on. Its black becomes the level `black`."""
        grey = (frame.mean(axis=-1) * 0.35 + black).astype(np.uint8)
        return cls(Image.fromarray(grey).resize(panel_size(frame), Image.Resampling.BILINEAR).convert("RGB"))

    def copy(self) -> Self:
        return type(self)(self.image.copy())

    def dots(self, points: Floats, radius: float, color: Color, outline: Color | None = None) -> None:
        """Draw a disc at each of the points [N, 2]."""
        for point in self._drawable(points):
            self._draw.circle(point, radius, fill=color, outline=outline)

    def ring(self, point: Floats, radius: float, color: Color, width: int = 1) -> None:
        for centre in self._drawable(point[None]):
            self._draw.circle(centre, radius, outline=color, width=width)

    def segments(self, starts: Floats, ends: Floats, color: Color, width: int = 1) -> None:
        """Draw a line from each start [N, 2] to its end [N, 2], where both are known."""
        known = self._is_near(starts) & self._is_near(ends)
        for start, end in zip(self._drawable(starts[known]), self._drawable(ends[known]), strict=True):
            self._draw.line([*start, *end], fill=color, width=width)

    def _drawable(self, points: Floats) -> Sequence[list[float]]:
        """The points [N, 2] that can be drawn, in px."""
        in_pixels: list[list[float]] = (points[self._is_near(points)] * self.image.size).tolist()
        return in_pixels

    @staticmethod
    def _is_near(points: Floats) -> Array:
        return np.asarray((np.abs(points - 0.5) <= REACH).all(axis=-1))  # False for NaN
