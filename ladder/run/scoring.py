"""Score one case: read the model's answers and each baseline's in the same way, and measure them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from wmladder.envs.core.arrays import Floats, Frames
from wmladder.envs.tabletop.scene import Scene
from wmladder.ladder.baselines.simple import BASELINES, Baseline, true_future
from wmladder.ladder.core.exchange import PIXELS, TRACKS, Answers, Request
from wmladder.ladder.core.reading import Reading
from wmladder.ladder.core.resize import resize
from wmladder.ladder.core.table import FLOOR, MODEL, SCENE, Column, Measures, Row
from wmladder.ladder.core.trial import Trial
from wmladder.ladder.readout import read
from wmladder.ladder.readout.filmed import Reference
from wmladder.ladder.rungs.rung import Rung, Setting


@dataclass(frozen=True)
class Scored:
    """A scene's row, and what a report would need to show the scene."""

    row: Row
    branch: str
    positions: Floats | None = None  # [S, K, O, 3] on the track that decides the verdict
    frames: Frames | None = None  # [K, H, W, 3] of the first sample
    notes: tuple[str, ...] = ()  # of all its answers
    problems: tuple[str, ...] = ()
    played: Floats | None = None  # the poses [K, O, 3] of an episode in closed loop


def score(rung: Rung, setting: Setting, reference: Reference, requests: list[Request], answers: Answers) -> Scored:
    case, first = reference.case, answers[requests[0].name]
    tracks = [track for track in TRACKS if first.on(track) is not None]
    branches = {request.name: request.branch for request in requests}
    pasts = {branches[name]: answer.probe_past for name, answer in answers.items() if answer.probe_past is not None}
    reference = replace(reference, probe_past=pasts) if pasts else reference
    trials = [_read_answers(reference, track, answers, branches) for track in tracks]
    values = {
        Column(trial.track, source, *((key,) if isinstance(key, str) else key)): value
        for trial in trials
        for source, measures in _measure_sources(rung, setting, trial)
        for key, value in measures.items()
    }
    row = Row(case.id, case.stratum, values, case.rejected, reference.digest)
    shown, name = trials[0], requests[0].name
    frames = shown.frames[name][0].copy() if shown.frames else None
    notes = tuple(note for answer in answers.values() for note in answer.notes)
    problems = tuple(problem for answer in answers.values() for problem in answer.problems)
    return Scored(row, requests[0].branch, shown.readings[name].positions, frames, notes, problems)


def _measure_sources(rung: Rung, setting: Setting, trial: Trial) -> Iterator[tuple[str, Measures]]:
    yield MODEL, rung.measure(trial)
    for source, stand_ins in rung.controls.items():
        swapped = {name: trial.readings[other] for name, other in stand_ins.items()}
        yield source, rung.measure(replace(trial, readings=swapped, frames={}, log_prob=None))
    yield from trial.reference.remember((trial.track, setting), lambda: list(_measure_case(rung, setting, trial)))


def _measure_case(rung: Rung, setting: Setting, trial: Trial) -> Iterator[tuple[str, Measures]]:
    """All that does not depend on the model's answers."""
    yield SCENE, rung.facts(trial, setting)
    for source in rung.baselines:
        if baseline := _run_baseline(BASELINES[source], trial):
            yield source, rung.measure(baseline)
    if floor := _run_baseline(true_future, trial):
        yield FLOOR, (rung.floor or rung.measure)(floor)


def _run_baseline(baseline: Baseline, trial: Trial) -> Trial | None:
    reference, answers = trial.reference, {}
    for branch in trial.case.branches:
        if (answer := baseline(reference, branch, trial.track)) is None:
            return None
        if answer.frames is not None:
            answer = replace(answer, frames=resize(answer.frames, reference.model_size))
        answers[branch] = answer
    return _read_answers(reference, trial.track, answers, {branch: branch for branch in answers})


def _read_answers(reference: Reference, track: str, answers: Answers, branches: Mapping[str, str]) -> Trial:
    readings, frames = {}, {}
    for name, answer in answers.items():
        if track == PIXELS and answer.frames is not None:
            frames[name] = resize(answer.frames, reference.read_size)
            readings[name] = _read_samples(reference.case.branches[branches[name]].scene, frames[name])
        elif (positions := answer.positions if answer.on(track) is None else answer.on(track)) is not None:
            readings[name] = Reading.of_positions(positions)
    return Trial(reference, track, readings, frames, next(iter(answers.values())).log_prob)


def _read_samples(scene: Scene, samples: Frames) -> Reading:
    first = read(scene, samples[0])
    rest = [first if np.array_equal(sample, samples[0]) else read(scene, sample) for sample in samples[1:]]
    return Reading.stack([first, *rest])
