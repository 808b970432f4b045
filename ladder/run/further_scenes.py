"""Draw further scenes where too few of the planned ones can be judged."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import takewhile

from wmladder.ladder.core.table import Row, ScoreTable
from wmladder.ladder.core.thresholds import THRESHOLDS
from wmladder.ladder.results.summary import tracks_of
from wmladder.ladder.run.plan import Plan
from wmladder.ladder.rungs.rung import Setting
from wmladder.scenarios.core.ids import CaseId

MOST_SCENES = 2  # of a stratum, as a multiple of those that were planned


def further_cases(
    plan: Plan,
    rung: int,
    rows: Sequence[Row],
    setting: Setting,
    can_answer: Callable[[CaseId], bool] = lambda _case_id: True,
) -> list[CaseId]:
    """The cases to score next, given a rung's rows so far. Append their rows and call again, until there are none.

    They depend on the rows alone, so a resumed run draws the same. A stratum ends at its first case for which
    `can_answer` is false.
    """
    if not rows:
        return []
    scores = ScoreTable(rows, tracks_of(rows)[0])
    shortfall = plan.ladder[rung].shortfall(scores, setting)
    last_cases = {row.stratum: row.id for row in rows}
    ids: list[CaseId] = []
    for stratum, last in last_cases.items():
        needed = max(shortfall.get(stratum, 0), 0)
        ids += takewhile(can_answer, spare_cases(plan, last)[:needed])
    return ids


def spare_cases(plan: Plan, last: CaseId) -> list[CaseId]:
    """The cases that a run may still draw in a stratum, after its `last`.

    There are none in a frozen suite, or in a run with too few scenes for a verdict.
    """
    stratum = next(stratum for stratum in plan.strata if stratum.scenario == last.scenario)
    if plan.store is not None or plan.scenes < THRESHOLDS.min_scenes:
        return []
    if not plan.ladder[stratum.rung].may_need_further_scenes:
        return []
    end = min(plan.first + MOST_SCENES * plan.scenes, stratum.most)
    return [last._replace(index=index) for index in range(last.index + 1, end)]


def describe_further_scenes(plan: Plan, rows: Mapping[int, Sequence[Row]]) -> Iterator[str]:
    """A sentence for each rung that has more scenes than were planned."""
    for rung, own in rows.items():
        counts = Counter(row.stratum for row in own if row.id.index >= plan.first + plan.scenes)
        if counts:
            listed = ", ".join(f"{stratum} ({count})" for stratum, count in counts.items())
            yield f"On rung {rung}, too few of the planned scenes could be judged, so more were drawn: {listed}."
