"""From the workbench's datasets and suites to results."""

from pathlib import Path

import numpy as np
import pytest

import wmladder
from wmladder.envs.core.kinds import decode_scene
from wmladder.ladder.data.export import export
from wmladder.ladder.models.builtin import BuiltinModel
from wmladder.ladder.models.observer.model import Observer
from wmladder.ladder.run.choosing import make_plan
from wmladder.ladder.run.preparing import prepare
from wmladder.ladder.selftest.run import selftest
from wmladder.scenarios.core.ids import CaseId

pytestmark = pytest.mark.xdist_group("workbench")

FORMATS = Path(__file__).parent.parent / "formats"
SMALL = {"suite": "smoke", "scenes": 1, "workers": 1, "progress": False, "observer": False}


class Discrete:
    spec = {"action_set": [(0, 0), (1, 0)]}

    def predict(self, query):
        pytest.fail("It must not be asked.")


@pytest.fixture(scope="module")
def training_set(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bench") / "train"
    options = {"masks": True, "depth": True, "size": 48, "workers": 1, "progress": False}
    return wmladder.generate("train", folder, world="workbench", episodes=3, **options)


def test_an_episode_has_poses_masks_and_the_hands_state(training_set):
    dataset = wmladder.load(training_set)
    episode = dataset[0]
    frames, bodies = episode.positions.shape[:2]
    assert episode.actions.shape == (frames - 1, 5) and episode.orientations.shape == (frames, bodies, 3)
    assert set(np.unique(episode.masks)) <= {*range(bodies + 1), 255}
    distance = np.linalg.norm(episode.positions[0, 2] - decode_scene(episode.scene).camera.origin())
    assert episode.depth[0][episode.masks[0] == 3].mean() == pytest.approx(distance, abs=0.06)
    tip = episode.positions[:, :2, :2].mean(axis=1)
    np.testing.assert_allclose(dataset.proprio(0)[:, :2], tip, atol=1e-3)


def test_a_query_has_the_hands_state_and_five_actions():
    queries = []

    class Recording:
        spec = {"inputs": ["proprio"], "context": 3}

        def predict(self, query):
            queries.append(query)
            return query.frames[:, -1:].repeat(query.horizon, axis=1)

    results = wmladder.evaluate(Recording(), scenarios="bench-one-step", **SMALL)
    assert queries[0].proprio.shape[1:] == (3, 5) and queries[0].actions.shape[1:] == (1, 5)
    assert abs(results.flat()["rung1/skill"]) < 0.1


def test_a_frozen_suite_and_its_saved_videos_give_the_figures_of_fresh_scenes(tmp_path):
    scenarios = ["bench-roll", "bench-near-miss"]
    suite = wmladder.generate("smoke", tmp_path / "suite", scenarios=scenarios, scenes=1, workers=1, progress=False)
    export(suite, tmp_path / "queries", "mp4", progress=False)
    frozen = SMALL | {"suite": suite}
    fresh = wmladder.evaluate("no-gravity", scenarios=scenarios, **SMALL)
    stored = wmladder.evaluate("no-gravity", save_predictions=tmp_path / "videos", **frozen)
    folder = wmladder.evaluate(tmp_path / "videos", tmp_path / "run", **frozen)
    assert fresh.flat()["rung2/hovering"] > 0
    for key in ("rung2/error", "rung2/hovering", "rung2/depth_error", "rung4/error"):
        assert fresh.flat()[key] == pytest.approx(stored.flat()[key]) == pytest.approx(folder.flat()[key])
    assert "hang in the air" in (tmp_path / "run/report.html").read_text()


@pytest.mark.parametrize(
    "options",
    [
        {"scenarios": ["bench-roll", "pushing"]},
        {"scenarios": "pushing", "world": "workbench"},
        {"scenarios": "bench-roll", "world": "tabletop"},
        {"suite": FORMATS / "suite-1", "world": "workbench"},
        {"train_data": FORMATS / "training-1", "world": "workbench"},
    ],
)
def test_two_worlds_are_never_mixed(options):
    with pytest.raises(wmladder.InputError, match=r"(?i)different worlds|one world|(?=.*workbench)(?=.*tabletop)"):
        wmladder.evaluate("oracle", **SMALL | options)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("oracle", {"world": "workbnch"}, "Unknown world"),
        ("oracle", {"world": "workbench", "suite": "quick-v1"}, "quick-v2"),
        ("latent", {"world": "workbench"}, "tabletop"),
        ("no-gravity", {}, "workbench"),
        (Discrete(), {"world": "workbench"}, "no action_set"),
    ],
)
def test_what_a_world_lacks_is_refused_with_its_cause(model, options, message):
    with pytest.raises(wmladder.InputError, match=message):
        wmladder.evaluate(model, **SMALL | options)


def test_the_observer_leaves_a_resting_body_where_it_is_though_it_reads_it_upside_down():
    plan = make_plan(world="workbench")
    question = prepare(plan, plan.default_spec, CaseId("bench-one-step", 2, seed=1)).questions[0]
    imagined = Observer(track="positions").imagine(question)
    cup = question.branch.scene.names.index("cup")
    errors = imagined.positions[:, 0, cup] - question.branch.future.positions[0, 0, cup]
    assert np.abs(errors).max() < 0.005


def test_the_observer_foresees_a_grasp_and_a_drop():
    results = wmladder.evaluate("observer", scenarios=["bench-grip", "bench-release"], **SMALL)
    assert results.flat()["rung4/error"] < 0.005


def test_format_1(tmp_path):
    episode = wmladder.load(FORMATS / "training-1-workbench")[0]
    assert episode.pixels.shape[1:] == (32, 32, 3) and episode.orientations.shape == episode.positions.shape
    model = BuiltinModel("oracle", track="positions")
    results = wmladder.evaluate(model, suite=FORMATS / "suite-1-workbench", progress=False, observer=False)
    assert set(results.verdicts) == {1, 7} and results.flat()["rung1/error"] == 0


@pytest.mark.long
@pytest.mark.parametrize("rung", range(1, 7))
def test_the_oracle_passes_and_each_flaw_is_caught(rung):
    tallies = selftest(1, 0, [rung], 1, progress=False, spoilings="none", world="workbench")
    assert [tally.model for tally in tallies if not tally.right] == []
