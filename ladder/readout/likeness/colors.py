"""How like a body's colour a spot's is, and the change of hue and saturation that a frame's bodies share.

A grey background cannot show such a change, so the bodies themselves must. Colours are compared by the direction in
which they differ from the background, which opacity and blur leave alone.
"""

import math
from typing import NamedTuple

import numpy as np

from wmladder.envs.core.arrays import Array, Vec3
from wmladder.envs.core.jit import inline, kernel

LUMA = (0.299, 0.587, 0.114)  # of red, green and blue; a change of saturation keeps it
BRIGHTNESS_WEIGHT = 0.5  # beside colour, since shading and shadows change it
ANGLE_SPREAD = math.radians(15)  # of a spot's direction from its body's
UNLIKE = 5.0  # the most that one spot can cost a shift
LEAST_OPACITY = 0.05
MOST_OPACITY = 1.3  # a spot with more contrast than this is less and less like the body
OPACITY_SPREAD = 0.4  # of the logarithm of that excess

HUE_STEP = math.radians(7.5)
HUE_STEPS = 8  # each way from the frame before
HUE_SPREAD = math.radians(25)  # of a change from one frame to the next
HUE_DRIFT_SPREAD = math.radians(90)  # of the change from the true colours
SATURATIONS = (0.0, 0.25, 0.5, 0.75, 1.0, 1.4, 2.0)
SATURATION_COSTS = (4.0, 2.5, 0.6, 0.15, 0.0, 0.15, 0.6)  # of each; without colour, any shadow is like a body
SATURATION_SPREAD = 0.8  # of a change from one frame to the next


class ColorShift(NamedTuple):
    hue: float = 0.0  # rad
    saturation: float = 1.0  # a factor

    def is_near(self, other: "ColorShift") -> bool:
        return abs(self.hue - other.hue) < 1.5 * HUE_STEP and abs(self.saturation - other.saturation) < 0.45


@inline
def _opponent(red: float, green: float, blue: float) -> Vec3:
    """A colour on three axes at right angles: grey, red against green, and blue against yellow."""
    return ((red + green + blue) / math.sqrt(3), (red - green) / math.sqrt(2), (red + green - 2 * blue) / math.sqrt(6))


@kernel
def shifted_colors(colors: Array, hue: float, saturation: float, gains: Array, offsets: Array) -> Array:
    """True colours [O, 3] as a frame would show them."""
    cos = saturation * math.cos(hue)
    sin = saturation * math.sin(hue)
    result = np.empty(colors.shape)
    for body in range(len(colors)):
        grey, u, v = _opponent(colors[body, 0], colors[body, 1], colors[body, 2])
        luma = LUMA[0] * colors[body, 0] + LUMA[1] * colors[body, 1] + LUMA[2] * colors[body, 2]
        grey = luma + saturation * (grey / math.sqrt(3) - luma)
        turned_u = (cos * u - sin * v) / math.sqrt(2)
        turned_v = (sin * u + cos * v) / math.sqrt(6)
        turned = (grey + turned_u + turned_v, grey - turned_u + turned_v, grey - 2 * turned_v)
        for channel in range(3):
            result[body, channel] = min(max(gains[channel] * turned[channel] + offsets[channel], 0.0), 255.0)
    return result


@kernel
def color_costs(contrasts: Array, behind: Array, colors: Array) -> Array:
    """How unlike each of some spots [N, 3] is to each colour [O, 3], in squared standard deviations: [N, O]."""
    costs = np.empty((len(contrasts), len(colors)))
    for spot in range(len(contrasts)):
        seen = _opponent(contrasts[spot, 0], contrasts[spot, 1], contrasts[spot, 2])
        seen_length = math.sqrt(_dot(seen, seen)) + 1e-9
        for body in range(len(colors)):
            red = colors[body, 0] - behind[spot, 0]
            green = colors[body, 1] - behind[spot, 1]
            blue = colors[body, 2] - behind[spot, 2]
            expected = _opponent(red, green, blue)
            length = math.sqrt(_dot(expected, expected)) + 1e-9
            cosine = _dot(seen, expected) / (seen_length * length)
            costs[spot, body] = 2 * (1 - cosine) / ANGLE_SPREAD**2
            if seen_length > MOST_OPACITY * length:
                costs[spot, body] += (math.log(seen_length / (MOST_OPACITY * length)) / OPACITY_SPREAD) ** 2
    return costs


@inline
def _dot(first: Vec3, second: Vec3) -> float:
    return BRIGHTNESS_WEIGHT**2 * first[0] * second[0] + first[1] * second[1] + first[2] * second[2]


@kernel
def likeliest_shift(
    contrasts: Array,
    behind: Array,
    colors: Array,
    gains: Array,
    offsets: Array,
    last: ColorShift,
    other_costs: Array,
) -> tuple[float, float]:
    """The shift under which some spots [N, 3] are most like the bodies.

    `other_costs` [N, O] is what else speaks against each pair.
    """
    best = (last.hue, last.saturation)
    least = math.inf
    for tried in range(2 * HUE_STEPS + 1):
        turn = (tried + 1) // 2 * (-1) ** tried  # the smallest first, so that most of the others need no look
        hue = last.hue + turn * HUE_STEP
        for index in range(len(SATURATIONS)):
            saturation = SATURATIONS[index]
            total = SATURATION_COSTS[index] + (turn * HUE_STEP / HUE_SPREAD) ** 2 + (hue / HUE_DRIFT_SPREAD) ** 2
            total += ((saturation - last.saturation) / SATURATION_SPREAD) ** 2
            if total >= least:
                continue
            costs = color_costs(contrasts, behind, shifted_colors(colors, hue, saturation, gains, offsets))
            for spot in range(len(costs)):
                cheapest = UNLIKE
                for body in range(len(colors)):
                    cheapest = min(cheapest, costs[spot, body] + other_costs[spot, body])
                total += cheapest
            if total < least:
                least = total
                best = (hue, saturation)
    return best


@kernel
def opacity_and_drift(colors: Array, recoloring: Array) -> tuple[float, Array, float]:
    """Part a fit's contrast into an opacity and a change of its true colour, [3], and give that change's size.

    `colors` is the fit's, and `recoloring` [3] what the frame as a whole does to the body's colour.
    """
    along = 0.0
    length = 1e-9
    for channel in range(3):
        expected = colors[0, channel] + recoloring[channel] - colors[1, channel]
        along += colors[2, channel] * expected
        length += expected**2
    opacity = min(max(along / length, LEAST_OPACITY), 1.0)
    drift = np.empty(3)
    square = 0.0
    for channel in range(3):
        shown = min(max(colors[1, channel] + colors[2, channel] / opacity, 0.0), 255.0)
        drift[channel] = shown - colors[0, channel]
        square += drift[channel] ** 2 / 3
    return opacity, drift, math.sqrt(square)
