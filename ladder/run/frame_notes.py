"""What a run's rows say about the model's frames: mistakes in their colours, and the cost of their frame rate."""

from collections import Counter
from collections.abc import Mapping, Sequence

from wmladder.ladder.core.exchange import PIXELS
from wmladder.ladder.core.table import FLOOR, Row, ScoreTable
from wmladder.ladder.models.colors import COLOR_FAULT, COLOR_FAULTS, color_warnings
from wmladder.ladder.run.retiming import PICKING_ERROR
from wmladder.ladder.rungs.catalog import RUNGS

MM_PER_M = 1000


def describe_frames(rows: Mapping[int, Sequence[Row]]) -> list[str]:
    """Sentences for the results. Frames in true colours, at the scene's rate, give none."""
    predicted = [row for number, own in rows.items() if not RUNGS[number].closed_loop for row in own]
    scores = ScoreTable(predicted, PIXELS)
    sentences = []
    picking_errors = scores.of(FLOOR).values(PICKING_ERROR)
    if len(picking_errors):
        sentences.append(
            "The picked frames show other instants than the scene's steps, which alone would cost a perfect model "
            f"{MM_PER_M * picking_errors.mean():.1f} mm (the floor's {PICKING_ERROR}). So each body was moved along "
            "the model's own track to the step's instant. The floor is the truth drawn at the same instants and "
            "treated alike, and holds the error that is left."
        )
    faults = Counter({name: len(scores.values(COLOR_FAULT, name)) for name in COLOR_FAULTS})
    return sentences + color_warnings(faults, len(scores))
