"""Reasons for which a run should stop a pipeline: `--require-pass` and `--no-worse-than`."""

import math
from collections.abc import Iterator
from pathlib import Path

from wmladder.ladder.compare.loading import Folder
from wmladder.ladder.compare.records import RunHeadline
from wmladder.ladder.compare.runs import compare_runs
from wmladder.ladder.results.folder import read_run
from wmladder.ladder.results.records import RunResult
from wmladder.ladder.results.worlds import rungs_of
from wmladder.ladder.rungs.rung import Rung, Setting
from wmladder.ladder.rungs.verdict import FAIL, NOT_APPLICABLE, PASS, with_untested


def shortfalls(run: Folder, *, require_pass: bool, earlier: Folder | None) -> list[str]:
    """A sentence for each rung that failed, if `require_pass`, and for each that is clearly worse than `earlier`."""
    result = read_run(Path(run))
    found: list[str] = []
    if require_pass:
        found += _failures(result)
    if earlier:
        found += _regressions(run, earlier, result.conditions.setting)
    return found


def _failures(run: RunResult) -> Iterator[str]:
    for number, result in run.rungs.items():
        decision = result.decision
        if decision.verdict == FAIL:
            yield f"Rung {number} {with_untested('failed', decision.untested)}. {decision.reason}"


def _regressions(run: Folder, earlier: Folder, setting: Setting) -> Iterator[str]:
    thresholds = setting.thresholds
    comparison = compare_runs({"before": earlier, "now": run})
    rungs = rungs_of(comparison.shared)
    for number, compared in comparison.rungs.items():
        rung = rungs[number]
        (before,) = compared.models["before"].runs
        (now,) = compared.models["now"].runs
        if before.verdict == PASS and now.verdict == FAIL:
            passed = with_untested("passed", before.untested)
            fails = with_untested("fails", now.untested)
            yield f"Rung {number} {passed} in {earlier}, and now {fails}."
            continue
        if before.verdict != NOT_APPLICABLE:
            yield from _no_longer_judged(rung, before, now, earlier, setting)

        rise = compared.models["now"].differences.get(rung.rank_by)
        negligible = thresholds.negligible_error if rung.rank_unit else thresholds.negligible_share
        if rise is not None and math.isfinite(rise.low) and rise.low > negligible:
            yield f"Rung {number}'s {rung.rank_by} is higher than in {earlier}, by at least {rise.low:.3g}."


def _no_longer_judged(
    rung: Rung, before: RunHeadline, now: RunHeadline, earlier: Folder, setting: Setting
) -> Iterator[str]:
    """A sentence if this model's inputs keep the rung from judging what it judged before."""
    if now.track is None and not rung.skip_reason(setting):
        return  # a folder of predictions cannot plan, whatever its model can do
    dropped = [name for name in now.untested if name not in before.untested]
    if now.verdict == NOT_APPLICABLE:
        yield f"Rung {rung.number} was judged in {earlier}, and does not apply to this model."
    elif dropped:
        verdict = with_untested(now.verdict, now.untested)
        yield f"Rung {rung.number} judged {', '.join(dropped)} in {earlier}, and its verdict is now {verdict}."
