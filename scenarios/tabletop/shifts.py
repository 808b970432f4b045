"""Looks and cameras that no training scene has."""

import colorsys
import math
from dataclasses import replace

from wmladder.envs.core.camera import Camera
from wmladder.envs.render.primitives import Paint
from wmladder.envs.tabletop.scene import Look
from wmladder.scenarios.core.seeds import Draw

DARK_FLOORS = (0.36, 0.46)  # brightness; training has 0.78 to 0.92
PALE_WALLS = (0.78, 0.9)  # training has 0.36 to 0.54
PALE_BACKDROPS = (0.55, 0.7)  # training has 0.14 to 0.26
CAMERA_TURNS = (15, 25)  # degrees to either side; training has up to 4
CAMERA_ELEVATIONS = (48, 53)  # degrees; training has 58 to 66
CAMERA_DISTANCES = (3.0, 3.1)  # m, so that the table's corners stay in view


def other_paint(rng: Draw, look: Look) -> Look:
    """A dark, striped floor between pale walls."""
    hue = rng.random()
    saturation = rng.uniform(0.03, 0.13)
    brightness = rng.uniform(*DARK_FLOORS)
    floor, stripe, wall, backdrop = (
        colorsys.hsv_to_rgb(hue, saturation, value)
        for value in (brightness, brightness - 0.08, rng.uniform(*PALE_WALLS), rng.uniform(*PALE_BACKDROPS))
    )
    return replace(look, floor=Paint(floor, stripe, "stripes", look.floor.period), wall=wall, backdrop=backdrop)


def other_camera(rng: Draw, look: Look) -> Look:
    """A camera that stands lower, and to one side."""
    azimuth = rng.sign() * math.radians(rng.uniform(*CAMERA_TURNS))
    elevation = math.radians(rng.uniform(*CAMERA_ELEVATIONS))
    return replace(look, camera=Camera(azimuth, elevation, rng.uniform(*CAMERA_DISTANCES)))
