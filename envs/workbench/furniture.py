"""What every workbench has beside its scene's own things: the bench, its rims, and the arm."""

from wmladder.envs.render.solids.parts import Material, Part
from wmladder.envs.workbench.dimensions import (
    FINGER,
    HAND_LENGTH,
    LINK,
    PALM,
    RIM_HEIGHT,
    SHOULDER,
    TRAY_HIGH,
    TRAY_LOW,
)
from wmladder.envs.workbench.scene import Fixture, Look, Patch, WorkbenchScene

RIM_HALF_WIDTH = 0.012  # m
RIM_BOUNCE = 0.85
BENCH_BACK = 0.47  # m
PAINT_THICKNESS = 0.0004  # m; half that of a mark or a patch

WHITE = Material((0.93, 0.93, 0.92), gloss=0.25)
STEEL = Material((0.66, 0.68, 0.71), "metal", 0.3, gloss=0.5)
BLUE = Material((0.12, 0.3, 0.78), gloss=0.3)  # no object has it, so a readout can look for the palm

_PALM_BOTTOM = 2 * FINGER[2]
_NECK = (HAND_LENGTH - _PALM_BOTTOM - 2 * PALM[2]) / 2
HAND_PARTS = (  # about the tip
    Part("box", PALM, (0.0, 0.0, _PALM_BOTTOM + PALM[2]), material=BLUE),
    Part("cylinder", (0.014, 0.014, _NECK), (0.0, 0.0, HAND_LENGTH - _NECK), material=STEEL),
)
LINK_PARTS = tuple(Part("capsule", (radius, radius, LINK / 2 + radius), material=WHITE) for radius in (0.025, 0.02))


def rims(look: Look) -> list[Fixture]:
    (left, front), (right, back) = TRAY_LOW, TRAY_HIGH
    half = RIM_HALF_WIDTH
    z = RIM_HEIGHT / 2
    middle = (front + back) / 2
    boxes = [((right + 2 * half, half, z), (0.0, y, z)) for y in (front - half, back + half)]
    boxes += [((half, back - middle, z), (x, middle, z)) for x in (left - half, right + half)]
    return [Fixture("box", size, center, material=look.rim, bounce=RIM_BOUNCE) for size, center in boxes]


def static_parts(scene: WorkbenchScene) -> list[Part]:
    """All that is drawn and stands still. The bench's top comes first."""
    x, y, z = SHOULDER
    return [
        Part("box", (1.2, 0.7, 0.02), (0.0, BENCH_BACK - 0.7, -0.02), material=scene.look.bench),
        *rims(scene.look),
        Part("cylinder", (0.055, 0.055, 0.012), (x, y, 0.012), material=STEEL),
        Part("cylinder", (0.036, 0.036, z / 2), (x, y, z / 2), material=WHITE),
        Part("sphere", (0.04, 0.04, 0.04), SHOULDER, material=STEEL),
        *scene.fixtures,
        *map(_painted, scene.patches),
        *scene.look.room,
    ]


def _painted(patch: Patch) -> Part:
    material = Material((0.9, 0.9, 0.88), "grit", 0.3) if patch.jolt else Material((0.6, 0.6, 0.59))
    return Part("box", (*patch.size, PAINT_THICKNESS), patch.center, (0.0, 0.0, patch.yaw), material)
