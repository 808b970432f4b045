"""Keep a rung's worst, median and best predictions for the report, without keeping them all."""

from bisect import bisect_left, insort
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from wmladder.envs.core.arrays import Array
from wmladder.envs.core.resize import resize
from wmladder.envs.core.sizes import within
from wmladder.ladder.core.exchange import PROBE
from wmladder.ladder.core.table import ScoreTable
from wmladder.ladder.models.predictor import Predictor
from wmladder.ladder.readout.filmed import FilmedCase
from wmladder.ladder.results.summary import tracks_of
from wmladder.ladder.run.plan import Plan
from wmladder.ladder.run.preparing import prepare
from wmladder.ladder.run.scoring import Scored
from wmladder.ladder.rungs.rung import Rung, Setting
from wmladder.scenarios.core.family import family_of

NEAR_MEDIAN = 15  # candidates kept, since the median moves as scenes arrive
LEAD_IN = 6  # frames of context in a clip
MAX_RUNS = 64  # true futures in a stored clip
MAX_SIDE = 256  # px of a stored clip

Place = tuple[float, int]  # a scene's value, and its number in the order of arrival


@dataclass(frozen=True)
class PickedExample:
    label: str  # worst, median or best
    scene: str
    value: float
    rank: int  # 1 is the best
    of: int
    arrays: dict[str, Array]


class ExamplePicker:
    """Ranks one rung's scenes as they arrive."""

    def __init__(self, rung: Rung, setting: Setting) -> None:
        self._rung = rung
        self._setting = setting
        self._order: list[Place] = []  # every scene, sorted
        self._kept: dict[Place, Scored] = {}

    def offer(self, scored: Scored) -> None:
        """Take a scene into account, if it is among those that the rung judges."""
        scores = ScoreTable([scored.row], tracks_of([scored.row])[0])
        values = self._rung.overall(scores, self._setting).values(self._rung.rank_by)
        if not len(values):
            return
        place = (float(values[0]), len(self._order))
        insort(self._order, place)
        self._kept[place] = _shrunk(scored)
        near_median = sorted(self._kept, key=self._from_median)[:NEAR_MEDIAN]
        wanted = {self._order[0], self._order[-1], *near_median}
        self._kept = {place: self._kept[place] for place in sorted(wanted)}

    def examples(self, plan: Plan, predictor: Predictor) -> list[PickedExample]:
        """The worst scene first. Where there are few, one scene may be two of the three, and is given once."""
        if not self._order:
            return []
        labels = {min(self._kept, key=self._from_median): "median", self._order[0]: "best", self._order[-1]: "worst"}
        examples = []
        for place in sorted(labels, reverse=True):
            scored = self._kept[place]
            rank = bisect_left(self._order, place) + 1
            prepared = prepare(plan, predictor.spec, scored.row.id)
            arrays = _clip_arrays(scored, prepared.filmed)
            if tracks_of([scored.row])[0] == PROBE and predictor.wants_probe and not self._rung.closed_loop:
                arrays["nearest_steps"] = predictor.nearest_steps(prepared.questions[0])
            examples.append(PickedExample(labels[place], str(scored.row.id), place[0], rank, len(self._order), arrays))
        return examples

    def _from_median(self, place: Place) -> float:
        return abs(bisect_left(self._order, place) - len(self._order) // 2)


def _shrunk(scored: Scored) -> Scored:
    """A scene whose frames are no larger than its stored clip's will be."""
    if scored.frames is None or max(scored.frames.shape[1:3]) <= MAX_SIDE:
        return scored
    return replace(scored, frames=resize(scored.frames, (MAX_SIDE, MAX_SIDE)))


def _clip_arrays(scored: Scored, filmed: FilmedCase) -> dict[str, Array]:
    """Format 1 of a clip: frames, and tracks [runs, K, O, 2] as shares of the image's width and height."""
    branch = filmed.case.branches[scored.branch]
    size = within(filmed.size, MAX_SIDE)
    in_image = partial(family_of(branch.scene).in_image, branch.scene)
    if scored.played is None:
        runs = branch.runs[:MAX_RUNS]
        frames = filmed.future(scored.branch).frames
    else:
        runs = scored.played[None]
        frames = filmed.renderer(branch.scene).frames(scored.played)
    arrays: dict[str, Array] = {
        "context": resize(filmed.past(scored.branch).frames[-LEAD_IN:], size),
        "truth": resize(frames, size),
        "true_tracks": filmed.across_frame(in_image(runs, runs.positions)).astype(np.float32),
        "colors": np.array([body.color for body in branch.scene.bodies]),
        "dt": np.array(branch.dt),
        "subject": np.array(filmed.case.subject_index),
    }
    if scored.positions is not None:
        arrays["predicted_tracks"] = filmed.across_frame(in_image(runs[0], scored.positions)).astype(np.float32)
    if scored.frames is not None:
        arrays["predicted"] = resize(scored.frames, size)
    return arrays
