"""Draw how a scene looks. Some pairs of palette and floor pattern are kept for the test split."""

import colorsys
import itertools
import json
import math
from dataclasses import dataclass
from functools import cache

from wmladder import assets
from wmladder.envs.core.arrays import Vec3
from wmladder.envs.core.camera import Camera
from wmladder.envs.render.primitives import Paint
from wmladder.envs.tabletop.scene import Look
from wmladder.scenarios.core.seeds import Draw, Split

FLOORS = ("checker", "planks", "tiles", "dots")
LIGHT_ELEVATIONS = (55, 72)  # degrees
CAMERA_AZIMUTHS = (-4, 4)  # degrees
CAMERA_ELEVATIONS = (58, 66)  # degrees
CAMERA_DISTANCES = (2.58, 2.7)  # m


@dataclass(frozen=True)
class Palette:
    """Hues far enough apart for the readout to tell bodies by colour. The pusher is always the blue."""

    pusher: Vec3
    objects: tuple[Vec3, ...]


@cache
def palettes() -> dict[str, Palette]:
    """Every palette, by name."""
    by_name = {}
    for name, entry in json.loads(assets.read_text("palettes.json")).items():
        objects = tuple(tuple(color) for color in entry["objects"])
        by_name[name] = Palette(tuple(entry["pusher"]), objects)
    return by_name


def styles(split: Split) -> list[tuple[str, str]]:
    """The split's pairs of palette and floor. Training has every palette and every floor."""
    held_out = list(zip(palettes(), FLOORS, strict=False))
    if split == "test":
        return held_out
    return [pair for pair in itertools.product(palettes(), FLOORS) if pair not in held_out]


def draw_look(rng: Draw) -> tuple[Look, Palette]:
    """Draw a scene's look and its bodies' palette. The floor, walls and backdrop are shades of one faint tint."""
    choices = styles(rng.split)
    palette_name, pattern = choices[rng.integers(len(choices))]
    hue = rng.random()
    saturation = rng.uniform(0.03, 0.13)

    def shade(brightness: float) -> Vec3:
        return colorsys.hsv_to_rgb(hue, saturation, brightness)

    floor_brightness = rng.uniform(0.78, 0.92)
    light = _draw_light(rng)
    contrast = rng.uniform(0.07, 0.14)
    period = rng.uniform(0.22, 0.4)  # m
    floor = Paint(shade(floor_brightness), shade(floor_brightness - contrast), pattern, period)
    wall = shade(rng.uniform(0.36, 0.54))
    backdrop = shade(rng.uniform(0.14, 0.26))
    ambient = rng.uniform(0.55, 0.66)
    camera = _draw_camera(rng)
    look = Look(floor=floor, wall=wall, backdrop=backdrop, light=light, ambient=ambient, camera=camera)
    return look, palettes()[palette_name]


def _draw_light(rng: Draw) -> Vec3:
    """A direction towards the light, not of unit length."""
    azimuth = rng.angle()
    elevation = math.radians(rng.uniform(*LIGHT_ELEVATIONS))
    return (math.cos(azimuth), math.sin(azimuth), math.tan(elevation))


def _draw_camera(rng: Draw) -> Camera:
    """A camera that looks down at the table from its near side."""
    azimuth = math.radians(rng.uniform(*CAMERA_AZIMUTHS))
    elevation = math.radians(rng.uniform(*CAMERA_ELEVATIONS))
    distance = rng.uniform(*CAMERA_DISTANCES)
    return Camera(azimuth=azimuth, elevation=elevation, distance=distance)
