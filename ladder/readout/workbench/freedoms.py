"""The ways in which a figure can move. One unit of each moves its picture by about a pixel."""

from wmladder.envs.core.arrays import Floats, Vec3
from wmladder.envs.core.jit import inline, lean_kernel
from wmladder.envs.render.solids.poses import axes_of, composed, store_pose, stored_axes, triple
from wmladder.envs.render.solids.stage import Optics
from wmladder.envs.render.vectors import minus, plus, scaled, unit
from wmladder.envs.workbench.rig import FACTOR, GAP, MOST_GAP

# A figure has some of these. The turns are about its own axes.
ACROSS, DOWN, AWAY, TURN_X, TURN_Y, TURN_Z, GROW, OPEN, SWING = range(9)

DEPTH_PIXELS = 2.0  # that a unit of AWAY is long, since only the shadow moves
FACTORS = (0.5, 1.6)  # the least and the most of a body's size


@lean_kernel
def move(optics: Optics, states: Floats, row: int, freedom: int, amount: float, pixel: float, reach: float) -> None:
    """Change one of some states [N, STATE]. `pixel` and `reach` are metres; a flap reaches to its hinge."""
    position = triple(states, row, 0)
    axes = stored_axes(states, row)
    length = amount * pixel
    if freedom <= AWAY:
        position = plus(position, scaled(_direction(optics, position, freedom), length))
    elif freedom <= TURN_Z:
        axes = composed(axes_of(scaled(axes[freedom - TURN_X], length / reach)), axes)
    elif freedom == GROW:
        states[row, FACTOR] = min(max(states[row, FACTOR] + length / reach, FACTORS[0]), FACTORS[1])
    elif freedom == OPEN:
        states[row, GAP] = min(max(states[row, GAP] + length, 0.0), MOST_GAP)
    else:
        hinge = plus(position, scaled(axes[2], reach))
        axes = composed(axes_of(scaled(axes[0], length / reach)), axes)
        position = minus(hinge, scaled(axes[2], reach))
    store_pose(states, row, position, axes)


@inline
def _direction(optics: Optics, position: Vec3, freedom: int) -> Vec3:
    if freedom == ACROSS:
        return unit(optics.right)
    if freedom == DOWN:
        return unit(optics.down)
    return scaled(unit(minus(position, optics.origin)), DEPTH_PIXELS)
