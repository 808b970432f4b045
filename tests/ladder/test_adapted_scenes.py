"""A model's action set or stride must not change what a scene tests without a word. Nor may a budget be endless."""

import numpy as np
import pytest

import wmladder
from wmladder import InputError
from wmladder.ladder.core.exchange import PIXELS, Answer
from wmladder.ladder.core.table import MODEL, SCENE, Column
from wmladder.ladder.models.interface import ModelSpec
from wmladder.ladder.planning.planners import search
from wmladder.ladder.run.choosing import make_plan
from wmladder.ladder.run.preparing import prepare
from wmladder.ladder.run.scoring import score
from wmladder.scenarios.core import drawing
from wmladder.scenarios.core.layout import Lane
from wmladder.scenarios.core.suites import Budget

ALONG_X = Lane((0.0, 0.0), 0.0)
COMPASS = ((0, 0), (1, 0), (-1, 0), (0, 1), (0, -1))
SMALL = {"suite": "smoke", "scenes": 1, "size": 32, "workers": 1, "observer": False, "progress": False}


class Still:
    def __init__(self, **spec):
        self.spec = {"inputs": ["positions"], **spec}

    def predict(self, query):
        return {"positions": np.nan_to_num(query.positions[:, -1:]).repeat(query.horizon, axis=1)}


@pytest.fixture(autouse=True)
def few_draws(monkeypatch):
    """A scenario here that goes wrong says so at once."""
    monkeypatch.setattr(drawing, "MAX_DRAWS", 10)


def test_an_open_scene_keeps_its_many_futures_under_an_action_set():
    @wmladder.scenario("windy", rung=6)
    def windy(rng):
        """A ball crosses gusts, while the pusher moves far from it."""
        table = wmladder.Tabletop(rng)
        table.add("pusher", (-0.35, 0.35))
        table.add("ball", (-0.38, 0), velocity=(0.2, 0), size=[0.04] * 3)
        table.add_pad(ALONG_X, -0.02, 0.2, gust=0.4)
        return wmladder.many_runs(table.scene(), [(0.8, 0.1)] * 3, subject="ball")

    plan = make_plan("smoke", scenarios="windy", size=32)
    (case_id, *_) = plan.case_ids(6)
    exact = drawing.make_case(case_id).first
    snapped = prepare(plan, ModelSpec(action_set=COMPASS), case_id).case.first
    assert snapped.future_actions[0].tolist() == [1, 0]
    assert len(np.unique(snapped.positions[:, -1, 1], axis=0)) == 64
    spreads = [np.linalg.norm(branch.positions[:, -1, 1].std(axis=0)) for branch in (snapped, exact)]
    assert spreads[0] == pytest.approx(spreads[1], rel=0.3)  # three standard errors, of 64 runs each

    found = wmladder.evaluate(Still(action_set=COMPASS), scenarios="windy", **SMALL).flat()
    assert found["rung6/perfect_spread"] > 0.02


def test_a_change_that_the_set_makes_pointless_is_reported_and_not_judged():
    @wmladder.scenario("barrier", rung=5)
    def barrier(rng):
        """A gentle push sends a ball towards a new wall."""
        table = wmladder.Tabletop(rng)
        table.add("pusher", (-0.3, 0))
        table.add("ball", (-0.2, 0), size=[0.04] * 3)
        before = table.scene()
        table.add_wall((0.0, -0.2), (0.0, 0.2))
        return wmladder.intervention(before, table.scene(), [(0.45, 0)] * 5, subject="ball")

    def rung_5(**spec):
        return wmladder.evaluate(Still(**spec), scenarios="barrier", **SMALL).rungs["5"]

    assert rung_5()["strata"]["barrier"]["metrics"]["identifiable"]["value"] == 1
    snapped = rung_5(action_set=COMPASS)  # whose nearest action is none
    assert snapped["strata"]["barrier"]["metrics"]["identifiable"]["value"] == 0
    assert "no longer show what they were made for: barrier (1 of 1)" in " ".join(snapped["notes"])


def test_a_body_that_the_set_leaves_in_the_open_is_no_test_of_occlusion():
    @wmladder.scenario("pushed-under", rung=3)
    def pushed_under(rng):
        """A gentle push sends a ball under a roof."""
        table = wmladder.Tabletop(rng)
        lane = ALONG_X
        table.add("pusher", lane.at(-0.4))
        table.add("ball", lane.at(-0.3), size=[0.04] * 3)
        table.add_corridor(lane, -0.05, 0.2)
        return wmladder.rollout(table.scene(), [lane.vector(0.3)] * 3, subject="ball")

    assert "rung3/passage_error" in wmladder.evaluate(Still(), scenarios="pushed-under", **SMALL).flat()
    snapped = wmladder.evaluate(Still(action_set=COMPASS), scenarios="pushed-under", **SMALL).rungs["3"]
    assert snapped["verdict"] == "not_applicable"
    assert "pushed-under (1 of 1). They are not judged." in " ".join(snapped["notes"])


def test_true_frames_never_reappear_falsely_where_a_stride_passes_over_the_cover():
    plan = make_plan("smoke-v1", scenarios="hidden-constant-short", scenes=8, size=64)
    passed_over = 0
    for case_id in plan.case_ids(3):
        prepared = prepare(plan, ModelSpec(stride=8), case_id)
        filmed = prepared.filmed
        answers = {name: Answer(frames=filmed.future(name).frames[None]) for name in filmed.case.branches}
        values = score(prepared, answers).row.values
        assert values.get(Column(PIXELS, MODEL, "false_reappearance"), 0) == 0
        assert values.get(Column(PIXELS, MODEL, "reappearance_timing_error"), 0) == 0
        visible = filmed.sight("main").visible[:, filmed.case.subject_index]
        passed_over += visible[filmed.case.first.context :].min() >= 0.5
        if visible.min() >= 0.5:
            assert values[Column(PIXELS, SCENE, "fair")] == 0
    assert passed_over


@pytest.mark.parametrize(
    "planner",
    ["candidates = 100000", "candidates = 1000\nrounds = 101", "candidates = 6\nfirst_rounds = 1001"],
)
def test_an_endless_search_is_refused_unless_rung_7_is_left_out(tmp_path, planner):
    path = tmp_path / "suite.toml"
    path.write_text(f"[planner]\n{planner}")
    with pytest.raises(InputError, match=r"suite\.toml would try .* limits are 1,000 rounds and 100,000 plans"):
        make_plan(path)
    assert make_plan(path, rungs="1-6").rungs == (1, 2, 3, 4, 5, 6)


def test_a_frozen_suite_has_the_same_limit(tmp_path, monkeypatch):
    path = tmp_path / "suite.toml"
    path.write_text('scenarios = ["reach", "one-step"]\n[planner]\ncandidates = 100000')
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(Budget, "require_affordable", lambda *_: None, raising=False)
        frozen = wmladder.generate(str(path), tmp_path / "frozen", scenes=1, size=32, workers=1, progress=False)
    with pytest.raises(InputError, match="10 rounds of 100,000 candidates"):
        make_plan(frozen)
    assert make_plan(frozen, rungs=1).rungs == (1,)


def test_an_action_may_be_held_for_longer_than_the_episode():
    budget = Budget(candidates=1000, first_rounds=3, hold=100_000, replan=100_000)
    bounds = (-np.ones(2), np.ones(2))
    found = search(lambda plans: plans.sum(axis=(1, 2)), 5, bounds, budget, np.random.default_rng(0), None)
    assert found.best.tolist() == [[-1, -1]] * 5
