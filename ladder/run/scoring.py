"""Score one case: read the model's answers and each baseline's in the same way, and measure them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from wmladder.envs.core.arrays import Floats, Frames
from wmladder.envs.core.kinds import kind_of
from wmladder.envs.core.resize import resize
from wmladder.envs.core.trajectory import Trajectory
from wmladder.ladder.baselines.simple import BASELINES, Baseline, BaselineInput, true_future
from wmladder.ladder.core.exchange import LATENT, PIXELS, POSITIONS, PROBE, Answer, Answers
from wmladder.ladder.core.reading import Reading
from wmladder.ladder.core.table import FLOOR, MODEL, OBSERVER, SCENE, Column, Measures, Row, Value, as_columns
from wmladder.ladder.core.truth import Trial, Truth
from wmladder.ladder.models import miswiring
from wmladder.ladder.models.colors import COLOR_FAULT, color_fault
from wmladder.ladder.models.observer.model import Observer
from wmladder.ladder.models.predictor import Predictor
from wmladder.ladder.planning.episodes import PreparedEpisode, score_episode
from wmladder.ladder.readout.filmed import FilmedCase
from wmladder.ladder.readout.perceptual import perceptual_distance
from wmladder.ladder.run import retiming
from wmladder.ladder.run.ceiling import SOURCES, cached_measures
from wmladder.ladder.run.preparing import Prepared
from wmladder.ladder.rungs import drawing, latent, novelty
from wmladder.ladder.rungs.rung import Rung
from wmladder.ladder.rungs.unreadable import UNREAD
from wmladder.scenarios.core.family import family_of
from wmladder.scenarios.core.ids import MAIN


@dataclass(frozen=True)
class Scored:
    """A scene's row, and what a report would need to show the scene."""

    row: Row
    branch: str
    positions: Floats | None = None  # [S, K, O, 3] on the track that decides the verdict
    frames: Frames | None = None  # [K, H, W, 3] of the first sample
    notes: tuple[str, ...] = ()  # of all its answers
    problems: tuple[str, ...] = ()
    played: Trajectory | None = None  # [K], of an episode in closed loop
    plan: Floats | None = None  # [K, A], that the planner chose at that episode's start
    other_branch: str = ""  # the second one, if the case has two
    other_positions: Floats | None = None
    other_frames: Frames | None = None


def score(prepared: Prepared, answers: Answers) -> Scored:
    """Score a model's answers to a case's requests, on every track that they have."""
    requests = prepared.requests
    first = requests[0]
    branches = {request.name: request.branch for request in requests}
    trials = [_trial(prepared, track, answers, branches) for track in answers[first.name].tracks]
    values: dict[Column, Value] = {}
    for trial in trials:
        sources = _measure_model(prepared.rung, trial) | _measure_others(prepared, trial.track, answers, branches)
        sources[MODEL] = sources[MODEL] | _measure_space(prepared, trial)
        for source, measures in sources.items():
            values |= as_columns(trial.track, source, measures)
    values |= _measure_latents(answers)
    if fault := color_fault(answers[first.name], prepared.filmed, first.branch):
        values[Column(PIXELS, MODEL, COLOR_FAULT, fault)] = 1.0
    deciding = trials[0]
    busiest = miswiring.busiest_branch(prepared.case)  # which is also a request's name
    wiring = miswiring.measure(prepared.filmed, busiest, deciding.track, deciding.readings[busiest].positions[0])
    values |= as_columns(deciding.track, MODEL, wiring)
    other = next((name for name in prepared.case.branches if name != first.branch and name in answers), "")
    return Scored(
        row=prepared.row(values),
        branch=first.branch,
        positions=deciding.as_read[first.name].positions,
        frames=deciding.frames[first.name][0].copy() if deciding.frames else None,
        other_branch=other,
        other_positions=deciding.as_read[other].positions if other else None,
        other_frames=deciding.frames[other][0].copy() if other and deciding.frames else None,
        notes=tuple(note for answer in answers.values() for note in answer.notes),
        problems=tuple(problem for answer in answers.values() for problem in answer.problems),
    )


def _measure_latents(answers: Answers) -> dict[Column, Value]:
    """The latent track's measures, and beside the probe's how unfamiliar the latents were to it."""
    branches = {name: answer.latents for name, answer in answers.items() if answer.latents}
    if not branches:
        return {}
    return as_columns(LATENT, MODEL, latent.measure(branches)) | as_columns(PROBE, MODEL, novelty.measure(branches))


def _measure_model(rung: Rung, trial: Trial) -> dict[str, Measures]:
    """The model's measures, and those of each control that is made of its answers."""
    sources = {MODEL: rung.measure(trial) | drawing.measure(trial)}
    for control, stand_ins in rung.controls.items():
        readings = {name: trial.readings[stand_in] for name, stand_in in stand_ins.items()}
        sources[control] = _measure_reference(rung, Trial(trial.truth, trial.track, readings, frames={}))
    return sources


def _measure_space(prepared: Prepared, trial: Trial) -> Measures:
    """What the family measures in three dimensions, of the first sample of the first request."""
    name = prepared.requests[0].branch  # which is also that request's name
    branch = prepared.case.branches[name]
    reading = trial.as_read[name][0]
    found = family_of(branch.scene).measure_space(branch, reading.positions, reading.orientations, trial.scored(name))
    return Measures(found.items())


def _measure_reference(rung: Rung, trial: Trial) -> Measures:
    """A baseline's or a control's measures."""
    return _without_unread(rung.measure(trial))


def _without_unread(measures: Measures) -> Measures:
    """Leave out the measures that only serve to flag the model."""
    return {key: value for key, value in measures.items() if isinstance(key, str) or key[0] != UNREAD}


def _measure_others(
    prepared: Prepared, track: str, answers: Answers, branches: Mapping[str, str]
) -> dict[str, Measures]:
    """The measures of the scene, the baselines and the floor. A probe's readings and a clip's rate bear on them."""
    if track == PROBE:
        probe_pasts = {branches[name]: answer.probe_past for name, answer in answers.items()}
        return _measure_baselines(prepared, track, probe_pasts)
    key = ("baselines", track, prepared.setting)
    sources = prepared.filmed.remember(key, partial(_shelved_baselines, prepared, track))
    instants = next(iter(answers.values())).instants
    if track == PIXELS and instants is not None:
        return sources | {FLOOR: _measure_floor_at(prepared, instants)}
    return sources


def _shelved_baselines(prepared: Prepared, track: str) -> dict[str, Measures]:
    """The models of a sweep share them, as far as they are shown the same."""
    work = partial(_measure_baselines, prepared, track, {})
    shelf = prepared.filmed.shelf
    if shelf is None:
        return work()
    shown = (prepared.filmed.model_size, "positions" in prepared.spec.inputs, prepared.setting, prepared.ceiling)
    return shelf.keep(("baselines", track, shown, prepared.perceptual), work, SOURCES)


def _measure_floor(prepared: Prepared, trial: Trial) -> Measures:
    rung = prepared.rung
    return (rung.floor or rung.measure)(trial) | drawing.measure(trial) | _measure_space(prepared, trial)


def _measure_floor_at(prepared: Prepared, instants: Floats) -> Measures:
    """The floor for frames that show other instants than the steps: the truth at those, read as the model's are."""
    filmed = prepared.filmed
    answers = {}
    for name in filmed.case.branches:
        frames = resize(retiming.true_frames(filmed, name, instants), filmed.model_size)
        answers[name] = Answer(frames=frames[None], instants=instants)
    trial = _trial(prepared, PIXELS, answers, {name: name for name in answers})
    return _measure_floor(prepared, trial) | {retiming.PICKING_ERROR: retiming.picking_error(filmed, instants)}


def _measure_baselines(prepared: Prepared, track: str, probe_pasts: Mapping[str, Floats | None]) -> dict[str, Measures]:
    rung = prepared.rung
    filmed = prepared.filmed
    inputs = [BaselineInput(filmed, name, track, prepared.spec, probe_pasts.get(name)) for name in filmed.case.branches]
    sources = {SCENE: rung.facts(prepared.truth(track), prepared.setting)}
    for name in rung.baselines:
        trial = _baseline_trial(prepared, BASELINES[name], inputs)
        if trial:
            sources[name] = _measure_reference(rung, trial)
    floor = _baseline_trial(prepared, true_future, inputs)
    if floor:
        sources[FLOOR] = _measure_floor(prepared, floor)
    if prepared.ceiling:
        sources[OBSERVER] = cached_measures(prepared, track, partial(_measure_observer, prepared, track))
    return sources


def _measure_observer(prepared: Prepared, track: str) -> Measures:
    """The observer gets what the model got, and is asked for samples even if the model gives none."""
    assert prepared.ceiling is not None
    asked = replace(prepared, setting=prepared.ceiling).questions
    questions = {
        question.request.name: question for question in asked if question.request.name in prepared.case.branches
    }
    observer = Observer(prepared.spec, track)
    if track == PIXELS and not kind_of(prepared.case.first.scene).draws_from_positions:
        inputs = [BaselineInput(prepared.filmed, name, track, prepared.spec) for name in questions]
        trial = _baseline_trial(
            prepared, lambda given: given.answer_with_paths(observer.imagine(questions[given.name])), inputs
        )
        assert trial is not None
        return _measure_reference(prepared.rung, trial)
    if track == PIXELS and not prepared.rung.compares_frames:  # rung 6's samples are too many to hold at once
        readings = {name: observer.read_samples(question) for name, question in questions.items()}
        return _measure_reference(prepared.rung, Trial(prepared.truth(track), track, readings, frames={}))
    answers = observer.answer(list(questions.values()))
    trial = _trial(prepared, track, dict(zip(questions, answers, strict=True)), {name: name for name in questions})
    return _measure_reference(prepared.rung, trial)


def _baseline_trial(prepared: Prepared, baseline: Baseline, inputs: Sequence[BaselineInput]) -> Trial | None:
    """A baseline's answers for every branch, resized as the model's were. None where it has no meaning."""
    answers = {}
    for given in inputs:
        answer = baseline(given)
        if answer is None:
            return None
        if answer.frames is not None:
            answer = replace(answer, frames=resize(answer.frames, prepared.filmed.model_size))
        answers[given.name] = answer
    return _trial(prepared, inputs[0].track, answers, {name: name for name in answers})


def _trial(prepared: Prepared, track: str, answers: Answers, branches: Mapping[str, str]) -> Trial:
    """Read answers on one track. `branches` gives the branch of each."""
    filmed = prepared.filmed
    readings = {}
    frames = {}
    for name, answer in answers.items():
        if track == PIXELS and answer.frames is not None:
            frames[name] = resize(answer.frames, filmed.read_size)
            readings[name] = _read_samples(filmed, branches[name], frames[name])
            if answer.instants is not None:
                start = filmed.history(branches[name], PIXELS).positions[-1]
                readings[name] = retiming.retime(readings[name], answer.instants, start)
            continue
        # A baseline gives positions on every track on which it draws nothing.
        positions = answer.probe if track == PROBE and answer.probe is not None else answer.positions
        assert positions is not None
        readings[name] = Reading.of_positions(positions)
    first_name, first_answer = next(iter(answers.items()))
    truth = prepared.truth(track)
    if frames and first_answer.instants is not None:
        truth = _with_frames_at(truth, filmed, first_answer.instants)
    as_read = readings
    if track == PIXELS:
        readings = {name: replace(own, positions=filmed.as_seen(own.positions)) for name, own in readings.items()}
    trial = Trial(truth, track, readings, frames, first_answer.log_prob, as_read=as_read)
    if prepared.perceptual and frames:
        distance = perceptual_distance(*trial.exact_frames(first_name))
        return replace(trial, perceptual_distance=distance)
    return trial


def _with_frames_at(truth: Truth, filmed: FilmedCase, instants: Floats) -> Truth:
    """The truth, in which any frames for comparing pixels show the same instants as the model's."""
    branches = dict(truth.branches)
    for name, branch in truth.branches.items():
        if branch.frames is not None:
            branches[name] = replace(branch, frames=filmed.through_model(retiming.true_frames(filmed, name, instants)))
    return replace(truth, branches=branches)


def _read_samples(filmed: FilmedCase, branch: str, samples: Frames) -> Reading:
    """Read samples [S, K, H, W, 3]. One that repeats an earlier one is not read again."""
    readings: list[Reading] = []
    for sample in samples:
        earlier = (reading for other, reading in zip(samples, readings, strict=False) if _same_clip(other, sample))
        readings.append(next(earlier, None) or filmed.read(branch, sample))
    return Reading.stack(readings)


def _same_clip(first: Frames, second: Frames) -> bool:
    """Most clips that differ do so in their last frame, which is quicker to compare."""
    return np.array_equal(first[-1], second[-1]) and np.array_equal(first, second)


def observe_episode(prepared: Prepared, episode: PreparedEpisode) -> dict[str, Measures]:
    """The observer's measures on rung 7, if they are wanted. It plans on positions, which spares drawing each plan."""
    if not prepared.ceiling:
        return {}

    def work() -> Measures:
        observer = Observer(replace(prepared.spec, stochastic=True), POSITIONS)
        return _without_unread(score_episode(episode, observer).sources[MODEL])

    rules = (episode.runner.budget, episode.runner.action_set, prepared.spec.stride, bool(episode.baselines.outcomes))
    return {OBSERVER: cached_measures(prepared, POSITIONS, work, *rules)}


def score_played(
    prepared: Prepared, episode: PreparedEpisode, predictor: Predictor, observed: Mapping[str, Measures]
) -> Scored:
    """Score a case of rung 7, whose questions arise as it is played. `observed` is from `observe_episode`."""
    main = score_episode(episode, predictor)
    each_way = [main]
    if main.gave_latents and prepared.case.goal is not None:
        each_way.append(score_episode(episode, predictor, by_goal_latent=True))
    values: dict[Column, Value] = {}
    for scores in each_way:
        for source, measures in {**scores.sources, **observed}.items():
            values |= as_columns(scores.track, source, measures)
    return Scored(prepared.row(values), MAIN, played=main.played, plan=main.first_plan)
