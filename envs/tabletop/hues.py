"""Bodies are told apart by hue: each of a scene's has one of six."""

import colorsys

import numpy as np

from wmladder.envs.core.arrays import Array
from wmladder.envs.tabletop.scene import Scene

HUES = {"blue": 0.64, "red": 0.0, "yellow": 0.14, "green": 0.33, "cyan": 0.5, "magenta": 0.83}  # blue is the pusher's


def hue_slots(scene: Scene) -> Array:
    """[O]: the place in HUES that is nearest each body's colour."""
    hues = np.array([colorsys.rgb_to_hsv(*body.color)[0] for body in scene.bodies])
    return np.asarray(np.cos(2 * np.pi * (hues[:, None] - list(HUES.values()))).argmax(axis=1))
