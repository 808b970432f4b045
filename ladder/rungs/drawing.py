"""Figures for drawing itself, on every rung that reads frames. No verdict rests on them."""

from typing import NamedTuple

import numpy as np

from wmladder.ladder.core.reading import FOUND
from wmladder.ladder.core.table import Measures, ScoreTable
from wmladder.ladder.core.truth import Trial
from wmladder.ladder.rungs.rung import means
from wmladder.ladder.stats.intervals import Estimate


class DrawingFigure(NamedTuple):
    """One figure. Its name is that of a field of `Reading`."""

    unit: str
    ideal: str  # what a true frame has
    meaning: str


OF_BODIES = {
    "opacity": DrawingFigure("", "1", "How solid a body is, from 0 for invisible."),
    "size": DrawingFigure("", "1", "A body's width over the true body's."),
    "likeness": DrawingFigure("", "1", "How much of what is drawn at a body's place its true shape explains."),
    "color_drift": DrawingFigure("of range", "0", "How far a body's colour is from the true one; black to white is 1."),
    "uncertainty": DrawingFigure("m", "near 0", "The readout's own estimate of its error in a body's position."),
}
OF_FRAMES = {
    "camera_drift": DrawingFigure("of width", "0", "How far the whole picture has moved."),
    "background_drift": DrawingFigure("of range", "0", "How far the background's colours are from the true ones."),
    "blur": DrawingFigure("of width", "0", "The standard deviation of the Gaussian blur that fits the frame."),
    "noise": DrawingFigure("of range", "0", "The standard deviation of the noise in the pixels."),
}
FIGURES = OF_BODIES | OF_FRAMES


def measure(trial: Trial) -> Measures:
    """Each figure's mean over the frames, or over the scored bodies that are found. One that has none is left out."""
    measures: Measures = {}
    if not trial.frames:
        return measures
    readings = {branch: trial.readings[branch] for branch in trial.truth.branches}
    counted = {branch: trial.scored(branch) & (reading.status == FOUND) for branch, reading in readings.items()}
    for name in FIGURES:
        parts = []
        for branch, reading in readings.items():
            field = getattr(reading, name)
            parts.append(field[counted[branch]] if name in OF_BODIES else field.ravel())
        values = np.concatenate(parts)
        values = values[np.isfinite(values)]
        if len(values):
            measures[name] = float(values.mean(dtype=float))
    return measures


def figures(scores: ScoreTable) -> dict[str, Estimate]:
    return means(scores, **{name: figure.unit for name, figure in FIGURES.items()})
