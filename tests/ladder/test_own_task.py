"""`wmladder.task`: a user's environment, in this Python and in another."""

import re
import shutil
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import toy_task
from toy_task import CURTAIN, RADIUS, Shove, chase, points

import wmladder
from wmladder import InputError
from wmladder.envs.core.kinds import shared_renderer
from wmladder.envs.replay import definition
from wmladder.ladder.models.builtin import BuiltinModel
from wmladder.ladder.readout.probe.regression import SlotRegression
from wmladder.ladder.run.choosing import make_plan
from wmladder.scenarios.core.drawing import make_case
from wmladder.scenarios.core.family import family_of
from wmladder.scenarios.core.ids import CaseId
from wmladder.scenarios.loading.plugins import Choice

TOY = f"{toy_task.__file__}:shove"
PUSHT = f"{Path(__file__).parents[2]}/examples/pusht/pusht.py:pusht"
QUIET = {"workers": 1, "progress": False}


@pytest.fixture(autouse=True)
def own_tasks():
    known = dict(definition.TASKS)
    yield
    definition.TASKS.clear()
    definition.TASKS.update(known)


def define(name="mine", make=Shove, points=points, driven=("hand",), **hooks):
    return wmladder.task(name, make, points, driven, unit=0.01, **hooks).name


def case_of(target, index=0):
    return make_case(CaseId(Choice(target).load().name, index))


def on_positions(name, scenarios, **options):
    return wmladder.evaluate(BuiltinModel(name, track="positions"), scenarios=scenarios, **QUIET, **options)


def verdicts(results):
    return [rung["verdict"] for rung in results.rungs.values()]


def play_by_hand(env, branch, read):
    env.reset(seed=branch.scene.seed)
    seen = []
    for action in np.concatenate([branch.scene.lead_in, branch.actions]).astype(np.float32):
        env.step(action)
        seen.append(read(env))
    return np.array(seen[len(branch.scene.lead_in) - 1 :])


def test_points_and_frames_are_the_environments_own():
    branch = case_of(TOY).first
    assert (branch.scene.dt, branch.scene.driven) == (0.05, [0])
    expected = play_by_hand(Shove(), branch, lambda env: [env.hand, env.puck])
    np.testing.assert_allclose(branch.clip.positions[..., :2], 0.01 * expected, atol=1e-12)
    frames = shared_renderer(branch.scene, (48, 48)).frames(branch.clip[::-1])
    assert np.array_equal(frames[::-1], play_by_hand(Shove(), branch, Shove.render))


def test_push_t_is_stepped_as_its_library_steps_it_and_rests_by_holding_its_target():
    pytest.importorskip("gym_pusht", reason="gym-pusht needs pygame, which has no wheel past Python 3.13.")
    branch = case_of(f"{PUSHT},only=idle").branches["changed"]
    env = gymnasium.make("gym_pusht:gym_pusht/PushT-v0")
    expected = play_by_hand(env, branch, lambda env: list(env.unwrapped.agent.position))
    np.testing.assert_allclose(branch.clip.positions[:, 0, :2], 0.001 * expected, atol=1e-12)
    assert (branch.future_actions == branch.past_actions[-1]).all()
    assert len(Path(PUSHT.rpartition(":")[0]).read_text().splitlines()) < 30


def test_zeros_rest_where_they_do_nothing_and_a_given_rest_wins():
    assert Choice(TOY).load().world.action_space.held == ()
    assert Choice(define(rest=[1, 0])).load().world.action_space.rest == (1, 0)
    assert Choice(define(rest="hold")).load().world.action_space.held == (0, 1)


@pytest.mark.long
def test_the_oracle_passes_and_flaws_fail_under_an_expert():
    task = wmladder.task("chased", Shove, points, "hand", unit=0.01, policy=chase)
    oracle = on_positions("oracle", task, rungs="1,2,4")
    assert verdicts(oracle) == ["pass"] * 3
    assert oracle.conditions["actions"] == "expert"
    assert "random actions after the context" in " ".join(oracle.rungs["2"]["notes"])
    assert verdicts(on_positions("persistence", "chased,only=held-out")) == ["fail"]
    assert verdicts(on_positions("action-blind", "chased,only=idle")) == ["fail"]


def test_off_policy_scenes_share_the_context_of_on_policy_ones():
    name = define(policy=chase)
    on, off = case_of(f"{name},only=rollout").first, case_of(f"{name},only=off-policy").first
    observations = 100 * on.clip.positions[:-1, :, :2].reshape(-1, 4)
    np.testing.assert_allclose(on.actions, [chase(row) for row in observations], atol=1e-5)
    assert off.past.same_as(on.past) and not np.allclose(off.future_actions, on.future_actions)


def test_normalized_actions_lead_to_the_same_motion():
    name = define(policy=chase)
    own, unit = case_of(name).first, case_of(f"{name},normalize_actions=true").first
    np.testing.assert_allclose(unit.actions, own.actions / 2, atol=1e-6)
    np.testing.assert_allclose(unit.clip.positions, own.clip.positions, atol=1e-5)


@pytest.mark.long
def test_a_horizon_of_200_comes_from_the_option_or_from_a_suite_file(tmp_path):
    suite = tmp_path / "long.toml"
    suite.write_text("horizon = 200\nscenes = 1")
    for options in (
        {"scenarios": f"{TOY},only=rollout", "suite": suite},
        {"scenarios": f"{TOY},only=rollout,horizon=200"},
    ):
        results = on_positions("persistence", **options, scenes=1)
        assert results.conditions["horizon"] == 200
    assert case_of(f"{TOY},horizon=200").first.horizon == 200
    with pytest.raises(InputError, match="only an outside task's scenes can be longer"):
        make_plan(suite)


def test_each_rung_names_the_hook_that_it_lacks():
    class Unrewarded(Shove):
        def step(self, action):
            return super().step(action)[0], 0.0, False, False, {}

    results = on_positions("oracle", define(make=Unrewarded), rungs="3,5,6,7")
    assert verdicts(results) == ["not_applicable"] * 4
    for rung, hook in zip("3567", ("visible=", "changes=", "action_noise=", "success="), strict=True):
        assert results.rungs[rung]["reason"].count(hook) == 1


def test_hooks_open_rungs_3_5_and_6():
    class Curtained(Shove):
        curtain = True

    def visible(env):
        covered = min(env.hand[0] + RADIUS, CURTAIN[1]) - max(env.hand[0] - RADIUS, CURTAIN[0])
        return {"hand": np.clip(1 - covered / (2 * RADIUS), 0, 1).round(6)}

    changes = {"larger": lambda env: setattr(env, "radius", 2 * RADIUS)}
    name = define(make=Curtained, visible=visible, changes=changes, action_noise=0.8)
    results = on_positions("oracle", name, rungs="3,5,6", scenes=2)
    assert results.rungs["3"]["metrics"]["error_hidden"]["value"] == 0
    assert results.rungs["5"]["metrics"]["gain"]["value"] == pytest.approx(1)
    noisy = case_of(f"{name},only=noise").first
    assert noisy.run_count == 64 and np.ptp(noisy.positions[:, -1], axis=0).max() > 0.05


def test_a_goal_is_a_later_frame_and_the_tasks_own_test_decides():
    def near(now, goal):
        return np.linalg.norm(now["puck"] - goal["puck"]) < 8

    name = define(policy=chase, success=near)
    cases = [case_of(f"{name},only=goal", index) for index in range(3)]
    for case in cases:
        assert np.linalg.norm(case.first.past.positions[-1, 1] - case.goal.positions[1]) >= 0.08
        assert family_of(case.first.scene).solves(case, case.first.future[0, -1])
    lenient = define("lenient", policy=chase, success=lambda now, goal: near(now, goal) or now["puck"][0] > 50)
    rejected = [reason for index in range(8) for reason in case_of(f"{lenient},only=goal", index).rejected]
    assert set(rejected) == {"the task starts solved"}

    class Watching:
        spec = {"context": 1, "inputs": ["goal"], "size": 48, "stochastic": False}

        def predict(self, query):
            self.goal = query.goal["image"][0]
            return {"positions": np.zeros((len(query.seeds), query.horizon, 2, 3))}

    model = Watching()
    results = wmladder.evaluate(model, scenarios=name, suite="smoke", rungs=7, scenes=1, size=48, **QUIET)
    assert results.conditions["objective"] == "goal_image"
    assert np.array_equal(model.goal, play_by_hand(Shove(), cases[0].first, Shove.render)[-1])


def test_discrete_actions_stay_whole():
    def tip(env):
        x, _, angle, _ = env.unwrapped.state
        return {"cart": (x, 0), "tip": (x + np.sin(angle), np.cos(angle))}

    task = wmladder.task("pole", lambda: gymnasium.make("CartPole-v1", disable_env_checker=True), tip, "cart")
    with pytest.warns(UserWarning, match="terminated"):
        assert set(case_of(task.name).first.actions.ravel()) == {0, 1}


def test_a_model_without_a_decoder_is_scored_on_both_tracks():
    results = wmladder.evaluate("latent-oracle", suite="smoke", scenarios=TOY, rungs=2, scenes=1, **QUIET)
    on_latents = results.rungs["2"]["tracks"]["latent"]
    assert results.rungs["2"]["track"] == "probe"
    assert on_latents["metrics"]["skill"]["value"] == pytest.approx(1)
    assert "placed" not in on_latents["metrics"] and on_latents["untested"] == ["bodies apart"]


def test_a_probe_gives_a_flat_tasks_points_in_three_dimensions():
    branch = make_plan(scenarios=[TOY]).family.practice(0)
    positions = np.random.default_rng(0).uniform(0, 1, (200, 2, 3)) * (1, 1, 0)
    head = SlotRegression(branch.scene, (2, 3), in_image=False)
    head.learn(branch.scene, positions, positions, np.ones((200, 2), bool))
    head.finish()
    np.testing.assert_allclose(head.read(branch.scene, positions, positions[0]), positions, atol=0.01)


def test_the_map_to_the_image_is_found_from_the_frames():
    branch = case_of(TOY).first
    found = family_of(branch.scene).in_image(branch.scene, branch.clip, branch.clip.positions)
    np.testing.assert_allclose(found, 1 - branch.clip.positions[..., :2], atol=0.02)


def test_a_frozen_suite_and_a_training_set_open_and_an_edited_task_is_refused(tmp_path):
    file = Path(shutil.copy(toy_task.__file__, tmp_path / "my task.py"))
    target = f"{file}:shove,only=held-out"
    options = {"scenarios": target, "size": "32x48", **QUIET}
    suite = wmladder.generate("smoke", tmp_path / "suite", **options)
    frozen = wmladder.evaluate(BuiltinModel("persistence", track="positions"), suite=suite, **QUIET)
    fresh = on_positions("persistence", target, suite="smoke", size=(32, 48))
    assert frozen.rungs["1"]["metrics"] == fresh.rungs["1"]["metrics"]
    data = wmladder.load(wmladder.generate("train", tmp_path / "data", episodes=1, **options))
    assert data[0].pixels.shape[1:] == (32, 48, 3)

    file.write_text(file.read_text().replace("2 * action", "3 * action"))
    Choice(target).load()
    with pytest.raises(InputError, match="has changed since these scenes were made"):
        wmladder.evaluate("oracle", suite=suite, **QUIET)


class Unseeded(Shove):
    def reset(self, seed=None, options=None):
        return super().reset(seed=None)


class Remembering(Shove):
    steps = 0

    def move_hand(self, action):
        self.steps += 1
        return self.hand + action * (1 + self.steps % 7)


class Global(Shove):
    def move_hand(self, action):
        return self.hand + 2 * action + np.random.normal(size=2)  # noqa: NPY002


class Unbounded(Shove):
    action_space = gymnasium.spaces.Box(-np.inf, np.inf, (2,))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"make": Unseeded}, "does not replay.* from frame 0 on"),
        ({"make": Remembering}, "does not replay.* from frame 1 on"),
        ({"make": Unbounded}, "without bounds"),
        ({"make": Shove()}, "make must be a function"),
        ({"make": dict}, "must return a Gymnasium environment"),
        ({"make": lambda: 1 / 0}, "its make raised ZeroDivisionError"),
        ({"points": lambda env: {"hand": env.hand * (np.nan if env.hand[0] > 70 else 1)}}, "its point 'hand' is.*nan"),
        ({"points": lambda env: {"hand": env.hand, f"puck{env.hand[0] > 50}": env.puck}}, "same names every time"),
        ({"points": lambda env: {"hand": env.hand, "puck": (1, 2, 3)}}, "or each an \\(x, y, z\\)"),
        ({"points": lambda env: [env.hand]}, "points by name"),
        ({"points": lambda env: {"hand": (1, 2)}}, "no point moves"),
        ({"driven": ["hnad"]}, "Did you mean 'hand'"),
        ({"rest": [9, 9]}, "rest must be"),
        ({"policy": lambda observation: [1, 2, 3]}, "one action of 2 finite numbers"),
        ({"visible": lambda env: {"hand": 7}}, "shares from 0 to 1"),
        ({"name": "My Task"}, "lower-case"),
    ],
)
def test_bad_tasks_get_their_cause(arguments, message):
    with pytest.raises(InputError, match=message):
        case_of(define(**arguments))


def test_a_frame_that_is_no_picture_is_refused():
    branch = case_of(define(render=lambda env: None)).first
    with pytest.raises(InputError, match='render_mode="rgb_array"'):
        shared_renderer(branch.scene, (32, 32)).frames(branch.past)


def test_global_generators_are_seeded_for_the_task_and_handed_back():
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    name = define(make=Global)
    assert case_of(name).digest() == case_of(name).digest()
    assert np.array_equal(np.random.get_state()[1], before)  # noqa: NPY002


def test_another_python_gives_the_same_case_and_frames_without_loading_wmladders_mujoco(tmp_path):
    file = tmp_path / "far.py"
    file.write_text(
        Path(toy_task.__file__).read_text() + "\nassert not hasattr(wmladder, 'evaluate')\nprint('noise')\n"
    )
    here = case_of(f"{TOY},actions={toy_task.__file__}:chase").first
    there = case_of(f"{file}:shove,actions={toy_task.__file__}:chase,python={sys.executable}").first
    assert there.clip.same_as(here.clip)
    frames = [shared_renderer(branch.scene, (48, 48)).frames(branch.past) for branch in (here, there)]
    assert np.array_equal(*frames)


@pytest.mark.parametrize(
    ("fault", "timeout", "message"),
    [
        ("__import__('os')._exit(3)", 60, "ended with status 3"),
        pytest.param(
            "__import__('time').sleep(99)", 5, "no answer for 5 s.*timeout=.*in move_hand", marks=pytest.mark.long
        ),
        ("undefined", 60, "its step raised NameError"),
    ],
)
def test_a_crash_or_a_hang_in_the_other_python_is_explained(tmp_path, fault, timeout, message):
    file = tmp_path / "faulty.py"
    file.write_text(Path(toy_task.__file__).read_text().replace("self.hand + 2 * action", fault))
    with pytest.raises(InputError, match=re.compile(message, re.DOTALL)):
        Choice(f"{file}:shove,python={sys.executable},timeout={timeout}").load()


def test_a_python_that_is_not_there_is_named():
    with pytest.raises(InputError, match=r"Cannot run .*nowhere"):
        Choice(f"{TOY},python=./nowhere/python").load()


def test_a_gymnasium_mujoco_environment_runs_in_another_python_by_its_id():
    world = Choice(f"gym:InvertedPendulum-v5,python={sys.executable}").load().world
    assert (world.names, world.driven, world.dt) == (("cart", "pole"), [0], 0.04)
