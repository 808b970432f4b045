"""How far predicted latents lie from those that the probe was fitted on. No verdict rests on it."""

from collections.abc import Mapping

import numpy as np

from wmladder.ladder.core.exchange import Latents
from wmladder.ladder.core.table import Measures, ScoreTable
from wmladder.ladder.rungs.drawing import DrawingFigure
from wmladder.ladder.stats.intervals import Estimate, ratio

FIGURES = {
    "latent_shift": DrawingFigure(
        "",
        "1",
        "The distance from the last predicted latent to the nearest that the probe was fitted on, over that of "
        "the true latent. Far from 1, the probe may read predictions worse than its floor suggests.",
    )
}


def measure(branches: Mapping[str, Latents]) -> Measures:
    return {
        "novelty": float(np.mean([own.novelty for own in branches.values()])),
        "true_novelty": float(np.mean([own.true_novelty for own in branches.values()])),
    }


def figures(scores: ScoreTable) -> dict[str, Estimate]:
    predicted = scores.values("novelty")
    return {"latent_shift": ratio(predicted, scores.values("true_novelty"))} if len(predicted) else {}
