"""What the v2 scenes hide from a shortcut."""

from dataclasses import replace

import numpy as np
import pytest

from wmladder.scenarios.core.drawing import make_case
from wmladder.scenarios.core.ids import CaseId
from wmladder.scenarios.core.registry import add_variant
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.tabletop.behaviour import BlindChaser
from wmladder.scenarios.tabletop.generating import CONTEXT


def cases(name, count=4, split="test"):
    return [make_case(CaseId(name, index, split=split)) for index in range(count)]


def test_actions_after_the_context_do_not_depend_on_what_follows_it():
    def actions(later_seed):
        context = np.random.default_rng(0).uniform(-0.4, 0.4, (CONTEXT, 3, 2))
        later = np.random.default_rng(later_seed).uniform(-0.4, 0.4, (39, 3, 2))
        policy = BlindChaser(Draw(0))
        return np.array([policy(places) for places in (*context, *later)])

    assert np.array_equal(actions(1), actions(2))
    assert actions(1)[CONTEXT:].std() > 0.1


@pytest.mark.parametrize("shift", ["looks", "camera"])
def test_a_shift_of_looks_or_camera_changes_that_alone(shift):
    for usual, shifted in zip(cases("pushing-v2", 2), cases(f"pushing-{shift}", 2), strict=True):
        assert np.array_equal(usual.first.positions, shifted.first.positions)
        before, after = usual.first.scene.look, shifted.first.scene.look
        assert (before.camera == after.camera, before.floor == after.floor) == (shift == "looks", shift == "camera")


def test_shifted_numbers_and_sizes_lie_beyond_those_of_training():
    def widths(case):
        return [body.size[0] for body in case.first.scene.bodies if body.shape in ("ball", "puck")]

    trained = cases("pushing-v2", 12, "train")
    assert min(len(case.first.scene.bodies) for case in cases("pushing-number", 2)) == 6
    assert max(len(case.first.scene.bodies) for case in trained) == 5
    assert min(min(widths(case)) for case in cases("pushing-size", 2)) > max(max(widths(case)) for case in trained)


@pytest.mark.parametrize("length", ["short", "long"])
def test_open_and_closed_corridors_differ_in_one_wall(length):
    pairs = zip(cases(f"hidden-constant-{length}-v2", 2), cases(f"hidden-rebound-{length}-v2", 2), strict=True)
    for through, back in pairs:
        closed = back.first.scene
        assert replace(closed, fixtures=closed.fixtures[:-1]) == through.first.scene
        assert through.first.past[:12].same_as(back.first.past[:12])
        assert np.linalg.norm(through.first.positions[0, -8, 1] - back.first.positions[0, -8, 1]) > 0.1


@pytest.mark.parametrize("name", ["branch-near-miss", "branch-stop-short"])
def test_a_miss_comes_close_and_touches_nothing(name):
    for case in cases(name):
        positions = case.first.positions[0, :, :, :2]
        gap = np.linalg.norm(positions[:, 0] - positions[:, 1], axis=-1).min() - case.first.scene.radii[:2].sum()
        assert 0.005 < gap < 0.045
        assert np.ptp(positions[:, 1:], axis=0).max() == 0


def test_a_glancing_hit_sends_the_puck_well_off_the_pushers_course():
    for case in cases("branch-glancing"):
        course = case.first.future_actions.sum(axis=0)
        velocities = case.first.runs.velocities[0, :, 1, :2]
        velocity = velocities[np.linalg.norm(velocities, axis=-1).argmax()]
        assert course @ velocity / np.linalg.norm(course) / np.linalg.norm(velocity) < np.cos(np.radians(35))


@pytest.mark.parametrize("name", ["mass-v2", "mass-beyond-v2"])
def test_a_light_and_a_heavy_puck_get_the_same_actions(name):
    for case in cases(name):
        light, heavy = case.branches.values()
        assert np.array_equal(light.actions, heavy.actions)
        assert heavy.scene.bodies[1].mass >= 3 * light.scene.bodies[1].mass


def test_a_forks_odds_range_from_even_to_lopsided():
    odds = np.array([case.first.scene.zones[0].odds for case in cases("fork-v2", 10, "train")])
    likelier = np.maximum(odds, 1 - odds)
    assert likelier.min() < 0.6 and likelier.max() > 0.88


def test_a_renamed_near_miss_is_still_one():
    add_variant("my-miss", "branch-near-miss", {})
    assert make_case(CaseId("my-miss", 0)).tags.role == "miss"
