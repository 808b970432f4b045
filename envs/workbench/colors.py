"""The colours of the workbench's objects, by name. They are those of painted wood and plastic, and some lie close."""

import math

from wmladder.envs.core.arrays import Vec3

COLORS: dict[str, Vec3] = {
    "red": (0.76, 0.16, 0.14),
    "brick": (0.62, 0.24, 0.15),
    "orange": (0.92, 0.42, 0.1),
    "yellow": (0.93, 0.78, 0.1),
    "green": (0.2, 0.55, 0.25),
    "olive": (0.4, 0.48, 0.14),
    "teal": (0.1, 0.52, 0.52),
    "purple": (0.48, 0.26, 0.58),
    "pink": (0.85, 0.32, 0.5),
    "brown": (0.42, 0.25, 0.13),
}


def nearest_color(color: Vec3) -> int:
    """The index of the nearest of COLORS."""
    distances = [math.dist(color, other) for other in COLORS.values()]
    return distances.index(min(distances))


def color_name(color: Vec3) -> str:
    return list(COLORS)[nearest_color(color)]
