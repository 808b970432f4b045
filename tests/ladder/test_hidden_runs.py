"""Rung 6 scores only what each true run and each sample shows."""

import numpy as np
import pytest

import wmladder
from wmladder.ladder.models.interface import ModelSpec
from wmladder.ladder.run.choosing import make_plan
from wmladder.ladder.run.preparing import prepare
from wmladder.ladder.run.sight import subject_shown
from wmladder.ladder.rungs.paths import bridged
from wmladder.scenarios.core.ids import MAIN

# Metres along the lane: where the ball starts, and the ends of the roof and of the gusts.
LAYOUTS = {
    "roof-first": (-0.44, (-0.2, -0.02), (0.02, 0.25)),
    "roof-after": (-0.44, (0.02, 0.18), (-0.12, -0.02)),
    "ends-hidden": (-0.44, (0.1, 0.44), (-0.12, 0.04)),
}


def register(name):
    start, roof, gusts = LAYOUTS[name]

    @wmladder.scenario(name, rung=6)
    def roofed(rng):
        """A ball crosses gusts, and passes under a roof."""
        table = wmladder.Tabletop(rng)
        lane = table.lane(0.01)
        table.add("pusher", lane.at(-0.3, 0.35))
        table.add("ball", lane.at(start), size=[0.04] * 3, velocity=lane.vector(rng.uniform(0.2, 0.22)))
        table.add_corridor(lane, *roof)
        table.add_pad(lane, *gusts, gust=0.5)
        return wmladder.many_runs(table.scene(), subject="ball", events=[(lane.vector(0, 1), 0.0)])


@pytest.mark.parametrize("name", LAYOUTS)
def test_the_oracle_closes_the_gap_wherever_the_roof_is(name):
    register(name)
    found = wmladder.evaluate("oracle", scenarios=name, scenes=8, size=64, workers=1, progress=False).flat()
    assert found["rung6/gap_closed"] == pytest.approx(1, abs=0.15)
    assert found["rung6/spread_skill"] == pytest.approx(1, abs=0.2)
    assert found["rung6/unreadable"] < 0.01


def test_the_mean_is_still_told_from_the_truth_under_a_roof():
    register("roof-after")
    found = wmladder.evaluate("mean", scenarios="roof-after", scenes=4, size=64, workers=1, progress=False).flat()
    assert found["rung6/gap_closed"] == pytest.approx(0, abs=0.05)


@pytest.mark.parametrize("name", ["roof-after", "pegs", "fork"])
def test_the_hidden_frames_are_those_of_drawing_every_run(name):
    if name in LAYOUTS:
        register(name)
    plan = make_plan(scenarios=name, scenes=2, size=64)
    for case_id in plan.case_ids(6):
        filmed = prepare(plan, ModelSpec(), case_id).filmed
        branch = filmed.case.first
        renderer = filmed.renderer(branch.scene)
        drawn = np.array([renderer.sight(branch.runs[run]).visible for run in range(branch.run_count)])
        hidden = drawn[..., filmed.case.subject_index] < 0.5
        np.testing.assert_array_equal(subject_shown(filmed, MAIN) < 0.5, hidden)
        assert (hidden != hidden[0]).any() == (name in LAYOUTS)


def test_a_path_goes_straight_while_hidden_and_stays_after_the_last_sighting():
    path = np.array([np.nan, 2, np.nan, np.nan, 8, np.nan])[None, :, None]
    assert bridged(path, ~np.isnan(path[..., 0]), np.zeros(1)).ravel().tolist() == [1, 2, 4, 6, 8, 8]
