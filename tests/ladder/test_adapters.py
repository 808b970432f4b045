"""Models as researchers have them: strides, blocks, action sets, torch, latents and other Pythons."""

import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest
import torch

import wmladder
from wmladder import InputError, ModelError
from wmladder.envs.core.kinds import open_world, shared_renderer
from wmladder.envs.tabletop.hues import hue_slots
from wmladder.ladder.checks.model import check_model
from wmladder.ladder.rungs.verdict import Condition, FlagTest, Judgement, decide
from wmladder.ladder.stats.intervals import Estimate
from wmladder.scenarios.core.drawing import make_case
from wmladder.scenarios.core.ids import CaseId

EXAMPLES = Path(__file__).parents[2] / "examples"
SMOKE = {"suite": "smoke-v1", "scenes": 1, "size": 64, "workers": 1, "progress": False, "observer": False}
MOVES = [(0, 0), (0.6, 0), (-0.6, 0), (0, 0.6), (0, -0.6)]


class Model:
    def __init__(self, predict=None, **spec):
        self.spec, self.queries, self._predict = spec, [], predict

    def predict(self, query):
        self.queries.append(query.copy())
        return self._predict(query) if self._predict else query.frames[:, -1:].repeat(query.horizon, axis=1)


def test_a_stride_joins_actions_and_scores_the_frames_that_it_predicts():
    branch = make_case(CaseId("pushing", 0)).first
    frames = shared_renderer(branch.scene, (64, 64)).frames(branch.clip)
    model = Model(lambda query: frames[None, 20::5], stride=5, context=3, max_batch=1)
    results = wmladder.evaluate(model, rungs=2, **SMOKE)
    query = model.queries[1]
    np.testing.assert_array_equal(query.frames[0], frames[5:16:5])
    np.testing.assert_array_equal(query.past_actions[0], branch.actions[5:15].reshape(2, 10))
    np.testing.assert_array_equal(query.actions[0], branch.actions[15:].reshape(8, 10))
    metrics = results.rungs["2"]["strata"]["pushing"]["metrics"]
    assert (query.dt, metrics["valid_horizon"]["value"], metrics["error"]["value"]) == (
        0.5,
        4,
        metrics["floor"]["value"],
    )
    assert "5 frames at a time" in results.conditions["adapted"][0]


@pytest.mark.parametrize(
    "spec",
    [
        {"stride": 3},
        pytest.param({"stride": 8, "block": 2}, marks=pytest.mark.long),
        {"action_set": MOVES, "stride": 2},
    ],
)
def test_every_rung_takes_such_a_model(spec, tmp_path):
    newest = {"suite": "smoke", "observer": True} if "action_set" in spec else {}
    results = wmladder.evaluate(
        Model(stochastic=False, **spec), tmp_path if "block" in spec else None, **SMOKE | newest
    )
    assert len(results.rungs) == 7 and results.rungs["4"]["metrics"]["gain"]["value"] == 0


def test_blocks_continue_from_their_own_last_frame_with_the_right_actions():
    def count(query):
        assert query.horizon == 12
        frames = query.frames[:, -1:] + np.arange(1, 13, dtype=np.uint8)[:, None, None, None]
        query.frames[:] = query.actions[:] = 0
        return frames

    model, branch = Model(count, block=12, context=2, max_batch=1), make_case(CaseId("pushing", 0)).first
    wmladder.evaluate(model, rungs=2, **SMOKE)
    calls = model.queries[4:]
    assert [int((q.frames[0, -1] - calls[0].frames[0, -1]).max()) for q in calls] == [0, 12, 24, 36]
    np.testing.assert_array_equal(
        np.concatenate([q.actions[0] for q in calls]), np.pad(branch.actions[15:], ((0, 8), (0, 0)))
    )
    np.testing.assert_array_equal([q.past_actions[0, 0] for q in calls], branch.actions[14::12])
    assert len({int(q.seeds[0]) for q in calls}) == 4


def test_later_blocks_get_the_models_own_state_and_never_the_truth():
    def drift(query):
        return {"positions": np.nan_to_num(query.positions[:, -1:]) + 0.001 * np.arange(1, 21)[:, None, None]}

    model = Model(drift, block=20, max_batch=1, inputs=["positions", "proprio"])
    wmladder.evaluate(model, rungs=2, **SMOKE)
    first, second = model.queries[:2]
    np.testing.assert_allclose(second.proprio[0, -1], [*first.proprio[0, -1, :2] + 0.02, 0.01, 0.01], atol=1e-5)
    with pytest.raises(InputError, match="leave block out"):
        wmladder.evaluate(Model(block=20, inputs=["proprio"]), rungs=2, **SMOKE)


def test_with_an_action_set_the_truth_follows_the_indices_that_the_model_gets():
    scene = make_case(CaseId("pushing", 0)).first.scene

    def simulate(query):
        indices = np.concatenate([query.past_actions, query.actions], axis=1)[0, :, 0]
        future = open_world(scene).run(np.array(MOVES)[indices])[0, 15:]
        return shared_renderer(scene, (64, 64)).frames(future)[None]

    metrics = wmladder.evaluate(Model(simulate, action_set=MOVES, max_batch=1), rungs=2, **SMOKE).rungs["2"]["strata"][
        "pushing"
    ]["metrics"]
    assert metrics["error"]["value"] == metrics["floor"]["value"]
    with pytest.raises(InputError, match=r"with \(0, 0\)"):
        wmladder.ModelSpec(action_set=MOVES[1:])


@pytest.mark.parametrize("layout", ["BTCHW", "BCTHW", "TBHWC"])
def test_the_torch_adapter_converts_both_ways_and_seeds_each_row(layout):
    class Network(torch.nn.Module):
        def forward(self, frames, action):
            assert not (torch.is_grad_enabled() or self.training) and action.shape == (1, 2)
            assert frames.shape[layout.index("C")] == 3 and -1 <= frames.min() < -0.3
            draws.append(float(torch.rand(())))
            return frames.select(layout.index("T"), -1)

    draws, before = [], torch.get_rng_state()
    model = wmladder.TorchModel(Network(), {"context": 2}, layout=layout, value_range=(-1, 1), one_step=True)
    plain = Model(context=2)
    assert wmladder.evaluate(model, rungs=1, **SMOKE).rungs == wmladder.evaluate(plain, rungs=1, **SMOKE).rungs
    assert draws == [
        float(torch.rand((), generator=torch.Generator().manual_seed(int(s)))) for s in plain.queries[0].seeds
    ]
    assert torch.equal(before, torch.get_rng_state())


def test_every_body_has_a_hue_of_its_own():
    scenes = [make_case(CaseId("pushing", index, split="train")).first.scene for index in range(12)]
    assert all(len(set(slots := hue_slots(scene))) == len(scene.bodies) and slots[0] == 0 for scene in scenes)


def test_a_coarse_readout_cannot_fail_a_model():
    judgement = Judgement(
        [Condition("gain", Estimate(0, 0, 0, 32), above=0.5)], "", [FlagTest("action_blind", 0, "Bad.")]
    )
    found = decide(judgement, 32, doubt="Too coarse.")
    assert (found.verdict, found.reason, found.flags[0].against_model) == ("inconclusive", "Too coarse.", False)


@pytest.mark.parametrize("target", ["repeat.py:Repeat", "torch_one_step.py:load", "block_generator.py:Adapter"])
def test_examples_are_wired_rightly(target):
    findings = {finding.topic: finding.ok for finding in check_model(f"{EXAMPLES}/{target}")}
    assert findings["output"] and findings["readout"] and findings["time"]


@pytest.fixture(scope="module")
def other_python(tmp_path_factory):
    """An environment that has NumPy and nothing else."""
    folder = tmp_path_factory.mktemp("other")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    for package in Path(np.__file__).parents[1].glob("numpy*"):
        (next(folder.glob("lib/*/site-packages")) / package.name).symlink_to(package)
    assert subprocess.run([folder / "bin/python", "-c", "import wmladder"], capture_output=True).returncode
    return folder / "bin/python"


def write_model(folder, body="pass"):
    source = f"""
        import os, pathlib, sys, time
        import numpy as np
        print("loading")
        HERE = pathlib.Path(__file__).parent

        class Model:
            spec = {{"size": (48, 64), "context": 2, "max_batch": 4, "inputs": ["objects", "prompt", "goal", "camera"]}}
            weights = np.loadtxt(HERE / "weights.txt")

            def __init__(self):
                self.weights, self.calls = self.weights, 0

            def predict(self, query):
                os.write(1, b"from C\\n")
                assert isinstance(query.objects[0][0]["size"], tuple) and query.positions is None
                self.calls += 1
                if self.calls == 3 and (HERE / "break").exists():
                    {body}
                with (HERE / "asked").open("a") as log:
                    print(query.horizon, *query.seeds, file=log)
                rolled = [np.roll(frames[-1], seed % 3, axis=0) for frames, seed in zip(query.frames, query.seeds)]
                return np.stack(rolled)[:, None].repeat(query.horizon, axis=1)

            def log_prob(self, query, positions):
                return positions[:, -1, 1, 0].tolist()
    """
    (folder / "mine.py").write_text(textwrap.dedent(source))
    (folder / "weights.txt").write_text("1 2")
    return f"{folder}/mine.py:Model"


def test_another_python_gives_the_same_rows(other_python, tmp_path):
    target = write_model(tmp_path)
    for name, python in (("here", None), ("there", other_python)):
        wmladder.evaluate(target, tmp_path / name, python=python, rungs="1,6,7", **SMOKE)
    assert (
        b"nll" in (rows := (tmp_path / "here/scenes.csv").read_bytes())
        and rows == (tmp_path / "there/scenes.csv").read_bytes()
    )


@pytest.mark.parametrize(
    ("body", "message", "remote"),
    [
        ("raise KeyError('tired')", r"tired(.|\n)*actions \[\d+, 1, 2\], so an action has the size 2", False),
        ("raise KeyError('tired')", "KeyError: 'tired'", True),
        ("os.abort()", "Aborted", True),
        ("time.sleep(600)", r"no answer for 6 s(.|\n)*in predict", True),
    ],
)
def test_a_failed_run_keeps_its_work_and_resumes_only_with_the_same_model(
    other_python, tmp_path, body, message, remote
):
    target, options = write_model(tmp_path, body), SMOKE | {"rungs": 1, "scenes": 2}
    options |= {"python": other_python, "timeout": 6} if remote else {}
    (tmp_path / "break").touch()
    with pytest.raises(ModelError, match=message):
        wmladder.evaluate(target, tmp_path / "run", **options)
    (tmp_path / "break").unlink()
    with pytest.raises(InputError, match="another seed"):
        wmladder.evaluate(target, tmp_path / "run", seed=1, **options)
    (tmp_path / "weights.txt").write_text("1 3")
    with pytest.raises(InputError, match="another model"):
        wmladder.evaluate(target, tmp_path / "run", **options)
    (tmp_path / "weights.txt").write_text("1 2")
    wmladder.evaluate(target, tmp_path / "run", **options)
    asked = (tmp_path / "asked").read_text().splitlines()
    assert len(set(asked)) == 4 and not (tmp_path / "run/unfinished").exists()
    assert len(asked) == 5 and asked.count(asked[0]) == 2  # the first scene shows that the model is the same
    wmladder.evaluate(target, tmp_path / "whole", **options)
    for name in ("scenes.csv", "results.json", "report.html"):
        assert (tmp_path / "run" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()


def test_a_wrong_python_or_target_is_bad_input(other_python, tmp_path):
    for python, target, message in ((tmp_path / "none", "a:b", "Cannot run"), (other_python, "absent.py:b", "no file")):
        with pytest.raises(InputError, match=message):
            wmladder.evaluate(target, python=python, **SMOKE)
