"""Notice what damage can be noticed in a run that has no checksums, as those of release 0.1.0 have none.

Each function raises ValueError with the cause.
"""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from functools import cache
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

from wmladder.ladder.core.table import MODEL, Row, ScoreTable
from wmladder.ladder.results.records import Conditions, Metrics, RungResult, RunResult, TrackResult
from wmladder.ladder.results.worlds import rungs_of
from wmladder.ladder.rungs.catalog import RUNGS
from wmladder.ladder.rungs.latent import on_track
from wmladder.ladder.rungs.rung import Rung, Setting
from wmladder.ladder.rungs.verdict import FAIL, INCONCLUSIVE, NOT_APPLICABLE, PASS
from wmladder.scenarios.core.tags import GOAL, REWARD

VERDICTS = (PASS, FAIL, INCONCLUSIVE, NOT_APPLICABLE)
SPEC_TYPES = {"context": int, "stride": int, "uses_actions": bool}  # the keys of a model's spec that are read back
# Figures that are the mean of the scenes' values, in every version of the method.
MEANS = ("error", "late_error", "reappearance_error", "energy_score", "unreadable", "mse", "ssim", "regret")
ROUNDING = 1e-9  # relative, and in the figure's unit

_hints: Callable[[Any], dict[str, Any]] = cache(get_type_hints)


def require_sound_results(run: RunResult) -> None:
    """Every value of results.json has its type, and its parts agree with each other."""
    _require_type(run, RunResult, "results")
    _require_sound_conditions(run.conditions)
    shared = run.conditions.shared
    if sorted(run.rungs) != sorted(shared.rungs) or not run.rungs.keys() <= RUNGS.keys():
        raise ValueError(f"it has results for rungs {list(run.rungs)}, and conditions for rungs {list(shared.rungs)}")
    for number, result in run.rungs.items():
        if RUNGS[number].closed_loop and shared.planning is None:
            raise ValueError(f"it lacks the budget of rung {number}")
        for track in (result.main, *result.other_tracks.values()):
            if track.decision.verdict not in VERDICTS:
                raise ValueError(f"{track.decision.verdict!r} on rung {number} is no verdict")
            if track.strata.keys() != result.draws.keys():
                raise ValueError(f"rung {number}'s strata are not those of its draws")


def _require_sound_conditions(conditions: Conditions) -> None:
    for key, kind in SPEC_TYPES.items():
        _require_type(conditions.model.spec[key], kind, key)
    if conditions.shared.objective not in (GOAL, REWARD):
        raise ValueError(f"{conditions.shared.objective!r} is no objective")
    if "--suite" not in conditions.again.arguments[:-1]:
        raise ValueError("the arguments that repeat the run name no suite")


def _require_type(value: Any, hint: Any, name: str) -> None:
    """Check a value against the annotation of a record's field, at any depth."""
    parts = get_args(hint)
    kind = get_origin(hint) or hint
    if kind is UnionType:  # always of a type and None
        if value is not None:
            _require_type(value, parts[0], name)
    elif not _is_of_kind(value, kind):
        raise ValueError(f"its {name} is {value!r:.40}")
    elif is_dataclass(kind):
        for field in fields(kind):
            _require_type(getattr(value, field.name), _hints(kind)[field.name], field.name)
    elif kind is Mapping:
        for key, item in value.items():
            _require_type(item, parts[1], str(key))
    elif kind is tuple:
        for item in value:
            _require_type(item, parts[0], name)


def _is_of_kind(value: object, kind: Any) -> bool:
    if kind in (int, float) and type(value) is int:
        return abs(value) < 2**64  # a larger one is no count or seed, and may not fit a float
    if kind is int:
        return False
    return kind is Any or isinstance(value, kind)


def require_rows_to_match(run: RunResult, rows: Mapping[int, Sequence[Row]]) -> None:
    """scenes.csv has the scenes that results.json counts, and they give its means."""
    if not rows.keys() <= run.rungs.keys():
        raise ValueError(f"it has rows of rungs {list(rows)}, and the results are of rungs {list(run.rungs)}")
    rungs = rungs_of(run.conditions.shared)
    for number, result in run.rungs.items():
        own = rows.get(number, [])
        _require_counts(number, result, own)
        for track in (result.main, *result.other_tracks.values()):
            _require_figures(rungs[number], track, own, run.conditions.setting)
        if result.track is not None:
            judged = rungs[number].overall(ScoreTable(own, result.track), run.conditions.setting)
            _require_drawable(rungs[number], result, judged, run.conditions.shared.samples)


def _require_counts(number: int, result: RungResult, rows: Sequence[Row]) -> None:
    counts = Counter(row.stratum for row in rows)
    kept = Counter({stratum: draws.kept for stratum, draws in result.draws.items()})
    for stratum in [*kept, *counts]:
        if counts[stratum] != kept[stratum]:
            raise ValueError(f"it has {counts[stratum]} of rung {number}'s {kept[stratum]} {stratum} scenes")


def _require_figures(rung: Rung, result: TrackResult, rows: Sequence[Row], setting: Setting) -> None:
    if result.track is None:
        return
    scores = ScoreTable(rows, result.track)
    if not any(column.track == result.track for row in rows for column in row.values):
        raise ValueError(f"it has nothing on rung {rung.number}'s {result.track} track")
    for stratum, figures in result.strata.items():
        for source, metrics in figures.by_source.items():
            _require_means(scores.where(stratum).of(source), metrics, f"rung {rung.number}'s {stratum} scenes")

    judged = on_track(rung, result.track).overall(scores, setting).of(MODEL)
    for metric in (rung.rank_by, "success", "regret"):
        if judged.values(metric).ndim != 1:
            raise ValueError(f"its {metric} on rung {rung.number} has steps")
    # An earlier method may have judged other scenes.
    comparable = {name: found for name, found in result.overall.metrics.items() if found.n == len(judged)}
    _require_means(judged, comparable, f"rung {rung.number}")


def _require_drawable(rung: Rung, result: RungResult, judged: ScoreTable, samples: int) -> None:
    if len(judged.values(rung.rank_by)) and not result.examples:
        raise ValueError(f"it has scenes of rung {rung.number} to show, and the results list no example")
    for metric in ("rank", "samples"):  # a histogram has a bar for each count up to these
        if (judged.values(metric) > samples).any():
            raise ValueError(f"its {metric} on rung {rung.number} is above the run's {samples} samples")


def _require_means(scores: ScoreTable, metrics: Metrics, where: str) -> None:
    for name in MEANS:
        if name not in metrics or not math.isfinite(metrics[name].value):
            continue
        stated = metrics[name].value
        values = scores.values(name)
        values = values[~np.isnan(values)]
        found = float(values.mean()) if len(values) else math.nan
        if len(values) != metrics[name].n or not math.isclose(found, stated, rel_tol=ROUNDING, abs_tol=ROUNDING):
            raise ValueError(
                f"in {where}, its {len(values)} values of the {scores.source}'s {name} have a mean of {found:.6g}, "
                f"where the results have {stated:.6g} from {metrics[name].n}"
            )
