"""Users' own scenarios and suites."""

import json
import os
import shutil
from pathlib import Path

import pytest

import wmladder
from wmladder import InputError
from wmladder.ladder.checks.scenario import check_scenario
from wmladder.ladder.run.choosing import make_plan
from wmladder.ladder.run.preparing import prepare
from wmladder.scenarios.core import registry
from wmladder.scenarios.core.mix import PRACTICE_MIX

EXAMPLES = Path(__file__).parents[2] / "examples"
FEW = ("--scenes", 2, "--size", 64, "--workers", 2)
QUIET = {"scenes": 2, "size": 64, "progress": False}


def test_the_guides_example_runs_from_a_file_elsewhere_and_its_frozen_suite_needs_it_no_more(cli, tmp_path):
    source = Path(shutil.copy(EXAMPLES / "billiards.py", tmp_path / "my idea.py"))
    assert len(source.read_text().splitlines()) < 60
    for words in (
        ("check", "scenario", "my idea.py:carom"),
        ("generate", "train", "--scenario", "my idea.py:carom", "--episodes", 2, "--out", "data", *FEW[2:]),
        ("generate", "quick", "--scenario", "my idea.py:carom", "--out", "suite", *FEW),
    ):
        assert (done := cli(*words)).returncode == 0, done.stderr
    source.unlink()
    rung = wmladder.evaluate("oracle", suite=tmp_path / "suite").rungs["4"]
    assert rung["strata"]["carom"]["metrics"]["objects_gain"]["value"] == pytest.approx(1, abs=0.02)
    assert {episode.scenario for episode in wmladder.load(tmp_path / "data")} == {"carom"}


@pytest.mark.long
def test_an_installed_plug_in_is_found_in_workers_and_a_broken_one_is_only_named(cli, tmp_path):
    (site := tmp_path / "site/mine-1.0.dist-info").mkdir(parents=True)
    (site / "METADATA").write_text("Metadata-Version: 2.1\nName: mine\nVersion: 1.0\n")
    (site / "entry_points.txt").write_text("[wmladder.scenarios]\ngood = billiards\nbad = absent_module\n")
    shutil.copy(EXAMPLES / "billiards.py", site.parent)
    paths = filter(None, [str(site.parent), os.environ.get("PYTHONPATH")])
    env = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
    listed = cli("list", env=env)
    assert listed.returncode == 0 and "carom" in listed.stdout and "bad (absent_module) failed" in listed.stderr
    assert cli("eval", "oracle", "--scenario", "carom", "--out", "run", *FEW, env=env).returncode == 0
    assert json.loads((tmp_path / "run/results.json").read_text())["conditions"]["scenarios"] == ["carom"]


def gliding(rng, start=-0.42):
    table = wmladder.Tabletop(rng)
    lane = table.lane()
    table.add("pusher", lane.at(-0.1, 0.35))
    table.add("ball", list(lane.at(start)), size=[0.04] * 3, velocity=lane.vector(rng.uniform(0.2, 0.24)))
    return table, lane


def rolling(rng):
    return wmladder.rollout(gliding(rng)[0].scene())


def hiding(rng):
    table, lane = gliding(rng)
    table.add_corridor(lane, -0.1, 0.2, closed=True)
    return wmladder.rollout(table.scene(), subject="ball")


def blocked(rng):
    table, lane = gliding(rng)
    before = table.scene()
    table.add_peg(lane.at(0.08, 0.02))
    return wmladder.intervention(before, table.scene(), subject="ball")


def blown(rng):
    table, lane = gliding(rng)
    table.add_pad(lane, -0.04, 0.2, gust=0.4)
    return wmladder.many_runs(table.scene(), subject="ball", events=[(lane.vector(0, 1), 0)])


@pytest.mark.parametrize(
    ("function", "rung", "metric"),
    [
        (rolling, 1, "skill"),
        (rolling, 2, "time_scale"),
        (hiding, 3, "skill"),
        (blocked, 5, "gain"),
        (blown, 6, "gap_closed"),
    ],
)
def test_each_helper_makes_cases_that_its_rung_scores(function, rung, metric, tmp_path):
    wmladder.scenario("mine", rung=rung)(function)
    assert all(finding.ok for finding in check_scenario(registry.get_scenario("mine"), scenes=2))
    results = wmladder.evaluate("oracle", tmp_path, scenarios="mine", **QUIET)
    assert results.rungs[str(rung)]["metrics"][metric]["value"] == pytest.approx(1, abs=0.3)
    assert "mine" not in {stratum.scenario for stratum in make_plan().strata} | set(PRACTICE_MIX.weights)


@pytest.mark.parametrize(
    ("function", "rung", "message"),
    [
        (lambda rng: None, 2, "must return what rollout"),
        (rolling, 4, "must return a branch_pair"),
        (blown, 2, "must return a rollout"),
        (rolling, 3, "name the body that hides"),
        (lambda rng: wmladder.rollout(gliding(rng)[0]), 2, r"from table.scene\(\)"),
        (lambda rng: wmladder.Tabletop(rng).add("ball", size=0.04), 2, "size of the ball must have the form"),
        (lambda rng: 1 / 0, 2, r"ZeroDivisionError at .*test_extending.py, line"),
        (lambda rng: wmladder.Tabletop(rng).add("bal"), 2, "Did you mean 'ball'"),
        (lambda rng: wmladder.Tabletop(rng).add("ball", weight=1), 2, "field of a body"),
        (lambda rng: wmladder.Tabletop(rng).add("ball", name="=1+1"), 2, "must start with a letter"),
        (lambda rng: wmladder.rollout(gliding(rng)[0].scene(), [(2, 0)]), 2, r"within \[-1, 1\]"),
        (
            lambda rng: wmladder.rollout(gliding(rng)[0].scene().with_body("ball", velocity=(1e11, 0))),
            2,
            "MuJoCo warned",
        ),
    ],
)
def test_a_faulty_scenario_gets_a_clear_error(function, rung, message):
    wmladder.scenario("mine", rung=rung)(function)
    with pytest.raises(InputError, match=message):
        wmladder.evaluate("oracle", scenarios="mine", **QUIET)


def test_a_bounce_in_plain_view_leaves_extrapolation_exact():
    @wmladder.scenario("tunnel", rung=3)
    def tunnel(rng):
        table = wmladder.Tabletop(rng)
        lane = table.lane()
        table.add_wall(lane.at(0.35, -0.12), lane.at(0.35, 0.12))
        table.add_corridor(lane, -0.2, 0.05)
        table.add("ball", lane.at(0.15), velocity=lane.vector(0.2))
        return wmladder.rollout(table.scene(), subject="ball")

    rung = wmladder.evaluate("offset", scenarios="tunnel", progress=False).rungs["3"]
    assert rung["verdict"] == "pass" and "beyond extrapolation" in rung["checks"][1]["name"]


def test_the_checker_finds_a_change_that_no_frame_shows():
    @wmladder.scenario("heavy", rung=5)
    def heavy(rng):
        table, lane = gliding(rng)
        table.add("ball", lane.at(0.1), name="target", mass=0.1)
        return wmladder.intervention(table.scene(), table.scene().with_body("target", mass=2.0), subject="target")

    assert [finding.topic for finding in check_scenario(registry.get_scenario("heavy"), 2) if not finding.ok] == [
        "evidence"
    ]


def test_a_taken_name_is_refused():
    with pytest.raises(InputError, match="Two scenarios are called 'pushing'"):
        wmladder.scenario("pushing", rung=2)(rolling)


def test_the_checker_finds_a_generator_without_variety_or_determinism():
    speeds = iter(range(1000))

    def same(rng, speed=lambda: 0.3):
        table = wmladder.Tabletop(rng)
        table.add("ball", (0, 0), velocity=(speed(), 0.1))
        return wmladder.rollout(table.scene())

    def failed(function, name):
        wmladder.scenario(name, rung=2)(function)
        return {finding.topic for finding in check_scenario(registry.get_scenario(name), 3) if not finding.ok}

    assert failed(same, "same") == {"variety", "splits"}
    assert failed(lambda rng: same(rng, lambda: 0.3 + next(speeds) / 100), "drifting") == {"determinism"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_suite_file_gives_the_same_plan_however_it_was_saved(tmp_path, encoding):
    shutil.copy(EXAMPLES / "billiards.py", tmp_path)
    text = (EXAMPLES / "suite.toml").read_text()
    (tmp_path / "clean.toml").write_text(text)
    (tmp_path / "Saved.TOML").write_text(text, encoding, newline="\r\n")
    plan = make_plan(tmp_path / "Saved.TOML")
    assert plan == make_plan(tmp_path / "clean.toml")
    assert ([s.scenario for s in plan.strata], plan.scenes, plan.suite.budget.candidates) == (
        ["passive", "gentle-carom"],
        48,
        64,
    )


def test_a_suite_files_horizon_and_parameters_reach_the_scenes(tmp_path):
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    plan = make_plan(tmp_path / "suite.toml")
    spec = wmladder.ModelSpec()
    passive, carom = (prepare(plan, spec, plan.case_ids(rung)[0]).case.first for rung in (2, 4))
    assert passive.horizon == 20 and (carom.future_actions[0] ** 2).sum() == pytest.approx(0.25)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("scens = 3", "Did you mean 'scenes'"),
        ("[planner]\ncandidate = 3", "Did you mean 'candidates'"),
        ("[planner]\nelites = 99", "elites within candidates"),
        ("horizon = 400", "from 8 to 200"),
        ("scenes = ", "not valid TOML"),
        ("", "is empty"),
        ('[[scenarios]]\nuse = "mass"\nname = ""\nparameters = {heavy = [1, 2]}', "name of its own"),
        ('scenarios = ["pushin"]', "Did you mean 'pushing'"),
        ('scenarios = ["pushing", "pushing"]', "each scenario once"),
        ('[[scenarios]]\nuse = "mass"\nname = "m"\nparameters = {heavi = [1, 2]}', "Did you mean 'heavy'"),
    ],
)
def test_a_bad_suite_file_names_its_fault(tmp_path, text, message):
    (tmp_path / "suite.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        make_plan(tmp_path / "suite.toml")
