"""Sum a rung's rows up as its entry in results.json."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from typing import Any

from wmladder.ladder.core.exchange import PROBE, TRACKS
from wmladder.ladder.core.table import FLOOR, MODEL, Row, ScoreTable
from wmladder.ladder.rungs.rung import Rung, Setting, means
from wmladder.ladder.rungs.verdict import Judgement, decide

Record = dict[str, Any]  # a figure, as in results.json


def tracks_of(rows: Sequence[Row]) -> list[str]:
    """The tracks that a model answered on. The first decides the verdict."""
    return [track for track in TRACKS if any(column.track == track for column in rows[0].values)]


def summarise(
    rung: Rung,
    rows: Sequence[Row],
    setting: Setting,
    scenes: int,
    probe_floor: Record | None = None,
    absent: Sequence[str] = (),
) -> dict[str, Any]:
    """`absent` says why any of the rung's strata has no scenes."""
    if obstacle := rung.obstacle(setting) or ("" if rows else " ".join(absent) or "There are no scenes."):
        return {
            "title": rung.title,
            **decide(Judgement([], "", untestable=obstacle), scenes),
            "track": None,
            "metrics": {},
        }
    main, *others = (
        _on_track(rung, ScoreTable(rows, track), setting, scenes, probe_floor) for track in tracks_of(rows)
    )
    return {
        "title": rung.title,
        **main,
        "notes": [*main["notes"], *absent],
        "tracks": {entry["track"]: entry for entry in others},
        "draws": {stratum: _draws(ScoreTable(rows, "").where(stratum).rows) for stratum in main["strata"]},
        "truth": hashlib.sha256("".join(row.digest for row in rows).encode()).hexdigest()[:16],
    }


def _on_track(
    rung: Rung, scores: ScoreTable, setting: Setting, scenes: int, probe_floor: Record | None
) -> dict[str, Any]:
    overall = rung.overall(scores, setting)
    figures = _by_source(rung, overall)
    if scores.track == PROBE and probe_floor:
        figures["metrics"][FLOOR] = probe_floor
    floor = figures["metrics"].get(FLOOR, {}).get("value") or 0.0
    most = rung.max_floor * setting.scale
    coarse = f"The readout's own error is {floor:.3f} m, and this rung needs {most:.3g} m or less to fail a model."
    return {
        **decide(rung.judge(scores, setting), scenes, doubt=coarse * (floor > most)),
        "track": scores.track,
        **figures,
        "strata": {stratum: _by_source(rung, scores.where(stratum)) for stratum in scores.strata},
        "objects": {
            body: {"error": means(overall, body, error="m")["error"].to_dict()} for body in overall.subjects("error")
        },
    }


def _by_source(rung: Rung, scores: ScoreTable) -> dict[str, Any]:
    found = {c.source for row in scores.rows for c in row.values if c.track == scores.track}
    sources = [source for source in (MODEL, *rung.baselines, *rung.controls, FLOOR) if source in found]
    figures = {
        source: {name: estimate.to_dict() for name, estimate in rung.figures(scores.of(source)).items() if estimate.n}
        for source in sources
    }
    metrics = figures.pop(MODEL, {})
    if FLOOR in figures:
        metrics[FLOOR] = figures[FLOOR]["error"]
    return {"metrics": metrics, "baselines": figures}


def _draws(rows: Sequence[Row]) -> dict[str, Any]:
    reasons = Counter(reason for row in rows for reason in row.rejected)
    return {
        "kept": len(rows),
        "share_kept": len(rows) / (len(rows) + reasons.total()),
        "rejected": dict(reasons),
    }
