"""Planners, the closed loop, and the rules that rung 7 judges by."""

from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from scipy import stats

import wmladder
from wmladder.envs.core.kinds import open_world
from wmladder.envs.core.world import Snapshot
from wmladder.envs.tabletop.planar import from_planar, planar_poses, planar_rates
from wmladder.envs.tabletop.world import TabletopWorld
from wmladder.ladder.core.table import Column, Row
from wmladder.ladder.models.user_model import UserModel
from wmladder.ladder.planning.control import EpisodeRunner
from wmladder.ladder.planning.model_cost import ModelCost
from wmladder.ladder.planning.planners import REFITS, search
from wmladder.ladder.results.summary import summarise
from wmladder.ladder.run.choosing import make_plan, with_planning
from wmladder.ladder.run.preparing import prepare
from wmladder.ladder.run.workload import planning_workload
from wmladder.ladder.rungs import planning
from wmladder.ladder.rungs.catalog import RUNGS
from wmladder.ladder.stats.intervals import paired_difference
from wmladder.scenarios.core.drawing import make_case
from wmladder.scenarios.core.ids import MAIN, CaseId
from wmladder.scenarios.core.suites import Budget
from wmladder.scenarios.tabletop.generators.tasks import LAYOUTS
from wmladder.scenarios.tabletop.trained_policy import policy_network

SMOKE = {"suite": "smoke", "rungs": 7, "size": 64, "workers": 1, "progress": False}
BOUNDS = (np.array([-0.2, 1.0]), np.array([0.1, 5.0]))


@pytest.mark.parametrize("planner", REFITS)
@pytest.mark.parametrize("elites", [1, 6])
def test_planners_improve_and_stay_within_uneven_bounds(planner, elites):
    def cost(plans):
        return (((plans - (0.3, 2.0)) / (BOUNDS[1] - BOUNDS[0])) ** 2).mean(axis=(1, 2))

    found = search(cost, 7, BOUNDS, Budget(planner, elites=elites, first_rounds=16), np.random.default_rng(0), None)
    assert found.candidates.shape == (16 * 32, 7, 2)
    assert (found.candidates >= BOUNDS[0].astype(np.float32)).all() and (
        found.candidates <= BOUNDS[1].astype(np.float32)
    ).all()
    excess = cost(found.best[None]) - cost(np.tile((0.1, 2.0), (1, 7, 1)))
    assert 0 <= excess + 1e-6 < (0.03 if planner == "shooting" else 0.003)


@pytest.mark.parametrize("planner", REFITS)
def test_constant_costs_keep_the_plan(planner):
    start = np.tile(np.float32([0.05, 3.0]), (8, 1))
    found = search(lambda plans: np.ones(len(plans)), 8, BOUNDS, Budget(planner), np.random.default_rng(0), start)
    np.testing.assert_allclose(found.best, start, rtol=1e-6)


@pytest.mark.parametrize("task", LAYOUTS)
@pytest.mark.parametrize("obs_type", ["pixels", "positions"])
def test_environments_pass_gymnasiums_check_and_run_in_a_vector(task, obs_type):
    name = f"wmladder/{task.capitalize()}-v1"
    check_env(gymnasium.make(name, obs_type=obs_type, size=48, render_mode="rgb_array").unwrapped)
    envs = gymnasium.make_vec(name, 2, obs_type=obs_type, size=48)
    envs.reset(seed=0)
    steps = [envs.step(np.zeros((2, 2), np.float32)) for _ in range(26)]
    assert all(step[0] in envs.observation_space for step in steps)
    assert any(step[2].all() for step in steps) and not any(
        step[4].get("is_success", np.zeros(2)).any() for step in steps
    )


def test_the_bar_stops_the_pusher_and_not_the_puck():
    scene = make_case(CaseId("strike", 0)).first.scene
    bar, pusher, puck = scene.fixtures[0], *scene.bodies
    forward = np.array([np.cos(bar.yaw), np.sin(bar.yaw)])
    world = open_world(scene.with_body("puck", velocity=tuple(0.4 * forward)))
    beyond = (world.run(np.tile(0.9 * forward, (20, 1))).positions[0, :, :, :2] - bar.center[:2]) @ forward
    assert beyond[:, 0].max() < -pusher.radius and beyond[:, 1].max() > puck.radius


def real_costs(case, plans):
    """What plans really cost, from the start of a case's episode."""
    runner = EpisodeRunner(case, Budget())
    return runner.true_dynamics(runner.begin())(plans)


@pytest.mark.parametrize("task", LAYOUTS)
def test_each_task_has_a_policy_of_a_million_steps_and_a_solution(task):
    assert policy_network(task).curve[-1, 0] >= 1_000_000
    runner = EpisodeRunner(make_case(CaseId(task, 0)), Budget())
    played = runner.plan(runner.true_dynamics)
    assert played.cost < runner.case.goal.radius < runner.begin().cost
    assert real_costs(runner.case, played.actions[None]) == pytest.approx(played.cost)


class Recorder:
    spec = {
        "size": 48,
        "max_batch": 32,
        "inputs": ["camera", "goal", "needed", "objects", "positions", "prompt", "proprio"],
    }

    def __init__(self, fail_at=None):
        self.queries, self.fail_at = [], fail_at

    def predict(self, query):
        self.queries.append(query)
        frames = query.frames[:, -1:].repeat(query.horizon, axis=1)
        return frames * np.nan if len(self.queries) == self.fail_at else frames


def test_state_that_no_frame_shows_changes_nothing_that_is_received():
    def received(case):
        model = UserModel(Recorder(), "", "")
        runner = EpisodeRunner(case, Budget())
        filmed = replace(prepare(make_plan(), model.spec, case.id).filmed, case=case)
        found = runner.rank(ModelCost(model, filmed, runner.objective))
        return [found.candidates, found.costs, runner.begin().observe(), *map(vars, model.model.queries)]

    case = make_case(CaseId("intercept", 1))
    branch = case.first
    poses = planar_poses(branch.past)
    rates = planar_rates(branch.past)
    poses[-1, 1] = poses[-2, 1]  # the hidden ball stops, and is heavier
    rates[-1, 1] = 0
    world = TabletopWorld(branch.scene)
    world.place(poses[-1], rates[-1])
    other = replace(
        branch,
        scene=branch.scene.with_body("ball", mass=2.0),
        past=from_planar(branch.scene, poses, rates),
        snapshot=Snapshot(world.snapshot().state, branch.snapshot.frame, 5),
    )
    changed = replace(case, branches={MAIN: other})
    still = np.zeros((1, branch.horizon, 2))
    assert abs(real_costs(case, still) - real_costs(changed, still)) > 0.02
    np.testing.assert_equal(received(case), received(changed))


def test_the_announced_calls_are_those_made_and_ranking_alone_is_cheaper():
    for episodes in (1, 0):
        model = Recorder()
        results = wmladder.evaluate(model, episodes=episodes, **SMOKE)
        made = [(1, len(query.seeds), len(query.seeds) * query.horizon) for query in model.queries]
        plan = with_planning(make_plan("smoke", 7), None, episodes)
        assert tuple(np.sum(made, axis=0)) == planning_workload(plan, wmladder.ModelSpec.of(model))
    metrics = results.rungs["7"]["metrics"]
    assert metrics["spearman"]["value"] == 0 and "success" not in metrics


def test_nan_within_an_episode_ends_the_run_and_keeps_the_finished_ones(tmp_path):
    with pytest.raises(wmladder.InputError, match="NaN"):
        wmladder.evaluate(Recorder(fail_at=20), tmp_path, **SMOKE)
    assert len(list(tmp_path.glob("unfinished/*.npz"))) == 2
    resumed, whole = Recorder(), Recorder()
    assert (
        wmladder.evaluate(resumed, tmp_path, **SMOKE).rungs["7"]["strata"]
        == wmladder.evaluate(whole, **SMOKE).rungs["7"]["strata"]
    )
    assert len(resumed.queries) == len(whole.queries) - 16


def test_a_models_own_cost_drives_the_planner():
    class Homing(Recorder):
        def cost(self, query):
            ends = query.proprio[:, -1, :2] + query.proprio[:, -1, 2:] / 6 + 0.05 * query.actions.sum(axis=1)
            return 100 * np.linalg.norm(ends - query.goal["position"][:, :2], axis=1)

    model = Homing()
    rung = wmladder.evaluate(model, **SMOKE).rungs["7"]
    assert rung["track"] == "cost" and not model.queries and "exploitation_gap" not in rung["metrics"]
    assert rung["strata"]["reach"]["metrics"]["spearman"]["value"] > 0.8


def test_ranking_agrees_with_scipy():
    predicted, real = np.random.default_rng(0).permuted(np.tile(np.arange(21) / 50, (2, 1)), axis=1)
    found = planning.measure_ranking(predicted, real, tie=0.005, same_unit=True)
    assert found == pytest.approx({"spearman": stats.spearmanr(predicted, real)[0], "regret": real[predicted.argmin()]})


def test_unbiased_noise_makes_a_raw_gap_that_fresh_seeds_remove():
    rng, found = np.random.default_rng(0), []
    for real in rng.normal(size=(6000, 16)):
        predicted = real + rng.normal(size=16)
        best = predicted.argmin()
        gaps = planning.measure_gap(predicted[best], real[best] + rng.normal(size=4), real[best], predicted, real)
        found.append(
            (
                gaps["raw_gap"],
                planning.measure_ranking(predicted, real, tie=0.005, same_unit=False)["regret"],
                gaps["exploitation_gap"],
            )
        )
    np.testing.assert_allclose(np.mean(found, axis=0), [1.2487, 0.5172, 0], atol=0.03)


def test_paired_successes_are_covered():
    rng = np.random.default_rng(0)
    draws = rng.random((2000, 2, 32)) * [[0.3], [0.3]] + 0.7 * rng.random((2000, 1, 32))
    truth = np.mean(draws[:, 0] < 0.7) - np.mean(draws[:, 1] < 0.5)
    found = [paired_difference(1.0 * (a < 0.7), 1.0 * (b < 0.5)) for a, b in draws]
    assert 0.93 <= np.mean([f.low <= truth <= f.high for f in found]) <= 0.99


@pytest.mark.parametrize(
    ("model", "policy", "gap", "verdict", "flags"),
    [
        (29, 12, 0.0, "pass", []),
        (5, 4, 0.0, "fail", []),
        (18, 4, 0.0, "inconclusive", []),
        (30, 26, 0.0, "not_applicable", ["task_too_easy"]),
        (29, 12, 0.2, "fail", ["exploited"]),
    ],
)
def test_verdicts(model, policy, gap, verdict, flags):
    solved, rows = {"model": model, "true_dynamics": 30, "model_free": policy, "random": 1, "blind_planner": 0}, []
    for index in range(32):
        values = {Column("pixels", source, "success"): float(index < count) for source, count in solved.items()}
        rows.append(
            Row(
                CaseId("strike", index), "strike", values | {Column("pixels", "model", "exploitation_gap"): gap}, (), ""
            )
        )
    entry = summarise(RUNGS[7], rows, make_plan().setting(wmladder.ModelSpec()), 32)
    assert (entry.decision.verdict, [flag.name for flag in entry.decision.flags]) == (verdict, flags)


def test_a_phantom_gap_shows_in_the_exploitation_gap_and_the_oracle_has_none():
    runs = (wmladder.evaluate(name, scenarios="detour", **SMOKE) for name in ("oracle", "phantom-gap"))
    exact, phantom = (run.rungs["7"]["metrics"]["exploitation_gap"]["value"] for run in runs)
    assert abs(exact) < 0.003 < phantom / 3
