"""What the readout needs of a kind of world: its background, and each body drawn alone."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from wmladder.envs.core.arrays import Array, Floats, Frames

# Planes of a sprite. The first three are red, green and blue, each multiplied by COVER.
COVER = 3  # share of the pixel in which the body shows
SHADOW = 4  # share of the background's light that the body's shadow takes
DEPTH = 5  # distance from the camera
SPRITE_PLANES = 6


class Pose(NamedTuple):
    """Where a body is drawn."""

    x: float  # px, of its centre
    y: float
    yaw: float  # rad
    scale: float  # times its true size


class Sprite(NamedTuple):
    """One body, in the window of the image that it and its shadow touch."""

    top: int
    left: int
    planes: Array  # float32 [SPRITE_PLANES, h, w]
    area: float  # px^2 that it would cover if nothing stood in front of it


class Scenery:
    """One scene without its bodies, at one size, with square pixels.

    Attributes:
        background: Its picture, [H, W, 3].
        surfaces: The share of each pixel that each large surface covers, [N, H, W]. A model may repaint any of them.
        lighting: Those shares, each times how brightly the surface is lit there, from 0 to 1.
    """

    background: Frames
    surfaces: Floats
    lighting: Floats


class Painter(Scenery, ABC):
    """Draws a scene's bodies one at a time. It does not know where any of them is.

    Attributes:
        colors: About how each body's colour comes out, [O, 3] in 8-bit levels.
        radii: About the radius of a disc that covers as much as each body does, [O] in pixels.
        periods: The turn after which each body looks the same again, [O] in radians; 0 if every turn does.
    """

    colors: Floats
    radii: Floats
    periods: Floats

    @abstractmethod
    def draw(self, body: int, pose: Pose, *, on_top: bool) -> Sprite:
        """Draw a body. With `on_top`, the static scene covers none of it."""

    @abstractmethod
    def locate(self, points: Floats) -> Floats:
        """The positions [..., O, 3] in metres of bodies whose centres show at points [..., O, 2]."""

    @abstractmethod
    def project(self, positions: Floats) -> Floats:
        """The points [..., O, 2] at which positions [..., O, 3] show."""
