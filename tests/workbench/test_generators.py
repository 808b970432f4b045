"""What every scenario of the workbench must satisfy."""

from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from wmladder.envs.core.kinds import open_world
from wmladder.envs.workbench.scene import WorkbenchScene
from wmladder.ladder.checks.scenario import check_scenario
from wmladder.ladder.core.exchange import PIXELS
from wmladder.ladder.run.choosing import make_plan
from wmladder.ladder.run.preparing import prepare
from wmladder.ladder.run.truths import is_identifiable
from wmladder.scenarios.core.drawing import make_case
from wmladder.scenarios.core.ids import BASE, CHANGED, CaseId
from wmladder.scenarios.core.registry import all_scenarios, get_scenario
from wmladder.scenarios.core.released_workbench import TRAIN_WORKBENCH_V2, WORKBENCH_V2
from wmladder.scenarios.core.tags import BEYOND, SHIFTED

pytestmark = pytest.mark.xdist_group("workbench")

NAMES = [entry.name for entry in all_scenarios() if entry.name.startswith("bench-")]


def test_the_suite_has_every_rung_and_training_has_nothing_that_must_be_new():
    assert {*WORKBENCH_V2, *TRAIN_WORKBENCH_V2} == set(NAMES)
    assert {get_scenario(name).rung for name in WORKBENCH_V2} == set(range(1, 8))
    assert not {get_scenario(name).tags.role for name in TRAIN_WORKBENCH_V2} & {SHIFTED, BEYOND}


@pytest.mark.parametrize("name", NAMES)
def test_a_scene_has_a_sentence_and_its_actions_replay_it(name):
    for branch in make_case(CaseId(name, 1)).branches.values():
        assert isinstance(branch.scene, WorkbenchScene) and branch.scene.task.endswith(".")
        assert not branch.scene.has_lookalikes
        assert branch.actions.dtype == np.float32 and np.abs(branch.actions).max() <= 1
        history = open_world(branch.scene, [branch.snapshot.seed]).run(branch.past_actions)
        assert history[0].same_as(branch.past[1:])


READ_TOO_COARSELY = ("bench-mass-beyond", "bench-mixed-size", "bench-place", "bench-push-height", "bench-tower")
COARSE = pytest.mark.xfail(strict=True, reason="The readout places too few bodies as finely as the checker asks.")


@pytest.mark.long
@pytest.mark.parametrize("name", [pytest.param(name, marks=[COARSE] * (name in READ_TOO_COARSELY)) for name in NAMES])
def test_it_passes_the_checker_that_users_scenarios_get(name):
    assert [finding for finding in check_scenario(get_scenario(name), scenes=4) if not finding.ok] == []


@pytest.mark.parametrize("change", ["mass", "friction", "bounce"])
def test_a_hidden_change_shows_in_the_history_and_not_in_its_last_frame(change):
    plan = make_plan(world="workbench")
    prepared = prepare(plan, plan.default_spec, CaseId(f"bench-{change}", 0))
    base, changed = (prepared.case.branches[name].past for name in (BASE, CHANGED))
    np.testing.assert_allclose(base.positions[-1], changed.positions[-1], atol=0.002)
    assert is_identifiable(prepared.filmed, plan.setting(plan.default_spec), PIXELS)
    assert not is_identifiable(prepared.filmed, plan.setting(replace(plan.default_spec, context=2)), PIXELS)


def test_a_ridge_gives_either_side_and_its_twin_one_future():
    case = make_case(CaseId("bench-ridge", 0))
    [event] = case.events
    left = case.first.positions[:, -1, case.subject_index] @ event.direction > event.offset
    assert 0.2 < left.mean() < 0.8
    assert make_case(CaseId("bench-ridge-twin", 0)).first.run_count == 1


def test_a_tower_that_falls_spoils_a_puck_that_is_on_its_mark():
    case = make_case(CaseId("bench-tower", 0))
    goal = case.goal
    positions = case.first.past.positions[-1].copy()
    positions[goal.body] = goal.position
    assert goal.cost(case.first.scene, positions) < goal.radius
    positions[goal.spared, 2] -= 0.05
    assert goal.cost(case.first.scene, positions) > goal.radius


@pytest.mark.filterwarnings("ignore:.*(infinity|-inf)")
@pytest.mark.parametrize(("name", "obs_type"), [("RampShot", "pixels"), ("Tower", "positions")])
def test_a_task_is_a_gymnasium_environment(name, obs_type):
    env = gymnasium.make(f"wmladder/{name}-v1", obs_type=obs_type, size=48)
    check_env(env.unwrapped, skip_render_check=True)
    env.reset(seed=0)
    ended = [env.step(np.zeros(5, np.float32))[2] for _ in range(16)]
    assert ended == [False] * 15 + [True]
