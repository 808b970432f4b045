"""A bare name means the newest suite or mix, and what was made with an older one keeps working."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

import wmladder
from wmladder.ladder.compare.conditions import require_comparable_with
from wmladder.ladder.compare.loading import StoredRun
from wmladder.ladder.data.export import export
from wmladder.ladder.run.choosing import make_plan
from wmladder.ladder.run.conditions import planned_conditions
from wmladder.ladder.run.training_set import with_training_set
from wmladder.scenarios.core import mix, released, suites
from wmladder.scenarios.core.registry import get_scenario, register
from wmladder.scenarios.core.tags import MISS, SHIFTED, Tags
from wmladder.scenarios.store import training
from wmladder.scenarios.store.settings import encode_suite

QUIET = {"size": 32, "workers": 1, "progress": False}
RUN = {"observer": False, **QUIET}


class Still:
    spec = {"inputs": ["positions"]}

    def predict(self, query):
        return {"positions": query.positions[:, -1:].repeat(query.horizon, axis=1)}


def copy_of(name, new_name, **fields):
    register(replace(get_scenario(name), name=new_name, **fields))


@pytest.fixture
def small_versions(monkeypatch):
    """Two small versions of the quick suite and of the training mix, which share `passive`."""
    copy_of("pushing", "pushing-b", scenes_of="pushing-b")
    copy_of("one-step-seen", "seen-b", scenes_of="pushing-b")
    first = replace(suites.get_suite("quick-v1"), scenarios=("one-step-seen", "passive", "pushing"), scenes=1)
    second = replace(first, name="quick-v2", scenarios=("seen-b", "passive", "pushing-b"), samples=32)
    monkeypatch.setitem(suites.WORLDS, suites.TABLETOP, (second, first))
    monkeypatch.setitem(mix.MIXES, "train-v1", mix.Mix({"passive": 1, "pushing": 1}))
    monkeypatch.setitem(mix.MIXES, "train-v2", mix.Mix({"passive": 1, "pushing-b": 1}))


def test_a_bare_name_means_the_newest(tmp_path):
    assert [suites.get_suite(name).name for name in ("smoke", "standard")] == ["smoke-v2", "standard-v2"]
    assert (suites.get_suite("quick").samples, suites.get_suite("quick-v1").samples) == (32, 16)
    assert mix.mix_names()["train"].weights == released.TRAIN_V2
    assert mix.PRACTICE_MIX.weights == released.TRAIN_V1
    (tmp_path / "mine.toml").write_text('base = "standard"')
    assert make_plan(tmp_path / "mine.toml").suite.scenarios == released.TABLETOP_V2


def test_a_first_version_is_stored_as_it_was_released():
    stored = json.loads((Path(__file__).parents[1] / "formats/suite-1/manifest.json").read_text())["settings"]["suite"]
    assert json.dumps(encode_suite(suites.get_suite(stored["name"]))) == json.dumps(stored)


def test_a_frozen_suite_keeps_its_list_and_exports(small_versions, tmp_path):
    frozen = wmladder.generate("quick", tmp_path / "suite", **QUIET)
    assert make_plan(frozen).suite == suites.get_suite("quick-v2")
    export(frozen, tmp_path / "queries", progress=False)
    manifest = json.loads((tmp_path / "queries/manifest.json").read_text())
    assert (manifest["suite"], len(manifest["queries"])) == ("quick-v2", 3)


def test_new_roles_survive_a_frozen_suite_and_a_stored_run(tmp_path):
    copy_of("one-step", "shifted-b", stratum="other-looks", tags=Tags(SHIFTED))
    copy_of("branch-idle", "miss-b", stratum="near-miss", tags=Tags(MISS))
    scenarios = ["one-step", "shifted-b", "branch-idle", "miss-b"]
    frozen = wmladder.generate("smoke", tmp_path / "suite", scenarios=scenarios, scenes=1, **QUIET)
    wmladder.evaluate(Still(), tmp_path / "run", suite=frozen, **RUN)
    rows = StoredRun.read(tmp_path / "run").rows
    assert (rows[1][1].tags.role, rows[4][1].tags.role) == (SHIFTED, MISS)


def test_two_versions_of_one_stratum_are_refused():
    copy_of("fork", "fork-b")
    with pytest.raises(wmladder.InputError, match="fork and fork-b are both the stratum 'fork' of rung 6"):
        make_plan(scenarios=["fork", "fork-b"])


@pytest.mark.parametrize("scenarios", [None, "fork"], ids=["other scenes", "fewer samples"])
def test_predictions_choose_the_version_that_they_were_made_for(small_versions, scenarios, tmp_path):
    for version in ("quick-v1", "quick-v2"):
        folder = tmp_path / version
        live = wmladder.evaluate(Still(), suite=version, scenarios=scenarios, save_predictions=folder, **RUN)
        stored = wmladder.evaluate(folder, scenarios=scenarios, **RUN)
        assert stored.rungs == live.rungs
        assert stored.conditions["fingerprint"] == live.conditions["fingerprint"]
        assert any("version 1" in sentence for sentence in stored.conditions["adapted"]) == (version == "quick-v1")
    with pytest.raises(wmladder.InputError, match="--suite quick-v1"):
        wmladder.evaluate(tmp_path / "quick-v1", suite="quick-v2", scenarios=scenarios, **RUN)


def test_a_dataset_keeps_the_version_that_it_was_begun_with(small_versions, tmp_path, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(training, "seal", interrupt)
        with pytest.raises(KeyboardInterrupt):
            wmladder.generate("train-v1", tmp_path / "train", episodes=2, **QUIET)
    data = wmladder.generate("train", tmp_path / "train", episodes=2, **QUIET)
    assert {episode.scenario for episode in wmladder.load(data)} == {"passive", "pushing"}
    with pytest.raises(wmladder.InputError, match="was started with mix"):
        wmladder.generate("train-v2", data, episodes=2, **QUIET)

    wmladder.generate("quick-v1", tmp_path / "suite", **QUIET)
    assert make_plan(wmladder.generate("quick", tmp_path / "suite", **QUIET)).suite.name == "quick-v1"


def test_a_run_says_what_its_training_set_lacks(small_versions, tmp_path):
    data = wmladder.generate("train-v1", tmp_path, episodes=2, **QUIET)
    assert with_training_set(make_plan("quick-v1"), data).notes == ()
    adapted = " ".join(wmladder.evaluate(Still(), train_data=data, **RUN).conditions["adapted"])
    assert "no scenes of pushing-b, so memorising (seen_gap) cannot be tested" in adapted
    assert "lacks these kinds of scene: pushing-b." in adapted
    assert "matches this training set is quick-v1." in adapted


def test_a_gate_against_an_older_suite_names_it(small_versions, tmp_path):
    wmladder.evaluate(Still(), tmp_path, suite="quick-v1", rungs=1, **RUN)
    with pytest.raises(wmladder.InputError, match="give this run --suite quick-v1"):
        require_comparable_with(StoredRun.read(tmp_path), planned_conditions(make_plan(rungs=1, size=32)))
