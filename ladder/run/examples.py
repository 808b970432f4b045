"""Keep a rung's worst, median and best predictions for the report, without keeping them all."""

from bisect import bisect_left, insort
from dataclasses import dataclass, replace

from wmladder.envs.core.arrays import Array, Frames
from wmladder.envs.core.resize import resize
from wmladder.ladder.core.table import ScoreTable
from wmladder.ladder.models.predictor import Predictor
from wmladder.ladder.results.summary import tracks_of
from wmladder.ladder.run.clip_arrays import MAX_SIDE, clip_arrays
from wmladder.ladder.run.plan import Plan
from wmladder.ladder.run.preparing import prepare
from wmladder.ladder.run.scoring import Scored
from wmladder.ladder.rungs.rung import Rung, Setting

NEAR_MEDIAN = 15  # candidates kept, since the median moves as scenes arrive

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
            arrays = clip_of(scored, plan, predictor)
            examples.append(PickedExample(labels[place], str(scored.row.id), place[0], rank, len(self._order), arrays))
        return examples

    def _from_median(self, place: Place) -> float:
        return abs(bisect_left(self._order, place) - len(self._order) // 2)


def clip_of(scored: Scored, plan: Plan, predictor: Predictor) -> dict[str, Array]:
    """The arrays of a scene's stored clip."""
    prepared = prepare(plan, predictor.spec, scored.row.id)
    return clip_arrays(_shrunk(scored), prepared, predictor, plan.suite.budget)


def _shrunk(scored: Scored) -> Scored:
    """A scene whose frames are no larger than its stored clip's will be."""
    return replace(scored, frames=_shrunk_frames(scored.frames), other_frames=_shrunk_frames(scored.other_frames))


def _shrunk_frames(frames: Frames | None) -> Frames | None:
    if frames is None or max(frames.shape[1:3]) <= MAX_SIDE:
        return frames
    return resize(frames, (MAX_SIDE, MAX_SIDE))
