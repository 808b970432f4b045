"""Sum a rung's per-scene rows up as its result."""

import hashlib
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from wmladder.ladder.core.exchange import PROBE, TRACKS
from wmladder.ladder.core.table import FLOOR, MODEL, OBSERVER, Row, ScoreTable
from wmladder.ladder.core.wording import length_text
from wmladder.ladder.results import space
from wmladder.ladder.results.records import Draws, Figures, RungResult, TrackResult
from wmladder.ladder.rungs import drawing, novelty
from wmladder.ladder.rungs.latent import on_track
from wmladder.ladder.rungs.rung import Rung, Setting, means
from wmladder.ladder.rungs.verdict import Judgement, decide
from wmladder.ladder.stats.intervals import Estimate


def tracks_of(rows: Sequence[Row]) -> list[str]:
    """The tracks that a model answered on. The first decides the verdict."""
    answered = {column.track for column in rows[0].values}
    return [track for track in TRACKS if track in answered]


def summarise(
    rung: Rung,
    rows: Sequence[Row],
    setting: Setting,
    scenes: int,
    probe_floor: Estimate | None = None,
    absent: Sequence[str] = (),
) -> RungResult:
    """Judge a rung on each track that the model answered on.

    Args:
        rung: The rung that measured the rows.
        rows: One for each scene.
        setting: What the rung may know of the model.
        scenes: How many the run asked for in each stratum.
        probe_floor: The probe's own error in metres, if latents were read by one.
        absent: A sentence for each of the rung's strata that has no scenes, saying why.
    """
    skip_reason = rung.skip_reason(setting)
    if not skip_reason and not rows:
        skip_reason = " ".join(absent) or "There are no scenes."
    if skip_reason:
        decision = decide(Judgement([], "", untestable=skip_reason), scenes)
        return RungResult(rung.title, TrackResult(track=None, decision=decision))

    main_track, *others = tracks_of(rows)
    scores = ScoreTable(rows, main_track)
    main = _summarise_track(rung, scores, setting, scenes, probe_floor)
    decision = replace(main.decision, notes=(*main.decision.notes, *absent))

    other_tracks = {}
    for track in others:
        other_tracks[track] = _summarise_track(rung, ScoreTable(rows, track), setting, scenes, probe_floor)

    return RungResult(
        title=rung.title,
        main=replace(main, decision=decision),
        other_tracks=other_tracks,
        draws={stratum: _count_draws(scores.where(stratum).rows) for stratum in scores.strata},
        tags={row.stratum: row.tags for row in rows},
        truth=_truth_digest(rows, scenes),
    )


def _summarise_track(
    rung: Rung, scores: ScoreTable, setting: Setting, scenes: int, probe_floor: Estimate | None
) -> TrackResult:
    rung = on_track(rung, scores.track)
    judged = rung.overall(scores, setting)
    overall = _with_drawing(_figures(rung, judged), judged)
    judgement = rung.judge(scores, setting)
    limit = rung.max_floor
    if scores.track == PROBE and probe_floor is not None:
        overall = replace(overall, metrics={**overall.metrics, FLOOR: probe_floor})
        limit = min(limit, rung.max_probe_floor)
        if probe_floor.value > setting.thresholds.coarse_floor:
            judgement = _naming_no_fault(judgement)
    doubt = _readout_doubt(overall.metrics.get(FLOOR), limit * setting.scale)
    return TrackResult(
        track=scores.track,
        decision=decide(judgement, scenes, doubt),
        overall=overall,
        strata={stratum: _figures(rung, scores.where(stratum)) for stratum in scores.strata},
        objects={body: means(judged, body, error="m", readable_error="m") for body in judged.subjects("error")},
    )


def _naming_no_fault(judgement: Judgement) -> Judgement:
    """Through a probe that cannot find the bodies, an exact model would seem frozen, or blind to actions."""
    return replace(judgement, flag_tests=[test for test in judgement.flag_tests if not test.against_model])


def _readout_doubt(floor: Estimate | None, limit: float) -> str:
    """Why the readout is too coarse for the rung to fail a model. Empty if it is not."""
    if floor is None or not math.isfinite(floor.value) or floor.value <= limit:
        return ""
    return (
        "Positions cannot be read from the model's output precisely enough for a verdict. Even on the truth, the "
        f"readout's own error is {length_text(floor.value)}, and this rung needs {length_text(limit)} or less."
    )


def _figures(rung: Rung, scores: ScoreTable) -> Figures:
    """The rung's metrics for each source that the scenes have. A metric that no scene has is left out."""
    present = _sources(scores)
    by_source = {}
    for source in (MODEL, *rung.baselines, *rung.controls, OBSERVER, FLOOR):
        if source in present:
            estimates = rung.figures(scores.of(source))
            by_source[source] = {name: estimate for name, estimate in estimates.items() if estimate.n > 0}

    metrics = by_source.pop(MODEL, {})
    if "error" in by_source.get(FLOOR, {}):
        metrics[FLOOR] = by_source[FLOOR]["error"]
    return Figures(metrics, baselines=by_source)


def _with_drawing(figures: Figures, scores: ScoreTable) -> Figures:
    """Add the figures for drawing and for three dimensions to the model's metrics and the floor's, if there are any."""
    baselines = dict(figures.baselines)
    if FLOOR in baselines:
        floor = scores.of(FLOOR)
        baselines[FLOOR] = {**baselines[FLOOR], **_beside_the_verdict(floor), **means(floor, picking_error="m")}
    return Figures({**figures.metrics, **_beside_the_verdict(scores)}, baselines)


def _beside_the_verdict(scores: ScoreTable) -> dict[str, Estimate]:
    return drawing.figures(scores) | space.figures(scores) | novelty.figures(scores)


def _sources(scores: ScoreTable) -> set[str]:
    sources: set[str] = set()
    for row in scores.rows:
        sources.update(column.source for column in row.values if column.track == scores.track)
    return sources


def _count_draws(rows: Sequence[Row]) -> Draws:
    rejected: Counter[str] = Counter()
    for row in rows:
        rejected.update(row.rejected)
    drawn = len(rows) + rejected.total()
    return Draws(kept=len(rows), share_kept=len(rows) / drawn, rejected=dict(rejected))


def _truth_digest(rows: Sequence[Row], scenes: int) -> str:
    """A digest of each stratum's first `scenes`. Further ones depend on the model, and are left out."""
    counts = Counter[str]()
    digests = []
    for row in rows:
        counts[row.stratum] += 1
        if counts[row.stratum] <= scenes:
            digests.append(row.digest)
    return hashlib.sha256("".join(digests).encode()).hexdigest()[:16]
