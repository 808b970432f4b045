"""Draw how a workbench looks. Some pairs of bench top and wall are kept for the test split."""

import colorsys
import itertools
import math
from dataclasses import replace

from wmladder.envs.core.arrays import Vec3
from wmladder.envs.core.camera import Camera
from wmladder.envs.render.solids.parts import Material, Part
from wmladder.envs.workbench.dimensions import TRAY_HIGH, TRAY_LOW
from wmladder.envs.workbench.scene import EMPTY_BENCH, Look
from wmladder.scenarios.core.seeds import Draw, Split

TOPS = ("wood", "cloth", "metal", "stone")  # cloth is a mat on wood
WALLS = ("plain", "tiles", "stone", "wood")
ROOM_HUES = (0.04, 0.09, 0.13, 0.3, 0.52, 0.6)  # clay, sand, cream, sage, mist and slate
CAMERA_AZIMUTHS = (-12, 12)  # degrees
CAMERA_ELEVATIONS = (34, 43)  # degrees
CAMERA_DISTANCES = (1.24, 1.32)  # m
LIGHT_ELEVATIONS = (58, 74)  # degrees
LIGHT_AZIMUTHS = (25, 80)  # degrees to either side of the camera, so that shadows show
WALL_Y = 1.35  # m
FLOOR_Z = -0.8  # m
CABINETS = 4  # side by side, each of which may be missing
CABINET_PITCH = 0.5  # m

DARK_TOPS = (0.38, 0.48)  # brightness, in shifted scenes; training has 0.8 to 0.98
OTHER_AZIMUTHS = (22, 30)  # degrees to either side, in shifted scenes
OTHER_ELEVATIONS = (48, 54)  # degrees


def styles(split: Split) -> list[tuple[str, str]]:
    """The split's pairs of bench top and wall. Training has every top and every wall."""
    held_out = list(zip(TOPS, WALLS, strict=True))
    if split == "test":
        return held_out
    return [pair for pair in itertools.product(TOPS, WALLS) if pair not in held_out]


def tint(rng: Draw, saturations: tuple[float, float], values: tuple[float, float]) -> Vec3:
    """A colour such as rooms have."""
    hue = rng.choice(ROOM_HUES) + rng.uniform(-0.02, 0.02)
    return colorsys.hsv_to_rgb(hue, rng.uniform(*saturations), rng.uniform(*values))


def wood(rng: Draw, values: tuple[float, float], period: float = 0.5) -> Material:
    color = colorsys.hsv_to_rgb(rng.uniform(0.075, 0.11), rng.uniform(0.2, 0.38), rng.uniform(*values))
    return Material(color, "wood", period * rng.uniform(0.8, 1.3))


def draw_look(rng: Draw) -> Look:
    choices = styles(rng.split)
    top, wall = choices[rng.integers(len(choices))]
    bench = wood(rng, (0.85, 0.98))
    mat = []
    if top == "cloth":
        mat = [_mat(Material(tint(rng, (0.06, 0.18), (0.8, 0.95)), "cloth", 0.5))]
    elif top != "wood":
        bench = Material(tint(rng, (0.0, 0.08), (0.8, 0.92)), top, 0.6)
    return Look(
        bench=bench,
        rim=wood(rng, (0.62, 0.8), 0.3),
        room=(*mat, *_room(rng, wall)),
        light=draw_light(rng, LIGHT_ELEVATIONS),
        ambient=rng.uniform(0.66, 0.76),
        camera=_camera(rng, rng.uniform(*CAMERA_AZIMUTHS), CAMERA_ELEVATIONS),
    )


def draw_light(rng: Draw, elevations: tuple[float, float]) -> Vec3:
    """A direction towards the light, not of unit length."""
    azimuth = rng.sign() * math.radians(rng.uniform(*LIGHT_AZIMUTHS))
    return math.sin(azimuth), -math.cos(azimuth), math.tan(math.radians(rng.uniform(*elevations)))


def other_paint(rng: Draw, look: Look) -> Look:
    """A dark, tiled bench within pale rims."""
    bench = Material(tint(rng, (0.02, 0.1), DARK_TOPS), "tiles", 0.4)
    rim = Material(tint(rng, (0.0, 0.08), (0.88, 0.96)), "metal", 0.3)
    room = tuple(part for part in look.room if part.material.texture != "cloth")
    return replace(look, bench=bench, rim=rim, room=room)


def other_camera(rng: Draw, look: Look) -> Look:
    """A camera that stands higher, and to one side."""
    return replace(look, camera=_camera(rng, rng.sign() * rng.uniform(*OTHER_AZIMUTHS), OTHER_ELEVATIONS))


def _camera(rng: Draw, azimuth: float, elevations: tuple[float, float]) -> Camera:
    return replace(
        EMPTY_BENCH.camera,
        azimuth=math.radians(azimuth),
        elevation=math.radians(rng.uniform(*elevations)),
        distance=rng.uniform(*CAMERA_DISTANCES),
    )


def _mat(material: Material) -> Part:
    """It fills the tray, and lies under any mark."""
    middle = (TRAY_LOW[1] + TRAY_HIGH[1]) / 2
    return Part("box", (TRAY_HIGH[0], TRAY_HIGH[1] - middle, 0.0011), (0.0, middle, -0.001), material=material)


def _room(rng: Draw, wall: str) -> list[Part]:
    """A wall and a floor, and cabinets with things on them. The camera looks down, so they lie below the bench."""
    paint = wood(rng, (0.7, 0.9), 0.8) if wall == "wood" else Material(tint(rng, (0.02, 0.2), (0.8, 0.98)), wall, 0.6)
    parts = [
        Part("box", (3.0, 0.02, 1.2), (0.0, WALL_Y, -0.3), material=paint),
        Part("box", (3.0, 0.6, 0.02), (0.0, WALL_Y - 0.6, FLOOR_Z), material=wood(rng, (0.45, 0.7), 0.9)),
    ]
    doors = Material(tint(rng, (0.02, 0.25), (0.5, 0.95)), gloss=0.1)
    first = rng.uniform(-0.5, 0.5) * CABINET_PITCH - (CABINETS - 1) * CABINET_PITCH / 2
    for index in range(CABINETS):
        if rng.random() < 0.75:
            parts += _cabinet(rng, first + index * CABINET_PITCH, doors)
    return parts


def _cabinet(rng: Draw, x: float, doors: Material) -> list[Part]:
    top = rng.uniform(-0.36, -0.26)
    half_height = (top - FLOOR_Z) / 2
    half_width = rng.uniform(0.19, 0.24)
    y = WALL_Y - 0.17
    radius = rng.uniform(0.03, 0.06)
    height = rng.uniform(0.04, 0.08)
    thing = Material(tint(rng, (0.1, 0.35), (0.45, 0.95)), gloss=0.3)
    return [
        Part("box", (half_width, 0.15, half_height), (x, y, top - half_height), material=doors),
        Part("box", (0.06, 0.01, 0.008), (x, y - 0.16, top - 0.06), material=Material((0.3, 0.3, 0.32))),
        Part(
            "cylinder" if rng.random() < 0.5 else "box",
            (radius, radius, height),
            (x + rng.uniform(-0.12, 0.12), y - 0.04, top + height),
            (0.0, 0.0, rng.angle()),
            thing,
        ),
    ]
