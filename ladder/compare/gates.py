"""Reasons for which a run should stop a pipeline: `--require-pass` and `--no-worse-than`."""

import math
from collections.abc import Iterator
from pathlib import Path

from wmladder.ladder.compare.loading import Folder
from wmladder.ladder.compare.runs import compare_runs
from wmladder.ladder.core.thresholds import Thresholds
from wmladder.ladder.results.folder import read_run
from wmladder.ladder.results.records import RunResult
from wmladder.ladder.results.worlds import rungs_of
from wmladder.ladder.rungs.verdict import FAIL, PASS


def shortfalls(run: Folder, *, require_pass: bool, earlier: Folder | None) -> list[str]:
    """A sentence for each rung that failed, if `require_pass`, and for each that is clearly worse than `earlier`."""
    result = read_run(Path(run))
    found: list[str] = []
    if require_pass:
        found += _failures(result)
    if earlier:
        found += _regressions(run, earlier, result.conditions.setting.thresholds)
    return found


def _failures(run: RunResult) -> Iterator[str]:
    for number, result in run.rungs.items():
        if result.decision.verdict == FAIL:
            yield f"Rung {number} failed. {result.decision.reason}"


def _regressions(run: Folder, earlier: Folder, thresholds: Thresholds) -> Iterator[str]:
    comparison = compare_runs({"before": earlier, "now": run})
    rungs = rungs_of(comparison.shared)
    for number, compared in comparison.rungs.items():
        before = compared.models["before"]
        now = compared.models["now"]
        if before.runs[0].verdict == PASS and now.runs[0].verdict == FAIL:
            yield f"Rung {number} passed in {earlier}, and now fails."
            continue

        rung = rungs[number]
        rise = now.differences.get(rung.rank_by)
        negligible = thresholds.negligible_error if rung.rank_unit else thresholds.negligible_share
        if rise is not None and math.isfinite(rise.low) and rise.low > negligible:
            yield f"Rung {number}'s {rung.rank_by} is higher than in {earlier}, by at least {rise.low:.3g}."
