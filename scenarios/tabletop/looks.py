"""Draw how a scene looks. Some pairs of palette and floor pattern are kept for the test split."""

import colorsys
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


@dataclass(frozen=True)
class Palette:
    """Hues far enough apart for the readout to tell bodies by colour. The pusher is always the blue."""

    pusher: Vec3
    objects: tuple[Vec3, ...]


@cache
def palettes() -> dict[str, Palette]:
    entries = json.loads(assets.read_text("palettes.json"))
    return {
        name: Palette(tuple(entry["pusher"]), tuple(map(tuple, entry["objects"]))) for name, entry in entries.items()
    }


def styles(split: Split) -> list[tuple[str, str]]:
    """The split's pairs of palette and floor. Training has every palette and every floor."""
    return [
        (palette, floor)
        for i, palette in enumerate(palettes())
        for j, floor in enumerate(FLOORS)
        if (i == j) == (split == "test")
    ]


def draw_look(rng: Draw) -> tuple[Look, Palette]:
    choices = styles(rng.split)
    palette, floor = choices[rng.integers(len(choices))]
    hue, saturation, value = rng.random(), rng.uniform(0.03, 0.13), rng.uniform(0.78, 0.92)
    bearing, elevation = rng.angle(), math.radians(rng.uniform(55, 72))
    look = Look(
        floor=Paint(
            colorsys.hsv_to_rgb(hue, saturation, value),
            colorsys.hsv_to_rgb(hue, saturation, value - rng.uniform(0.07, 0.14)),
            floor,
            rng.uniform(0.22, 0.4),
        ),
        wall=colorsys.hsv_to_rgb(hue, saturation, rng.uniform(0.36, 0.54)),
        backdrop=colorsys.hsv_to_rgb(hue, saturation, rng.uniform(0.14, 0.26)),
        light=(math.cos(bearing), math.sin(bearing), math.tan(elevation)),
        ambient=rng.uniform(0.55, 0.66),
        camera=Camera(
            azimuth=math.radians(rng.uniform(-4, 4)),
            elevation=math.radians(rng.uniform(58, 66)),
            distance=rng.uniform(2.58, 2.7),
        ),
    )
    return look, palettes()[palette]
