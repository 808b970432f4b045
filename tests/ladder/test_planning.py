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
from wmladder.envs.tabletop.scene import EMPTY_TABLE, PUSHER_MASS
from wmladder.envs.tabletop.world import TabletopWorld
from wmladder.ladder.core.exchange import POSITIONS
from wmladder.ladder.core.table import Column, Row, ScoreTable
from wmladder.ladder.models.builtin import BuiltinModel
from wmladder.ladder.models.user_model import UserModel
from wmladder.ladder.planning.control import EpisodeRunner
from wmladder.ladder.planning.episodes import prepare_episode, score_episode
from wmladder.ladder.planning.model_cost import ModelCost
from wmladder.ladder.planning.planners import REFITS, search
from wmladder.ladder.planning.replays import choose_near_misses
from wmladder.ladder.results.summary import summarise
from wmladder.ladder.run.choosing import make_plan, with_planning
from wmladder.ladder.run.preparing import prepare
from wmladder.ladder.run.workload import planning_workload
from wmladder.ladder.rungs import planning
from wmladder.ladder.rungs.catalog import RUNGS
from wmladder.ladder.stats.intervals import paired_difference
from wmladder.scenarios.core.drawing import make_case
from wmladder.scenarios.core.ids import MAIN, CaseId
from wmladder.scenarios.core.released_tasks import TASKS_V2
from wmladder.scenarios.core.suites import Budget, get_suite
from wmladder.scenarios.tabletop.generators.tasks import LAYOUTS
from wmladder.scenarios.tabletop.scripted.gains import Gains
from wmladder.scenarios.tabletop.scripted.geometry import Obstacles, as_complex
from wmladder.scenarios.tabletop.scripted.routes import find_routes
from wmladder.scenarios.tabletop.scripted.strokes import find_strokes
from wmladder.scenarios.tabletop.trained_policy import policy_network

SMOKE = {"suite": "smoke", "rungs": 7, "size": 64, "workers": 1, "progress": False}
PRACTICE_SEED = 1000
ENVIRONMENTS = ("Reach", "Strike", "Detour", "Intercept", "ReachMark", "Bank", "Carom")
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


@pytest.mark.parametrize("task", ENVIRONMENTS)
@pytest.mark.parametrize("obs_type", ["pixels", "positions"])
def test_environments_pass_gymnasiums_check_and_run_in_a_vector(task, obs_type):
    name = f"wmladder/{task}-v1"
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
def test_each_task_has_a_fully_trained_policy_and_a_solution(task):
    steps, success = policy_network(task).curve.T
    if task in TASKS_V2:
        assert steps[-1] >= 1_200_000 or success[-3:].min() >= 0.99
    else:
        assert steps[-1] >= 1_000_000
    suite = get_suite("quick-v2" if task in TASKS_V2 else "quick-v1")
    runner = EpisodeRunner(make_case(CaseId(task, 0)), suite.budget)
    played = runner.plan(runner.true_dynamics)
    assert played.cost < runner.case.goal.radius < runner.begin().cost
    assert real_costs(runner.case, played.actions[None]) == pytest.approx(played.cost)


@pytest.mark.parametrize("task", TASKS_V2)
def test_a_new_task_is_solved_anywhere_on_its_mark_and_starts_at_rest(task):
    for index in range(20):
        case = make_case(CaseId(task, index, PRACTICE_SEED))
        mark = case.first.scene.fixtures[-1]
        assert (case.goal.position, case.goal.radius) == (mark.center[:2], mark.size[0])
        assert np.ptp(case.first.clip.positions, axis=0).max() < 1e-5  # bodies that overlapped would spring apart


@pytest.mark.parametrize(("task", "least"), [("strike", 7), ("detour", 6), ("reach-v2", 8)])
def test_the_hand_written_controller_solves_tasks_that_need_one_shot(task, least):
    solved = 0
    for index in range(8):
        runner = EpisodeRunner(make_case(CaseId(task, index, PRACTICE_SEED)), Budget())
        played = runner.follow(runner.family.scripted_policy(runner.case))
        solved += played.cost < runner.case.goal.radius
    assert solved >= least


def test_a_stroke_brings_the_simulated_pusher_to_its_place_at_its_speed():
    ends = np.full((6, 1), 0.08 + 0.03j)
    strokes = find_strokes(np.array(0j), np.array(0.1j), ends, np.ones((6, 1), complex), np.full((6, 1), 0.2))
    actions = strokes.actions[-1, 0]
    world = TabletopWorld(EMPTY_TABLE.with_body("pusher", velocity=(0, 0.1), mass=PUSHER_MASS))
    end = world.run(np.stack([actions.real, actions.imag], axis=1))[0, -1]
    np.testing.assert_allclose([*end.positions[0, :2], end.velocities[0, 0]], [0.08, 0.03, 0.2], atol=0.002)


def test_a_route_off_a_post_is_the_shortest_that_touches_it():
    post = Obstacles(np.array([0.2j]), np.ones(1), np.zeros(1), np.array([0.06]))
    start, mark = as_complex(np.array([[-0.1, 0.0], [0.25, 0.05]]))
    routes = find_routes(np.array([start]), mark, 0.04, post, Gains(bounce=1.0))
    rim = 0.2j + 0.1 * np.exp(1j * np.linspace(-np.pi, 0, 20000))
    shortest = (np.abs(rim - start) + np.abs(rim - mark)).min()
    assert abs(routes.aims[0, -1] - start) == pytest.approx(shortest, abs=1e-5)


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
    for suite, episodes in (("smoke-v2", 1), ("smoke-v1", 0)):
        model = Recorder()
        results = wmladder.evaluate(model, episodes=episodes, **SMOKE | {"suite": suite})
        made = [(1, len(query.seeds), len(query.seeds) * query.horizon) for query in model.queries]
        plan = with_planning(make_plan(suite, 7), None, episodes)
        assert tuple(np.sum(made, axis=0)) == planning_workload(plan, wmladder.ModelSpec.of(model))
    metrics = results.rungs["7"]["metrics"]
    assert metrics["spearman"]["value"] == 0 and "success" not in metrics


def test_nan_within_an_episode_ends_the_run_and_keeps_the_finished_ones(tmp_path, monkeypatch):
    monkeypatch.setattr("wmladder.ladder.run.same_model.SCENES_IN_DOUBT", 1)  # `fail_at` changes
    with pytest.raises(wmladder.InputError, match="NaN"):
        wmladder.evaluate(Recorder(fail_at=20), tmp_path, **SMOKE)
    assert len(list(tmp_path.glob("unfinished/*.npz"))) == 2
    resumed, whole = Recorder(), Recorder()
    assert (
        wmladder.evaluate(resumed, tmp_path, **SMOKE).rungs["7"]["strata"]
        == wmladder.evaluate(whole, **SMOKE).rungs["7"]["strata"]
    )
    for_clips = len(list(tmp_path.glob("clips/*.npz")))
    assert len(resumed.queries) - for_clips == len(whole.queries) - 9  # of two finished episodes, one is played again


def test_a_models_own_cost_drives_the_planner():
    class Homing(Recorder):
        def cost(self, query):
            ends = query.proprio[:, -1, :2] + query.proprio[:, -1, 2:] / 6 + 0.05 * query.actions.sum(axis=1)
            return 100 * np.linalg.norm(ends - query.goal["position"][:, :2], axis=1)

    model = Homing()
    rung = wmladder.evaluate(model, **SMOKE).rungs["7"]
    assert rung["track"] == "cost" and not model.queries and "exploitation_gap" not in rung["metrics"]
    metrics = rung["strata"]["reach"]["metrics"]
    assert metrics["spearman"]["value"] > 0.8
    assert metrics["player_ranking"]["value"] > 0.8
    assert "false_success" not in metrics


def test_near_misses_are_spread_over_the_failures_that_come_close():
    costs = np.random.default_rng(0).permutation(np.arange(200)) / 1000
    assert costs[choose_near_misses(costs, 0.055, 0.1)] == pytest.approx(np.linspace(0.055, 0.1, 10))
    assert costs[choose_near_misses(costs, 0.055, 0.057)] == pytest.approx(np.linspace(0.055, 0.064, 10))
    assert len(choose_near_misses(costs, 0.198, 0.3)) == 10


def test_false_success_and_player_ranking_agree_with_a_replay_by_hand():
    class Hopeful(BuiltinModel):
        """Shows every body half as far from the mark as it really is."""

        def imagine(self, access):
            scene, paths = super().imagine(access)
            mark = np.append(access.case.goal.position, 0)
            return scene, paths.with_positions((paths.positions + mark) / 2)

    model = Hopeful("oracle", track=POSITIONS)
    filmed = prepare(make_plan(size=64), model.spec, CaseId("reach-v2", 0, PRACTICE_SEED)).filmed
    episode = prepare_episode(filmed, Budget(first_rounds=5), model.spec, play=True)
    replays = episode.baselines.replays
    real = real_costs(filmed.case, replays.plans)
    np.testing.assert_allclose(replays.costs, real, atol=1e-6)
    assert ((real > 0.055) & (real < 0.1))[replays.players :].all()

    hopeful = score_episode(episode, model).sources["model"]
    assert hopeful["false_success"] == pytest.approx(np.mean(real[real > 0.055] < 0.1))
    assert 0.5 < hopeful["false_success"] < 1
    exact = score_episode(episode, BuiltinModel("oracle", track=POSITIONS)).sources["model"]
    assert exact["false_success"] == 0
    assert exact["player_ranking"] == pytest.approx(1)

    idle = score_episode(episode, BuiltinModel("action-blind", track=POSITIONS)).sources["model"]
    assert idle["player_ranking"] == 0


def test_progress_tells_apart_sources_that_never_succeed():
    costs = {"random": (0.5, 0.3), "true_dynamics": (0.0, 0.0), "model": (0.2, 0.4), "observer": (0.1, 0.1)}
    rows = []
    for index in range(2):
        values = {Column("pixels", source, "cost"): own[index] for source, own in costs.items()}
        rows.append(Row(CaseId("bank", index), "bank", values, (), ""))
    found = {source: RUNGS[7].figures(ScoreTable(rows, "pixels", source))["progress"].value for source in costs}
    assert found == pytest.approx({"random": 0, "true_dynamics": 1, "model": 0.25, "observer": 0.75})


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
    ("model", "policy", "scripted", "gap", "verdict", "flags"),
    [
        (29, 12, 22, 0.0, "pass", []),
        (5, 4, 0, 0.0, "fail", []),
        (18, 4, 0, 0.0, "inconclusive", []),
        (30, 26, 0, 0.0, "not_applicable", ["task_too_easy"]),
        (30, 4, 26, 0.0, "not_applicable", ["task_too_easy"]),
        (29, 12, 0, 0.2, "fail", ["exploited"]),
    ],
)
def test_verdicts(model, policy, scripted, gap, verdict, flags):
    solved = {"model": model, "true_dynamics": 30, "model_free": policy, "scripted": scripted, "random": 1}
    rows = []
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
    runs = (wmladder.evaluate(name, scenarios="bank-v2", **SMOKE) for name in ("oracle", "phantom-gap"))
    exact, phantom = (run.rungs["7"]["metrics"]["exploitation_gap"]["value"] for run in runs)
    assert abs(exact) < 0.003
    assert phantom > 0.02
