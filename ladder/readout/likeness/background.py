"""A scene's background, as layers whose sums give the ways in which a model may colour it."""

import math

import numpy as np

from wmladder.envs.core.arrays import Array
from wmladder.ladder.readout.likeness.filters import as_planes, blur, halve
from wmladder.ladder.readout.likeness.painter import Scenery

EDGE_SHARE = 0.22  # of the half-size image: the pixels nearest to edges, of which every other is compared
FLAT_STEP = 9  # of the other pixels, one in so many is compared
EDGE_BLUR = 1.0  # px^2 of the half-size image, by which edges are widened first
BLUR_STEP = 0.25  # px between the blurs for which layers are kept
SAMPLE_STEP = 3  # px
LAYER_SCALE = 128.0  # levels; a mask times this is about as strong as a layer of colour
CONSTANT_LAYER = 3  # it follows red, green and blue


class Background:
    """The layers, and the pixels of the half-size image at which a frame is compared with them.

    Attributes:
        image: The true background, [3, H, W].
        layers: [N, H, W]. The first three are its red, green and blue.
        rows: Of the compared pixels, [P].
        columns: Likewise.
        samples: Pixels of the whole image that lie wholly on one surface or on none: [3, Q] of row, column and surface.
    """

    def __init__(self, scenery: Scenery) -> None:
        self.image = as_planes(scenery.background)
        self.layers = _layers(self.image, scenery)
        self._halved = halve(self.layers)
        self.rows, self.columns = _compared_pixels(self._halved[:3])
        compared = self._halved[:, self.rows, self.columns].astype(float)
        self._moments = compared @ compared.T / len(self.rows)
        self.samples = _samples(scenery.surfaces)
        self._blurred: dict[int, Array] = {}

    def blurred(self, variance: float) -> tuple[Array, float]:
        """The half-size layers under about this blur, in px^2 of the whole image, and the blur that they have."""
        level = round(math.sqrt(variance) / BLUR_STEP)
        kept = (level * BLUR_STEP) ** 2
        if level not in self._blurred:
            self._blurred[level] = blur(self._halved, kept / 4, edges=True)
        return self._blurred[level], kept

    def flat(self, color: Array) -> Array:
        """The weights [3, N] that give one colour [3] everywhere."""
        weights = np.zeros((3, len(self.layers)))
        weights[:, CONSTANT_LAYER] = color / LAYER_SCALE
        return weights

    def color_change(self, first: Array, second: Array) -> float:
        """The root mean square difference, in levels, between the sums of layers that two weights [3, N] give."""
        change = second - first
        return math.sqrt(max(float(np.vdot(change @ self._moments, change)), 0.0) / 3)


def _layers(image: Array, scenery: Scenery) -> Array:
    """Any affine change of colour, each surface's paint and pattern, and light that varies smoothly."""
    _, height, width = image.shape
    brightness = image.mean(axis=0)
    layers = [*image, np.full((height, width), LAYER_SCALE)]
    for surface, lighting in zip(scenery.surfaces, scenery.lighting, strict=True):
        inside = surface == 1
        plain = lighting * brightness[inside].sum() / max(lighting[inside].sum(), 1)
        layers.append(LAYER_SCALE * lighting)
        layers.append(np.where(inside, brightness - plain, 0))
    across = np.linspace(-1, 1, width)
    down = np.linspace(-1, 1, height)[:, None]
    layers += [brightness * across, brightness * down, brightness * (across**2 + down**2)]
    return np.array(layers, np.float32)


def _samples(surfaces: Array) -> Array:
    shares = surfaces[:, ::SAMPLE_STEP, ::SAMPLE_STEP]
    shares = np.concatenate([shares, 1 - shares.sum(axis=0, keepdims=True)])
    surface, rows, columns = np.nonzero(shares == 1)
    return np.array([SAMPLE_STEP * rows, SAMPLE_STEP * columns, surface])


def _compared_pixels(image: Array) -> tuple[Array, Array]:
    """The rows and columns of the pixels near edges, and of some others. None is on the image's border."""
    down, across = np.gradient(blur(image, EDGE_BLUR, edges=True), axis=(1, 2))
    steepness = (down**2 + across**2).sum(axis=0)[1:-1, 1:-1]
    chosen = steepness > np.quantile(steepness, 1 - EDGE_SHARE)
    chosen &= np.indices(chosen.shape).sum(axis=0) % 2 == 0
    chosen.flat[::FLAT_STEP] = True
    rows, columns = np.nonzero(chosen)
    return rows + 1, columns + 1
