"""Draw the sizes and the colours of a workbench's objects."""

from collections.abc import Sequence

from wmladder.envs.core.arrays import Vec3
from wmladder.envs.core.errors import InputError
from wmladder.envs.workbench.colors import COLORS, color_name
from wmladder.envs.workbench.scene import LONG, Solid
from wmladder.scenarios.core.seeds import Draw

RADII = (0.022, 0.027)  # m
PROPORTIONS: dict[str, Vec3] = {  # half extents, in radii
    "ball": (1.0, 1.0, 1.0),
    "block": (1.0, 1.0, 1.0),
    "can": (0.9, 0.9, 1.4),
    "capsule": (0.8, 0.8, 1.8),
    "puck": (1.15, 1.15, 0.55),
    "tin": (1.15, 1.15, 0.8),
    "cup": (1.5, 1.5, 1.1),
    "tee": (1.6, 1.6, 0.55),
    "dumbbell": (0.8, 0.8, 2.0),
}
LYING = ("capsule", "dumbbell")  # unless told
ROLLING = ("can", "capsule", "dumbbell", "puck", "tin")  # when they lie
SHARED_COLOR = 0.5  # chance that an object has the colour of an earlier one, where only one of the two is long


def draw_size(rng: Draw, shape: str, scale: float = 1.0) -> Vec3:
    radius = scale * rng.uniform(*RADII)
    x, y, z = PROPORTIONS[shape]
    return x * radius, y * radius, z * radius


def tall_block(rng: Draw, scale: float = 1.0) -> Vec3:
    """The half extents of a block that is easily toppled along its x axis."""
    return scale * rng.uniform(0.013, 0.016), scale * rng.uniform(0.022, 0.027), scale * rng.uniform(0.042, 0.047)


def described(body: Solid) -> str:
    """As in `the red block`."""
    return f"the {color_name(body.color)} {body.shape}"


class Paints:
    """Hands out a scene's colours."""

    def __init__(self, rng: Draw) -> None:
        self._rng = rng
        colors = list(COLORS.values())
        self._spare: list[Vec3] = [colors[index] for index in rng.permutation(len(colors))]

    def spare_color(self) -> Vec3:
        """Take a colour that no object has."""
        if not self._spare:
            raise InputError(f"A scene has colours for {len(COLORS)} objects. Use fewer.")
        return self._spare.pop()

    def color_for(self, shape: str, earlier: Sequence[Solid]) -> Vec3:
        colors = [body.color for body in earlier]
        unlike = [body for body in earlier if (body.shape in LONG) != (shape in LONG) and colors.count(body.color) == 1]
        if unlike and self._rng.random() < SHARED_COLOR:
            return unlike[0].color
        return self.spare_color()
