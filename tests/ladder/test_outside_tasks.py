"""Outside tasks and users' own MJCF, through the whole ladder."""

import shutil
import sys
from pathlib import Path

import minari
import numpy as np
import pytest

import wmladder
from wmladder import InputError
from wmladder.envs.core.kinds import open_world, shared_renderer
from wmladder.envs.tasks.scene import joint_state
from wmladder.envs.tasks.shared import shared_simulator
from wmladder.ladder.checks.model import check_model
from wmladder.ladder.checks.scenario import check_scenario
from wmladder.ladder.data.export import export
from wmladder.ladder.models.builtin import BuiltinModel
from wmladder.ladder.planning.rewards import SPAN, reward_reader
from wmladder.ladder.readout.base import get_readout
from wmladder.ladder.readout.keypoints import training
from wmladder.ladder.run.choosing import make_plan
from wmladder.scenarios.core.drawing import make_case
from wmladder.scenarios.core.ids import CaseId
from wmladder.scenarios.loading.plugins import Choice

pytestmark = pytest.mark.xdist_group("outside")
CRANE = Path(__file__).parents[2] / "examples/crane"
REACHER = "dmc:reacher-easy,quality=draft"
SWING = f"{CRANE}/crane.py:swing"
QUIET = {"suite": "smoke", "workers": 1, "progress": False}


@pytest.fixture(autouse=True)
def brief_training(monkeypatch):
    monkeypatch.setattr(training, "SCENES", 80)
    monkeypatch.setattr(training, "STEPS", 300)


def value(results, rung, metric):
    return results.rungs[str(rung)]["metrics"][metric]["value"]


@pytest.mark.dm_control
@pytest.mark.long
def test_through_positions_the_oracle_is_exact_on_every_rung_and_flaws_show(tmp_path):
    def run(name, out=None, **options):
        return wmladder.evaluate(BuiltinModel(name, track="positions"), out, scenarios=REACHER, **QUIET, **options)

    oracle = run("oracle", tmp_path)
    assert [value(oracle, n, metric) for n, metric in ((1, "error"), (2, "error"), (3, "error_hidden"))] == [0, 0, 0]
    assert value(oracle, 4, "driven_gain") == value(oracle, 5, "gain") == pytest.approx(1)
    assert value(oracle, 6, "gap_closed") > 0.5
    assert value(oracle, 7, "reward") == oracle.rungs["7"]["baselines"]["read_reward"]["reward"]["value"]
    assert "passive scenes are left out" in oracle.rungs["2"]["notes"][-1]
    assert (oracle.conditions["dt"], oracle.conditions["size"]) == (0.04, 64)
    assert oracle.conditions["thresholds"]["cap"] == 0.5 * oracle.conditions["scale"]
    assert "own renderer" in (tmp_path / "report.html").read_text() and (tmp_path / "figures/rung7-reward.pdf").exists()
    assert value(run("action-blind", rungs=4), 4, "gain") == value(run("fixed-physics", rungs=5), 5, "gain") == 0


@pytest.mark.dm_control
def test_the_reward_is_still_read_from_positions_that_are_a_little_wrong():
    family = make_plan(scenarios=f"{REACHER},only=reward").family
    reader = reward_reader(family, SPAN)
    rng = np.random.default_rng(0)
    ends = np.arange(SPAN, 49, SPAN)
    read_back = []
    real = []
    for branch in map(family.practice, range(1000, 1040)):
        positions = branch.clip.positions[None, ends]
        positions += rng.normal(0, 0.002, positions.shape)  # about the keypoint readout's error
        read_back += reader.cost(branch.scene, positions, branch.actions[None, :48], ends).tolist()
        real.append(-branch.clip.rewards[1:49].mean())
    assert np.abs(np.subtract(read_back, real)).mean() < 0.08 and np.corrcoef(read_back, real)[0, 1] > 0.8


@pytest.mark.long
def test_a_users_own_mesh_is_drawn_and_read_and_nonsense_is_not():
    assert all(finding.ok for finding in check_scenario(Choice(SWING).load(), scenes=1))
    results = wmladder.evaluate("oracle", scenarios=SWING, **QUIET)
    assert results.conditions["renderer"] == "opengl" and value(results, 4, "floor") < 0.04
    assert [value(results, 4, f"{group}_gain") for group in ("driven", "passive")] == pytest.approx([1, 1], abs=0.1)
    scene = make_case(CaseId("swing", 0)).first.scene
    frames = np.random.default_rng(0).integers(0, 256, (5, 64, 64, 3), np.uint8)
    frames[1:] = np.uint8([(0, 0, 0), (128, 128, 128), (255, 255, 255), (230, 35, 35)])[:, None, None]
    assert np.isnan(get_readout("keypoints").read(scene, frames).positions).all()


class Simulating:
    """A model of states, which knows the task's physics."""

    spec = {"context": 3, "stochastic": False, "inputs": ["proprio", "objects", "prompt", "camera"]}

    def __init__(self, scene):
        self.scene, self.queries = scene, []

    def predict(self, query):
        self.queries.append(query)
        runs = []
        for proprio, actions in zip(query.proprio, query.actions, strict=True):
            start = self.scene.starting_at(np.nan_to_num(proprio[-1]))
            runs.append(joint_state(open_world(start).run(actions)[0]))
        return {"qpos": np.stack(runs)[:, :, : self.scene.info.nq]}


def test_a_model_of_states_needs_no_readout_and_gets_none_that_is_hidden(monkeypatch):
    monkeypatch.setattr(training, "train", None)
    target = "gym:Pusher-v5,quality=draft,action_repeat=2"
    model = Simulating(make_plan(scenarios=f"{target},only=rollout").world)
    results = wmladder.evaluate(model, scenarios=target, rungs="1,3", **QUIET)
    assert results.rungs["1"]["track"] == "positions" and value(results, 1, "error") < 1e-4
    first, last = model.queries[0], model.queries[-1]
    assert first.dt == 0.1 and first.actions.shape[1:] == (1, 7) and 1 < np.abs(first.past_actions).max() <= 2
    blank = np.ptp(last.frames, axis=(2, 3, 4)) == 0
    assert blank.any() and not blank.all() and np.array_equal(np.isnan(last.proprio).all(axis=-1), blank)
    assert all(finding.ok for finding in check_model(model, scenarios=[f"{target},only=rollout"]))


@pytest.mark.dm_control
def test_a_change_is_judged_only_where_the_context_can_reveal_it():
    def identifiable(**spec):
        model = Simulating(make_plan(scenarios=target).world)
        model.spec = model.spec | spec
        return wmladder.evaluate(model, scenarios=target, **QUIET).rungs["5"]["strata"]["mass"]["metrics"]

    target = f"{REACHER},only=mass"
    whole = identifiable(context=16)
    assert whole["identifiable"]["value"] == 1 and abs(whole["gain"]["value"]) < 0.1  # its physics is fixed
    assert identifiable(context=2)["identifiable"]["value"] == 0


@pytest.mark.dm_control
def test_a_hidden_frame_shows_nothing_of_any_body():
    branch = make_case(CaseId(Choice(f"{REACHER},only=screen-short").load().name, 0)).first
    footage = shared_renderer(branch.scene, (48, 48)).film(branch.clip)
    assert 4 <= footage.hidden[:, 0].sum() <= 6
    assert np.array_equal(footage.hidden[:, 0], np.ptp(footage.frames, axis=(1, 2, 3)) == 0)


def test_training_data_has_the_tasks_states_and_rewards_and_exports_them(tmp_path, monkeypatch):
    target = "gym:InvertedPendulum-v5,quality=draft,only=rollout"
    dataset = wmladder.load(
        wmladder.generate("train", tmp_path / "data", episodes=1, scenarios=target, size=32, workers=1)
    )
    episode = dataset[0]
    assert dataset.manifest["action_bounds"] == [[-3], [3]] and dataset.manifest["fps"] == 25 and episode.events == []
    np.testing.assert_array_equal(episode.rewards, np.abs(episode.qpos[1:, 1]) <= 0.2)
    export(tmp_path / "data", tmp_path / "minari", "minari", progress=False)
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    np.testing.assert_array_equal(minari.load_dataset("train-v0")[0].rewards, episode.rewards)
    with pytest.raises(InputError, match="was started with outside"):
        wmladder.generate("train", tmp_path / "data", episodes=1, scenarios=target.replace("draft", "own"), size=32)


def test_a_frozen_task_gives_the_same_rows_and_notices_an_edited_file(tmp_path):
    shutil.copytree(CRANE, tmp_path / "my, crane")
    (tmp_path / "suite.toml").write_text('base = "smoke"\nscenarios = ["mjcf:my, crane/crane.xml,quality=draft"]')
    model, options = BuiltinModel("drift", track="positions"), {"rungs": "2,7", "workers": 1, "progress": False}
    fresh = wmladder.evaluate(model, suite=tmp_path / "suite.toml", **options)
    frozen = wmladder.evaluate(model, suite=wmladder.generate(f"{tmp_path}/suite.toml", tmp_path / "frozen", **options))
    assert fresh.rungs == frozen.rungs and fresh.conditions["fingerprint"] == frozen.conditions["fingerprint"]
    assert fresh.verdicts[7] == "not_applicable" and "no reward" in fresh.rungs["7"]["reason"]
    (tmp_path / "my, crane/bob.obj").write_text((CRANE / "bob.obj").read_text().replace("v 1 0 0", "v 2 0 0"))
    shared_simulator.cache_clear()
    with pytest.raises(InputError, match="has changed since"):
        wmladder.evaluate("action-blind", suite=tmp_path / "frozen", **options)


@pytest.mark.parametrize(
    ("model", "target", "message"),
    [
        pytest.param("oracle", "dmc:cheeta-run", "Did you mean 'cheetah-run'", marks=pytest.mark.dm_control),
        ("oracle", "gym:Hoper-v5", "Did you mean 'Hopper-v5'"),
        ("oracle", "gym:CartPole-v1", "not a MuJoCo environment"),
        pytest.param(
            "oracle", "dmc:reacher-easy,action_repaet=2", "Did you mean 'action_repeat'", marks=pytest.mark.dm_control
        ),
        pytest.param(
            "oracle", "dmc:reacher-easy,action_repeat=two", "whole number from 1", marks=pytest.mark.dm_control
        ),
        pytest.param("oracle", "dmc:reacher-easy,camera=fxed", "Did you mean 'fixed'", marks=pytest.mark.dm_control),
        ("oracle", "mjcf:absent.xml", "There is no file"),
        ("oracle", f"mjcf:{CRANE}/crane.py", "not valid MJCF"),
        pytest.param("oracle", [REACHER, "pushing"], "different worlds", marks=pytest.mark.dm_control),
        pytest.param("latent", REACHER, "made for the tabletop", marks=pytest.mark.dm_control),
        pytest.param("doubling", REACHER, "made for the tabletop", marks=pytest.mark.dm_control),
    ],
)
def test_bad_input_names_its_cause(model, target, message):
    with pytest.raises(InputError, match=message):
        wmladder.evaluate(model, scenarios=target, rungs=2, **QUIET)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('<joint stiffness="1e12" axis="0 1 0"/><geom size=".1" pos="1 0 0"/>', "unstable"),
        ('<geom size=".1"/>', "Nothing moves"),
    ],
)
def test_an_unstable_or_still_model_is_refused(tmp_path, monkeypatch, body, message):
    monkeypatch.chdir(tmp_path)
    Path("a.xml").write_text(f"<mujoco><worldbody><body>{body}</body></worldbody></mujoco>")
    with pytest.raises(InputError, match=message):
        wmladder.mjcf("a.xml")
    assert [path.name for path in tmp_path.iterdir()] == ["a.xml"]


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "dm_control", None)
    with pytest.raises(InputError, match=r"pip install '.\[dmc\]'"):
        make_plan(scenarios="dmc:acrobot-swingup,action_repeat=7")
