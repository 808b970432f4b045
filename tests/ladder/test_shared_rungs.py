"""Each rung has its own fingerprint, and runs are compared and gated on the rungs that they share."""

import inspect
import json
import re
import shutil
from dataclasses import asdict, replace
from pathlib import Path

import grimp
import pytest
from typer.testing import CliRunner

import wmladder
from wmladder import InputError
from wmladder.ladder.cli.commands import app
from wmladder.ladder.compare import page as comparison_page
from wmladder.ladder.compare.conditions import require_comparable_with
from wmladder.ladder.compare.gates import shortfalls
from wmladder.ladder.compare.loading import StoredRun
from wmladder.ladder.core.thresholds import THRESHOLDS
from wmladder.ladder.models.builtin import BuiltinModel
from wmladder.ladder.report import page as report_page
from wmladder.ladder.results.fingerprints import OWN_THRESHOLDS, rung_fingerprint
from wmladder.ladder.results.folder import read_run
from wmladder.ladder.results.public import read_results
from wmladder.ladder.results.records import ComparedScenes, PlanningConditions
from wmladder.ladder.run.choosing import make_plan
from wmladder.ladder.run.conditions import planned_conditions
from wmladder.ladder.rungs import latent
from wmladder.scenarios.core import registry
from wmladder.scenarios.tabletop.family import TabletopFamily

pytestmark = pytest.mark.xdist_group("shared rungs")
ROOT = Path(__file__).parents[2]
RUN = {"suite": "smoke-v1", "scenes": 3, "size": 32, "observer": False, "workers": 1, "progress": False}
RUNG_1 = ["one-step", "one-step-seen"]
EVERY_RUNG = set(range(1, 8))
OFFSET = 0.02  # m
SCENARIO = '''
import wmladder

@wmladder.scenario("glide", rung=2)
def glide(rng):
    """A ball glides."""
    table = wmladder.Tabletop(rng)
    table.add("pusher", (-0.3, -0.3))
    table.add("ball", (-0.2, 0.1), velocity=({speed}, 0))
    return wmladder.rollout(table.scene())
'''


class Still:
    def __init__(self, **spec):
        self.spec = {"inputs": ["positions"], "stochastic": False, **spec}

    def predict(self, query):
        return {"positions": query.positions[:, -1:].repeat(query.horizon, axis=1)}


def off_by(metres):
    return BuiltinModel("offset", metres, track="positions")


@pytest.fixture(scope="module", autouse=True)
def nothing_is_drawn():
    """Drawing would take most of the time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(report_page, "write_report_files", lambda _: None)
        patch.setattr(comparison_page, "plot_differences", lambda _: None)
        yield


@pytest.fixture(scope="module")
def runs(tmp_path_factory, nothing_is_drawn):
    folder = tmp_path_factory.mktemp("runs")
    wmladder.evaluate(off_by(0.0), folder / "both", name="exact", scenarios=[*RUNG_1, "passive"], **RUN)
    wmladder.evaluate(off_by(OFFSET), folder / "first", name="off", scenarios=RUNG_1[::-1], **RUN)
    wmladder.evaluate(off_by(OFFSET), folder / "other second", name="off", scenarios=[*RUNG_1, "pushing"], **RUN)
    return folder


def fingerprints(folder):
    return {int(number): rung["fingerprint"] for number, rung in read_results(folder).rungs.items()}


def difference(comparison):
    *_, last = comparison["rungs"]["1"]["models"].values()
    return last["differences"]["error"]


def as_released(run, copy):
    """Copy a run without what release 0.1.0 did not store."""
    shutil.copytree(run, copy)
    data = json.loads((run / "results.json").read_text())
    del data["files"], data["checksum"]
    for rung in data["rungs"].values():
        del rung["fingerprint"], rung["compared_scenes"]
    (copy / "results.json").write_text(json.dumps(data))
    return copy


def test_a_rungs_fingerprint_ignores_the_model_the_other_rungs_and_the_order_of_scenarios(runs):
    both, first, other = (fingerprints(runs / name) for name in ("both", "first", "other second"))
    assert both[1] == first[1] == other[1]
    assert len({both[1], both[2], other[2]}) == 3


@pytest.mark.parametrize(
    ("change", "moved"),
    [
        ({"suite": "mine", "rungs": (1,), "scenarios": (), "truth": "", "training_seed": 5}, set()),
        ({"horizon": 20}, {2}),
        ({"samples": 32}, {6}),
        ({"samples": 2}, {1, 6}),
        ({"paired_samples": 4}, {4, 5}),
        ({"planning": PlanningConditions({"planner": "mppi"}, 3)}, {7}),
        ({"planning": PlanningConditions({"planner": "cem"}, 0)}, {7}),
        ({"thresholds": asdict(replace(THRESHOLDS, twin_error=1))}, {6}),
        ({"thresholds": asdict(replace(THRESHOLDS, cap=1))}, EVERY_RUNG),
        ({"world_details": {"renderer": "opengl"}}, EVERY_RUNG),
        *(({key: 9}, EVERY_RUNG) for key in ("scenes", "first_scene", "seed", "size", "dt", "context", "method")),
        ({"readout_version": 99}, EVERY_RUNG),
    ],
)
def test_a_condition_moves_the_fingerprints_of_the_rungs_that_depend_on_it(change, moved, runs):
    shared = replace(read_run(runs / "both").conditions.shared, planning=PlanningConditions({"planner": "cem"}, 3))
    changed = replace(shared, **change)
    scenes = ComparedScenes(("any",), "first", "truth")
    assert {
        n for n in EVERY_RUNG if rung_fingerprint(shared, n, scenes) != rung_fingerprint(changed, n, scenes)
    } == moved


def test_no_code_but_a_rungs_own_reads_its_own_thresholds():
    graph = grimp.build_graph("wmladder", cache_dir=None)
    names = ("one_step", "rollout", "occlusion", "action", "intervention", "calibration", "planning")
    modules = {number: f"wmladder.ladder.rungs.{name}" for number, name in enumerate(names, start=1)}
    code_of = {number: {module, *graph.find_upstream_modules(module)} for number, module in modules.items()}
    sources = {}
    for path in [*ROOT.glob("ladder/**/*.py"), *ROOT.glob("scenarios/**/*.py")]:
        if not {"checks", "diagnosis", "selftest"} & set(path.parent.relative_to(ROOT).parts):  # no rung's numbers
            sources[".".join(["wmladder", *path.relative_to(ROOT).with_suffix("").parts])] = path.read_text()
    for number, on_latents in latent.LATENT_RUNGS.items():  # one module has each rung's conditions on that track
        conditions = inspect.getsource(on_latents.conditions)
        sources[modules[number]] += conditions
        sources[latent.__name__] = sources[latent.__name__].replace(conditions, "")
    for rungs, thresholds in OWN_THRESHOLDS.items():
        pattern = re.compile(rf"thresholds\.({'|'.join(thresholds)})\b", re.IGNORECASE)
        readers = {module for module, source in sources.items() if pattern.search(source)}
        assert readers <= set().union(*(code_of[number] for number in rungs))
        assert {number for number, code in code_of.items() if code & readers} == set(rungs)


@pytest.mark.parametrize("released", [False, True])
@pytest.mark.parametrize(
    ("name", "reason"), [("first", "not run in"), ("other second", "passive, pushing in only one")]
)
def test_runs_compare_and_gate_on_the_rungs_that_they_share(name, reason, released, runs, tmp_path, capsys):
    both = as_released(runs / "both", tmp_path / "old") if released else runs / "both"
    if released and name == "first":  # the release's digest follows the order of the scenarios
        name = "in order"
        wmladder.evaluate(off_by(OFFSET), runs / name, scenarios=RUNG_1, **RUN)
    comparison = wmladder.compare([both, runs / name], tmp_path / "out")
    assert list(comparison["rungs"]) == ["1"]
    assert difference(comparison)["value"] == pytest.approx(OFFSET)
    assert reason in comparison["left_out"]["2"]
    for ending in ("html", "md", "tex"):
        assert reason in (tmp_path / f"out/comparison.{ending}").read_text()

    (worse,) = shortfalls(runs / name, require_pass=False, earlier=both)
    assert worse.startswith("Rung 1's error is higher")
    assert shortfalls(both, require_pass=False, earlier=runs / name) == []
    assert capsys.readouterr().err.count("Rung 2 is left out") == 2


def test_the_commands_say_what_is_left_out(runs, tmp_path):
    compared = CliRunner().invoke(app, ["compare", str(runs / "both"), str(runs / "first"), "--out", str(tmp_path)])
    assert "Rung 2 is left out: not run in" in compared.output

    words = ["eval", "oracle", "--suite", "smoke-v1", "--scenes", "3", "--size", "32", "--workers", "1"]
    words += ["--out", str(tmp_path / "new"), "--no-worse-than", str(runs / "first")]
    refused = CliRunner().invoke(app, [*words, "--rungs", "2"])
    assert "No rung can be compared" in str(refused.exception)
    assert not (tmp_path / "new").exists()


def test_models_trained_on_different_data_compare_on_the_held_out_scenes(runs, tmp_path):
    data = wmladder.generate("train-v1", tmp_path / "data", episodes=4, seed=5, size=32, workers=1, progress=False)
    own = wmladder.evaluate(off_by(OFFSET), tmp_path / "run", scenarios=RUNG_1, train_data=data, **RUN)
    assert own.rungs["1"]["truth"] != read_results(runs / "both").rungs["1"]["truth"]
    comparison = wmladder.compare([runs / "both", tmp_path / "run"])
    assert comparison["rungs"]["1"]["fingerprint"] == own.rungs["1"]["fingerprint"]
    assert (difference(comparison)["value"], difference(comparison)["n"]) == (pytest.approx(OFFSET), 3)
    assert "trained on different scenes" in comparison["notes"][0]
    with pytest.raises(InputError, match="the training scenes"):
        wmladder.compare([as_released(runs / "both", tmp_path / "old"), tmp_path / "run"])


def test_an_edited_scenario_leaves_out_its_own_rung(tmp_path, monkeypatch):
    for name, speed in (("slow", 0.1), ("fast", 0.12)):
        (tmp_path / f"{name}.py").write_text(SCENARIO.format(speed=speed))
        with monkeypatch.context() as patch:
            patch.setattr(registry, "_SCENARIOS", dict(registry._SCENARIOS))
            scenarios = ["one-step", f"{tmp_path / name}.py:glide"]
            wmladder.evaluate(Still(), tmp_path / name, scenarios=scenarios, **RUN | {"scenes": 1})
    comparison = wmladder.compare([tmp_path / "slow", tmp_path / "fast"])
    assert list(comparison["rungs"]) == ["1"]
    assert comparison["left_out"]["2"].endswith("the scenes.")


def test_a_released_run_compares_with_one_that_records_more_of_its_world(runs, tmp_path, monkeypatch):
    monkeypatch.setattr(TabletopFamily, "conditions", lambda _: {"renderer": "raycast", "table_digest": "a"})
    wmladder.evaluate(off_by(OFFSET), tmp_path / "new", scenarios=RUNG_1, **RUN)
    old = as_released(runs / "both", tmp_path / "old")
    plan = make_plan("smoke-v1", 1, scenes=3, size=32)
    require_comparable_with(StoredRun.read(old), planned_conditions(plan))
    assert wmladder.compare([old, tmp_path / "new"])["notes"][0].startswith("Not every run records table_digest")

    monkeypatch.setattr(TabletopFamily, "conditions", lambda _: {"renderer": "raycast", "table_digest": "b"})
    with pytest.raises(InputError, match="the table itself"):
        require_comparable_with(StoredRun.read(tmp_path / "new"), planned_conditions(plan))


def test_a_gate_that_can_check_nothing_does_not_pass(runs, tmp_path, capsys):
    wmladder.evaluate(Still(stride=2), tmp_path, scenarios=RUNG_1, **RUN)
    with pytest.raises(InputError, match=r"could check nothing.*different strides"):
        shortfalls(tmp_path, require_pass=False, earlier=runs / "first")
    assert shortfalls(tmp_path, require_pass=True, earlier=None) == []
    assert "--require-pass checked nothing" in capsys.readouterr().err


def test_compare_says_what_it_takes(runs):
    results = read_results(runs / "both")
    for given in ([results, results], results, {"a": runs / "both", "b": [results]}):
        with pytest.raises(InputError, match="a Results object lacks the figures of each scene"):
            wmladder.compare(given)
    for given in (None, [1, 2], [results.to_dict()] * 2):
        with pytest.raises(InputError, match="takes the folders that evaluate wrote"):
            wmladder.compare(given)
    with pytest.raises(InputError, match="Give the folder"):
        wmladder.compare([runs / "both/results.json", runs / "first"])
