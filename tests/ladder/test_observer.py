"""The observer reads what the frames show, and nothing else."""

from dataclasses import replace

import numpy as np
import pytest

import wmladder
from wmladder.envs.core.world import Snapshot
from wmladder.ladder.core.exchange import POSITIONS, Request
from wmladder.ladder.models.interface import ModelSpec
from wmladder.ladder.models.observer.model import Observer
from wmladder.ladder.models.question import Question
from wmladder.ladder.readout.filmed import FilmedCase
from wmladder.ladder.run.choosing import make_plan
from wmladder.ladder.run.preparing import prepare
from wmladder.scenarios.core.ids import CaseId

PLAN = make_plan(size=64)
QUIET = {"workers": 1, "progress": False}


def question_of(scenario, index=0, spec=None, branch=None, samples=1):
    filmed = prepare(PLAN, spec or ModelSpec(), CaseId(scenario, index)).filmed
    name = branch or next(iter(filmed.case.branches))
    return Question(filmed, Request(name, name, samples))


def with_other_unseen_state(question):
    """The same frames and actions, with other velocities, masses, frictions, starts, futures and hidden places."""
    rng = np.random.default_rng(0)
    branch = question.branch
    bodies = [
        replace(body, mass=2 * body.mass, friction=0.03, position=(0.1, 0.2), velocity=(0.3, 0.1), yaw=1.0, spin=2.0)
        for body in branch.scene.bodies
    ]
    hidden = question.filmed.past(question.request.branch).hidden
    past = replace(
        branch.past,
        positions=branch.past.positions + 0.001 * hidden[..., None] * (1, 1, 0),
        velocities=rng.normal(size=branch.past.velocities.shape),
        state=rng.normal(size=branch.past.state.shape),
    )
    other = replace(
        branch,
        scene=replace(branch.scene, bodies=tuple(bodies)),
        past=past,
        future=branch.future.map(np.zeros_like),
        snapshot=Snapshot(np.zeros_like(branch.snapshot.state), 99, 99),
    )
    old = question.filmed
    case = replace(old.case, branches={question.request.branch: other}, change=None, subject="")
    return replace(question, filmed=FilmedCase(case, old.size, old.model_size, old.readout))


@pytest.mark.parametrize("scenario", ["pushing-v2", "hidden-twins", "mass-v2", "friction", "gusts"])
def test_state_that_the_frames_do_not_show_changes_nothing(scenario):
    question = question_of(scenario, samples=2)
    other = with_other_unseen_state(question)
    name = question.request.branch
    assert np.array_equal(question.filmed.past(name).frames, other.filmed.past(name).frames)
    first, second = Observer().answer([question, other])
    assert np.array_equal(first.frames, second.frames)


def test_a_body_that_its_context_never_shows_is_left_out():
    spec = ModelSpec(context=2)
    (answer,) = Observer(spec, POSITIONS).answer([question_of("hidden-twins", spec=spec)])
    assert np.isnan(answer.positions[:, :, 1]).all()
    assert np.isfinite(answer.positions[:, :, 0]).all()


@pytest.mark.parametrize(("scenario", "field"), [("friction", "friction"), ("mass-v2", "mass")])
@pytest.mark.parametrize("branch", ["base", "changed"])
def test_it_finds_mass_and_friction(scenario, field, branch):
    question = question_of(scenario, branch=branch)
    belief = Observer().belief(question)
    index = [(own.body, own.field) for own in belief.parameters].index(("puck", field))
    usual, true = (getattr(scene.bodies[1], field) for scene in (belief.scene, question.branch.scene))
    assert usual * np.exp(belief.mean[index - len(belief.parameters)]) == pytest.approx(true, rel=0.2)


def test_its_doubt_is_about_its_error_and_grows_as_it_is_shown_less():
    def spread_and_error(context):
        spec = ModelSpec(context=context)
        spreads = []
        errors = []
        for index in range(8):
            question = question_of("gusts-twin", index, spec, samples=8)
            ends = Observer(spec).imagine(question).positions[:, 9, 1]
            spreads.append(ends.var(axis=0, ddof=1).sum())
            errors.append(((ends.mean(axis=0) - question.branch.positions[0, 9, 1]) ** 2).sum())
        return np.sqrt(np.mean(spreads)), np.sqrt(np.mean(errors))

    (short_spread, short_error), (long_spread, long_error) = map(spread_and_error, (3, 16))
    assert short_spread > 3 * long_spread
    assert 0.5 < short_spread / short_error < 3
    assert 0.5 < long_spread / long_error < 3


def test_a_sample_depends_on_its_own_seed_alone():
    few, many = (Observer().imagine(question_of("friction", samples=count)) for count in (1, 3))
    np.testing.assert_allclose(few.positions[0], many.positions[0], atol=1e-9)
    assert not many[0].same_as(many[1])


@pytest.mark.parametrize("spec", [{"stride": 3}, {"context": 4, "size": (48, 64)}, {"inputs": ["positions"]}])
def test_it_follows_a_ball_at_any_pace(spec):
    spec = ModelSpec(**spec)
    question = question_of("gusts-twin", spec=spec)
    np.testing.assert_allclose(Observer(spec).imagine(question).positions, question.branch.positions, atol=0.02)


def test_its_figures_are_cached_and_change_no_verdict(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    options = {"suite": "smoke", "scenarios": ["passive-v2", "fork-v2", "gusts-twin"], "size": 48, **QUIET}
    without = wmladder.evaluate("drift", observer=False, **options)
    first = wmladder.evaluate("drift", **options)
    monkeypatch.setattr(Observer, "answer", lambda *_: pytest.fail("It was not cached."))
    assert wmladder.evaluate("drift", **options).rungs == first.rungs
    for number, rung in first.rungs.items():
        assert "observer" in rung["baselines"] and "observer" not in without.rungs[number]["baselines"]
        assert rung["checks"] == without.rungs[number]["checks"]
