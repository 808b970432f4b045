"""Figures for what only three dimensions can show, where a family measures them. No verdict rests on them."""

from wmladder.ladder.core.table import ScoreTable
from wmladder.ladder.rungs.drawing import DrawingFigure
from wmladder.ladder.rungs.rung import means, shares
from wmladder.ladder.stats.intervals import Estimate

FIGURES = {
    "depth_error": DrawingFigure(
        "m", "near 0", "How much nearer to the camera, or further, a body is than it should be."
    ),
    "orientation_error": DrawingFigure(
        "deg", "near 0", "The angle from a body's true orientation, up to its symmetry."
    ),
    "hovering": DrawingFigure("", "0", "The share of objects that hang in the air without falling, frame by frame."),
    "sinking": DrawingFigure("", "0", "The share of objects that are deep in the bench, a fixture or another object."),
    "false_grasp": DrawingFigure(
        "", "0", "Of the objects that the gripper closes near and misses, the share that follow it."
    ),
}


def figures(scores: ScoreTable) -> dict[str, Estimate]:
    found = means(scores, **{name: figure.unit for name, figure in FIGURES.items() if figure.unit})
    return found | shares(scores, *(name for name, figure in FIGURES.items() if not figure.unit))
