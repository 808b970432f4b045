"""A diagnosis names a planted fault first, once, and says so when it has no explanation."""

import json
import re
import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import wmladder
from wmladder.envs.core.errors import InputError
from wmladder.ladder.checks.model import check_model
from wmladder.ladder.cli.tables import print_findings, print_results
from wmladder.ladder.core.exchange import PIXELS, POSITIONS
from wmladder.ladder.diagnosis.evidence import Evidence
from wmladder.ladder.diagnosis.ranking import diagnose
from wmladder.ladder.report.page import write_report
from wmladder.ladder.results.folder import read_run
from wmladder.ladder.results.records import RungResult, TrackResult
from wmladder.ladder.results.summary import summarise
from wmladder.ladder.run.choosing import make_plan
from wmladder.ladder.rungs.rung import Setting
from wmladder.ladder.rungs.verdict import FAIL, PASS, Decision, Flag
from wmladder.ladder.selftest import true_causes
from wmladder.ladder.selftest.miswired import MISTAKES, MiswiredModel
from wmladder.ladder.selftest.run import judged_plan, open_model, rows_of_models
from wmladder.scenarios.runtime.workers import open_workers

ROOT = Path(__file__).parents[2]
QUIET = {"workers": 1, "progress": False, "observer": False}


def suspects(names, track, scenarios, scenes, **options):
    """Each model's diagnosis, on scenes that no rule was written on."""
    plan = replace(make_plan(scenarios=scenarios, scenes=scenes, seed=11, **options), observer=False)
    setting = plan.setting(plan.default_spec)
    models = [
        MiswiredModel(mistake=name, track=track) if name in MISTAKES else open_model(name, track) for name in names
    ]
    with open_workers(1) as workers:
        rows = {rung: rows_of_models(models, plan, rung, workers) for rung in plan.rungs}
    found = {}
    for index, name in enumerate(names):
        own = {rung: each[index] for rung, each in rows.items()}
        results = {rung: summarise(plan.ladder[rung], own[rung], setting, scenes) for rung in own}
        found[name] = diagnose(Evidence(results, own, setting))
    return found


def assert_causes(expected, *arguments, **options):
    found = suspects([*expected, "oracle"], *arguments, **options)
    causes = {name: [suspect.cause for suspect in own] for name, own in found.items()}
    assert causes == {name: [cause] for name, cause in expected.items()} | {"oracle": []}
    for name in expected:
        (suspect,) = found[name]
        assert suspect.shown and "nan" not in suspect.text, name


def flaws(*names):
    return {name: true_causes.OF_FLAWS[name] for name in names}


def test_mistakes_in_actions_and_time_are_told_apart():
    expected = true_causes.OF_MISTAKES_IN_MOTION | flaws("persistence", "action-blind", "slow-motion")
    assert_causes(expected, POSITIONS, ["passive", "pushing", "branch-stop-short"], 6)


def test_mistakes_in_frames_and_spoiled_drawings_are_told_apart():
    drawings = ("oracle+blur", "oracle+noise", "oracle+fade", "oracle+pan", "oracle+pale")
    expected = true_causes.OF_MISTAKES_IN_FRAMES | {name: true_causes.OF_DRAWINGS[name] for name in drawings}
    assert_causes(expected, PIXELS, ["one-step"], 2, size=64)


def test_a_small_run_names_lost_bodies_though_it_raises_no_flag():
    assert_causes({"vanishing": "lost_bodies", "doubling": "doubled_bodies"}, PIXELS, ["pushing"], 2, size=64)


def test_a_fault_of_motion_comes_before_a_blemish():
    (found,) = suspects(["action-blind+noise"], PIXELS, ["branch-idle"], 4, size=48, suite="smoke").values()
    assert [suspect.cause for suspect in found] == ["action_blind", "noisy_frames"]


def test_missing_capabilities_are_told_apart():
    assert_causes(flaws("forgetful", "extrapolating"), POSITIONS, ["hidden-rebound-short"], 32)


@pytest.mark.long
def test_each_planted_fault_of_motion_is_named_first():
    causes = runpy.run_path(str(ROOT / "benchmarks/diagnosis.py"))["causes"]
    with open_workers(1) as workers:
        found = causes([*true_causes.OF_FLAWS, "oracle"], judged_plan(11), POSITIONS, "tabletop", workers)
    assert found.pop("oracle") == []
    assert {name: own[0] for name, own in found.items()} == flaws(*found)


def made_up(decisions):
    results = {rung: RungResult("", TrackResult(None, decision)) for rung, decision in decisions.items()}
    return diagnose(Evidence(results, {}, Setting(samples=8, paired_samples=8, context=3, uses_actions=True)))


def flagged(name, against_model=True):
    return Decision(FAIL if against_model else PASS, "Why.", flags=(Flag(name, "", against_model, 0.0, "Seen."),))


def test_a_failure_that_no_rule_fits_is_called_unexplained():
    (suspect,) = made_up({1: Decision(PASS, ""), 7: Decision(FAIL, "It lost.")})
    assert (suspect.cause, suspect.seen_on) == ("unexplained", [7])
    assert suspect.text.endswith("It lost.")


def test_there_are_at_most_three_causes_and_none_from_a_flag_in_doubt():
    names = {3: "forgets_hidden", 5: "spurious_response", 6: "miscalibrated", 7: "exploited"}
    found = made_up({rung: flagged(name) for rung, name in names.items()})
    assert [suspect.cause for suspect in found] == ["forgets_hidden", "spurious_response", "wrong_odds"]
    assert made_up({rung: flagged(name, against_model=False) for rung, name in names.items()}) == []


class Fitted:
    """A linear model of the pusher, fitted to a few episodes. It is inexact, and objects keep their velocity."""

    def __init__(self, weights, wiring):
        self.spec = {"inputs": ["positions"], "context": 2, "stochastic": False}
        self.weights = weights
        self.wiring = wiring

    def predict(self, query):
        actions = self.wiring(np.concatenate([query.past_actions, query.actions], axis=1))
        before, position = np.nan_to_num(query.positions).astype(float).swapaxes(0, 1)
        step = position - before
        future = []
        for frame in range(query.horizon):
            step = step.copy()
            step[:, 0, :2] = np.stack([step[:, 0, :2], actions[:, frame], actions[:, frame + 1]], -1) @ self.weights
            position = position + step
            future.append(position)
        return {"positions": np.stack(future, axis=1)}


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fitted") / "data"
    wmladder.generate("train", folder, scenarios=["branch-idle"], episodes=4, size=32, workers=1, progress=False)
    inputs = []
    targets = []
    for episode in wmladder.load(folder):
        steps = np.diff(episode.poses[:, 0, :2], axis=0)
        actions = episode.actions[: len(steps)]
        inputs.append(np.stack([steps[:-1], actions[:-1], actions[1:]], -1).reshape(-1, 3))
        targets.append(steps[1:].ravel())
    return np.linalg.lstsq(np.concatenate(inputs), np.concatenate(targets))[0]


def late(actions):
    return np.concatenate([actions[:, :1], actions[:, :-1]], axis=1)


@pytest.mark.parametrize(
    ("wiring", "ok", "words"),
    [
        (lambda actions: actions, True, "moves as it should"),
        (late, False, "one step late"),
        (lambda actions: actions[..., ::-1], False, "first two numbers were swapped"),
        (lambda actions: actions * (-1, 1), False, "actions[..., 0] had the other sign"),
    ],
)
def test_check_model_finds_the_wiring_of_a_users_model(weights, wiring, ok, words):
    findings = check_model(Fitted(weights, wiring), scenarios=["passive", "branch-plausible"], size=32)
    (finding,) = (finding for finding in findings if finding.topic == "wiring")
    assert finding.ok == ok
    assert words in finding.text


def test_check_model_does_not_call_the_wiring_of_a_still_model_right(capsys):
    print_findings(check_model(Fitted(np.zeros(3), late), scenarios=["branch-idle"], size=32))
    assert re.search(r"wiring +not checked", capsys.readouterr().out)


def test_a_run_gives_its_diagnosis_everywhere_with_a_clip(weights, tmp_path, capsys):
    folder = tmp_path / "run"
    options = {"scenarios": ["branch-plausible"], "scenes": 4, "size": 32, "suite": "smoke"} | QUIET
    results = wmladder.evaluate(Fitted(weights, late), folder, name="<b>[red]net", **options)
    (cause,) = results.diagnosis
    assert (cause["cause"], cause["rungs"], cause["clip"]) == ("actions_late", [4], "clips/cause1.npz")
    assert json.loads((folder / "results.json").read_text(encoding="utf-8")) == results.to_dict()
    assert wmladder.evaluate(Fitted(weights, late), **options).diagnosis == [cause | {"clip": None}]

    page = (folder / "report.html").read_text(encoding="utf-8")
    top = page[: page.index('id="overview"')]
    assert cause["title"] in top and "data:image/webp" in top and "<b>" not in top
    assert "There may be worse faults" in top
    print_results(read_run(folder))
    printed = capsys.readouterr().out
    assert "1. Actions take effect one step late (rung 4)" in printed
    assert printed.index("The report defines each figure") < printed.index("What to fix first")

    np.savez(folder / "clips/cause1.npz", dt=0.1)
    with pytest.raises(InputError, match=r"cause1\.npz"):
        write_report(folder)
