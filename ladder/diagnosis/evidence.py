"""What the rules of a diagnosis may read, and what they give."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wmladder.ladder.core.exchange import PIXELS
from wmladder.ladder.core.probe_report import ProbeReport
from wmladder.ladder.core.table import FLOOR, MODEL, Measures, Row, ScoreTable
from wmladder.ladder.core.thresholds import Thresholds
from wmladder.ladder.models import miswiring
from wmladder.ladder.results.records import RungResult
from wmladder.ladder.rungs.catalog import RUNGS
from wmladder.ladder.rungs.rung import Setting
from wmladder.ladder.rungs.verdict import FAIL, INCONCLUSIVE, Check, Flag
from wmladder.scenarios.core.ids import CaseId
from wmladder.scenarios.core.tags import BEYOND, SHIFTED

WIRING, DRAWING, DYNAMICS, UNKNOWN = "wiring", "drawing", "dynamics", "unknown"  # the kinds of cause
EVERY_RUNG = tuple(RUNGS)
CLEAR_CASE = 0.75  # the quantile of a symptom whose scene is shown: plain to see, and no outlier


@dataclass(frozen=True)
class Shown:
    """The scene whose clip shows a cause."""

    rung: int
    scene: CaseId


@dataclass(frozen=True, kw_only=True)
class Suspect:
    """A cause that one rule has found."""

    cause: str
    kind: str
    title: str
    text: str  # the evidence
    next: str  # one thing to try
    seen_on: Sequence[int]  # the rungs that hold the evidence
    explains: Sequence[int] = ()  # the rungs on which any later suspect would only be its consequence
    shown: Shown | None = None
    stands_alone: bool = False  # no other cause explains it


@dataclass(frozen=True)
class Evidence:
    """A run's results and rows, by rung. A rung that was not run has no flag, no figure and no scene."""

    results: Mapping[int, RungResult]
    rows: Mapping[int, Sequence[Row]]
    setting: Setting
    probe: ProbeReport | None = None

    @property
    def thresholds(self) -> Thresholds:
        return self.setting.thresholds

    @property
    def failing(self) -> list[int]:
        return [rung for rung, result in self.results.items() if result.decision.verdict == FAIL]

    def flags(self, rung: int, *names: str) -> list[Flag]:
        """The flags of these names that stand against the model."""
        raised = self.results[rung].decision.flags if rung in self.results else ()
        return [flag for flag in raised if flag.name in names and flag.against_model]

    def has_undecided_frames(self, rung: int) -> bool:
        """Whether a rung read the model's frames, and gave neither a verdict nor a flag."""
        result = self.results.get(rung)
        if result is None or result.track != PIXELS:
            return False
        return result.decision.verdict == INCONCLUSIVE and not result.decision.flags

    def failed_checks(self, rung: int) -> list[Check]:
        """The conditions that a failing rung does not meet."""
        if rung not in self.failing:
            return []
        return [check for check in self.results[rung].decision.checks if check.verdict == FAIL]

    def value(self, rung: int, metric: str, source: str = MODEL) -> float:
        """A figure on the judged scenes, or NaN if there is none, which fails every comparison."""
        if rung not in self.results:
            return math.nan
        estimate = self.results[rung].main.overall.by_source.get(source, {}).get(metric)
        return math.nan if estimate is None else estimate.value

    def above_floor(self, rung: int, metric: str) -> float:
        """How far a figure is above that of true frames."""
        return self.value(rung, metric) - float(np.nan_to_num(self.value(rung, metric, FLOOR)))

    def scenes(self, rung: int) -> ScoreTable:
        """A rung's scenes within the training distribution, on the track that decides."""
        track = self.results[rung].track if rung in self.results else None
        return ScoreTable(self.rows.get(rung, ()), track or "").without_role(SHIFTED).without_role(BEYOND)

    def mean(self, scenes: ScoreTable, metric: str, subject: str = "") -> float:
        values = scenes.values(metric, subject)
        values = values[np.isfinite(values)]
        return float(values.mean()) if len(values) else math.nan

    def shown(self, rung: int, metric: str = "", subject: str = "", scenes: ScoreTable | None = None) -> Shown | None:
        """A scene in which a measure is high: by default the rung's own error, among the scenes that it judges."""
        if scenes is None:
            scenes = RUNGS[rung].overall(self.scenes(rung), self.setting) if rung != 7 else self.scenes(rung)
        values = scenes.by_scene(metric or RUNGS[rung].rank_by, subject)
        if not np.isfinite(values).any():
            return None
        clear = np.nanquantile(values, CLEAR_CASE, method="higher")
        if clear == np.nanmin(values):  # it shows in few scenes
            clear = np.nanmax(values)
        return Shown(rung, scenes.rows[int(np.flatnonzero(values == clear)[0])].id)

    @cached_property
    def wiring_measures(self) -> list[Measures]:
        """The model's measures in each scene whose wiring was tested."""
        found = []
        for scenes in map(self.scenes, miswiring.RUNGS):
            for row in scenes.shared_with(MODEL, miswiring.ACTED).rows:
                own = {column: value for column, value in row.values.items() if column[:2] == (scenes.track, MODEL)}
                found.append({(c.metric, c.subject) if c.subject else c.metric: value for c, value in own.items()})
        return found

    @property
    def rungs_with_actions(self) -> list[int]:
        """The rungs that a fault in handling actions can fail."""
        return [rung for rung in self.results if rung == 7 or self.scenes(rung).values(miswiring.ACTED).any()]


def listed(words: Sequence[str]) -> str:
    """Words joined as in a sentence."""
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} and {words[-1]}"
