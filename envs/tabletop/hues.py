"""The six hues that tell bodies apart. Each body of a scene has a different one."""

import colorsys

import numpy as np

from wmladder.envs.core.arrays import Array
from wmladder.envs.core.scene import Scene

# In turns of the colour wheel. The first is the pusher's.
HUES = {"blue": 0.64, "red": 0.0, "yellow": 0.14, "green": 0.33, "cyan": 0.5, "magenta": 0.83}


def hue_slots(scene: Scene) -> Array:
    """The index in HUES of the hue nearest to each body's colour, [O]."""
    body_hues = np.array([colorsys.rgb_to_hsv(*body.color)[0] for body in scene.bodies])
    angles = 2 * np.pi * (body_hues[:, None] - list(HUES.values()))
    return np.asarray(np.cos(angles).argmax(axis=1))
