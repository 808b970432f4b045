"""Keep a rung's worst, median and best predictions for the report, without keeping them all."""

from bisect import bisect_left, insort
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from wmladder.envs.core.arrays import Array
from wmladder.ladder.core.resize import resize
from wmladder.ladder.core.table import ScoreTable
from wmladder.ladder.models.interface import ModelSpec
from wmladder.ladder.results.summary import tracks_of
from wmladder.ladder.run.plan import Plan
from wmladder.ladder.run.scoring import Scored
from wmladder.ladder.rungs.rung import Rung, Setting

NEAR_MEDIAN = 15  # candidates kept, since the median moves as scenes arrive
LEAD_IN = 6  # frames of context in a clip
MAX_RUNS = 64  # true futures in a stored clip
MAX_SIDE = 256  # px of a stored clip


@dataclass(frozen=True)
class Example:
    label: str
    scene: str
    value: float
    rank: int  # 1 is the best
    of: int
    arrays: dict[str, Array]


class ExamplePicker:
    def __init__(self, rung: Rung, setting: Setting) -> None:
        self._rung, self._setting = rung, setting
        self._order: list[tuple[float, int]] = []  # every scene's value and arrival, sorted
        self._kept: dict[tuple[float, int], Scored] = {}

    def offer(self, scored: Scored) -> None:
        scores = ScoreTable([scored.row], tracks_of([scored.row])[0])
        for value in self._rung.overall(scores, self._setting).values(self._rung.rank_by):
            key = (float(value), len(self._order))
            insort(self._order, key)
            self._kept[key] = scored
            keys = {self._order[0], self._order[-1], *sorted(self._kept, key=self._from_median)[:NEAR_MEDIAN]}
            self._kept = {key: self._kept[key] for key in sorted(keys)}

    def _from_median(self, key: tuple[float, int]) -> float:
        return abs(bisect_left(self._order, key) - len(self._order) // 2)

    def examples(self, plan: Plan, spec: ModelSpec) -> Iterator[Example]:
        if not self._order:
            return
        picks = {
            min(self._kept, key=self._from_median): "median",
            self._order[0]: "best",
            self._order[-1]: "worst",
        }
        for key in sorted(picks, reverse=True):
            scored, rank = self._kept[key], bisect_left(self._order, key) + 1
            yield Example(picks[key], str(scored.row.id), key[0], rank, len(self._order), _clip(scored, plan, spec))


def _clip(scored: Scored, plan: Plan, spec: ModelSpec) -> dict[str, Array]:
    """Frames, and tracks [runs, K, O, 2] as shares of the image's width and height."""
    reference = plan.reference(scored.row.id, spec)
    truth, size = reference.case.branches[scored.branch], (min(plan.size, MAX_SIDE),) * 2
    camera, shown, real = truth.scene.look.camera, reference.future(scored.branch).frames, truth.positions[:MAX_RUNS]
    if scored.played is not None:
        shown, real = reference.draw(truth.scene, scored.played[None])[0], truth.scene.positions(scored.played[None])
    arrays: dict[str, Array] = {
        "context": resize(reference.past(scored.branch).frames[-LEAD_IN:], size),
        "truth": resize(shown, size),
        "true_tracks": camera.project(real, (1, 1)).astype(np.float32),
        "colors": np.array([body.color for body in truth.scene.bodies]),
        "dt": np.array(truth.dt),
        "subject": np.array(reference.case.subject_index),
    }
    if scored.positions is not None:
        arrays["predicted_tracks"] = camera.project(scored.positions, (1, 1)).astype(np.float32)
    if scored.frames is not None:
        arrays["predicted"] = resize(scored.frames, size)
    return arrays
