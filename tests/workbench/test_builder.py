"""`wmladder.Workbench`, the starts that it rejects, and the scripted expert."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest

import wmladder
from wmladder.envs.workbench.geometry import distance_to, extent, matrix, resting_rotations, turn_between
from wmladder.envs.workbench.kind import hand_states
from wmladder.envs.workbench.scene import Solid
from wmladder.envs.workbench.world import WorkbenchWorld
from wmladder.scenarios.core.case import Rejected
from wmladder.scenarios.core.drawing import first_valid, make_case
from wmladder.scenarios.core.ids import CaseId
from wmladder.scenarios.core.layout import Lane
from wmladder.scenarios.core.registry import register_generator
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.workbench.chores import pick_and_place
from wmladder.scenarios.workbench.looks import TOPS, WALLS, styles
from wmladder.scenarios.workbench.objects import PROPORTIONS, draw_size

pytestmark = pytest.mark.xdist_group("workbench")

ACROSS = Lane((0.0, 0.0), 0.0)


@pytest.fixture
def bench():
    return wmladder.Workbench(Draw(0))


@pytest.mark.parametrize("shape", PROPORTIONS)
def test_every_shape_rests_where_it_is_put(shape, bench):
    bench.add_shelf(ACROSS, -0.1, 0.1)
    body = bench.add(shape, (0.0, 0.0))
    end = WorkbenchWorld(bench.scene()).run(bench.script().actions(10)).positions[0, -1, 2]
    assert body.position[2] > 0.08
    np.testing.assert_allclose(end, body.position, atol=5e-4)


def test_a_ball_that_is_given_a_velocity_rolls_without_slipping(bench):
    bench.add("ball", (-0.2, 0.0), velocity=(0.2, 0.1, 0))
    clip = WorkbenchWorld(bench.scene()).run(bench.script().actions(10))
    np.testing.assert_allclose(clip.velocities[0, -1, 2], (0.2, 0.1, 0), atol=2e-3)


def test_a_flap_swings_on_its_hinge_as_a_ball_passes(bench):
    flap = bench.add_flap(ACROSS, 0.0)
    bench.add("ball", (-0.08, 0.0), velocity=(0.5, 0, 0))
    path = WorkbenchWorld(bench.scene()).run(bench.script().actions(12)).positions[0]
    hinge = np.add(flap.position, (0, 0, flap.size[2]))
    np.testing.assert_allclose(np.linalg.norm(path[:, 2] - hinge, axis=-1), flap.size[2], atol=1e-8)
    assert path[:, 2, 0].max() > 0.02 and path[-1, 3, 0] > 0.08


def test_fingers_keep_their_opening_through_the_history_of_a_users_scene(bench):
    bench.add("ball", (-0.2, 0.0), velocity=(0.1, 0, 0))
    bench.place_hand((0.0, 0.1, 0.1), opening=0.02)
    branch = wmladder.rollout(bench.scene()).first
    np.testing.assert_allclose(hand_states(branch.clip.positions)[:, 4], 0.02, atol=1e-3)
    assert branch.rests and branch.future.shape[1] == 2 * branch.horizon


BAD_STARTS = {
    "the ball and the block start in penetration": lambda bench: [
        bench.add(shape, (0, 0)) for shape in ("ball", "block")
    ],
    "the bench or a fixture and the can start in penetration": lambda bench: bench.add("can", (0, 0, 0.01)),
    "the block and the gripper start in penetration": lambda bench: (
        bench.add("block", (0, 0)),
        bench.place_hand((0, 0, 0.01), opening=0),
    ),
    "the hand starts out of reach": lambda bench: bench.place_hand((0.4, 0, 0.1)),
    "the puck starts out of reach": lambda bench: bench.add("puck", (0.5, 0)),
    "the script goes out of reach": lambda bench: bench.script().go((0, 0, 0.5)),
    "the block starts unstable": lambda bench: bench.add("block", (0, 0, 0.1)),
    "the body named block2 starts unstable": lambda bench: bench.add(
        "block", (0.034, 0), yaw=0, on=bench.add("block", (0, 0), yaw=0)
    ),
    "the ball starts unstable": lambda bench: (bench.add_ramp(ACROSS, -0.1, 0.1, 0.05), bench.add("ball", (0, 0))),
}


@pytest.mark.parametrize("reason", BAD_STARTS)
def test_a_bad_start_is_rejected_with_its_reason(reason, bench):
    with pytest.raises(Rejected, match=reason):
        BAD_STARTS[reason](bench)
        bench.scene()


def test_a_users_bad_starts_are_counted_even_where_a_scene_is_changed_afterwards():
    def sometimes_floating(rng):
        bench = wmladder.Workbench(rng)
        bench.add("ball", (-0.2, -0.1), velocity=(0.15, 0, 0))
        block = bench.add("block", (0.0, 0.1))
        lift = rng.choice([0, 0.05])
        return wmladder.rollout(bench.scene().with_body("block", position=np.add(block.position, (0, 0, lift))))

    register_generator("sometimes-floating", rung=2)(sometimes_floating)
    reasons = Counter(
        reason for index in range(6) for reason in make_case(CaseId("sometimes-floating", index)).rejected
    )
    assert list(reasons) == ["the block starts unstable: it falls, tips or rolls"]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda bench: bench.add("cube"), "Unknown shape 'cube'"),
        (lambda bench: bench.add("ball", size=(0.02, 0.02, 0.03)), "cannot have the size"),
        (lambda bench: bench.add("block", velocity=(1, 0)), "must have the form"),
        (lambda bench: bench.add("block", mass=math.nan), "finite values"),
        (lambda bench: bench.add("block", (0.1,)), r"\(x, y\) or \(x, y, z\)"),
        (lambda bench: bench.add_ledge(ACROSS, 0.1, -0.1), "start before end"),
        (lambda bench: bench.add_peg((0, 0), radius=-1), "sizes above 0"),
        (lambda bench: bench.add_bin((0, math.nan)), "finite"),
        (lambda bench: bench.add_wall((0, 0), (0.1, 0), bounce=2), "bounce"),
        (lambda bench: bench.place_hand((0, 0)), r"\(x, y, z\)"),
        (lambda bench: bench.scene().with_body("left-finger", position=(0, 0, 1)), "Move the hand"),
    ],
)
def test_a_mistake_gets_its_cause(mistake, message, bench):
    with pytest.raises(wmladder.InputError, match=message):
        mistake(bench)


def placed(rng):
    """Whether the expert's first object ends where it should. Only draws that cannot start are rejected."""
    bench = wmladder.Workbench(rng)
    script, body, target = pick_and_place(bench)
    clip = WorkbenchWorld(bench.scene()).run(script.actions(36, noise=rng))[0]
    path = clip.positions[:, 2]
    was_lifted = path[:, 2].max() > body.position[2] + 0.03
    return was_lifted and math.dist(path[-1, :2], target) < 0.035 and abs(clip.velocities[-1, 2, 2]) < 0.05


@pytest.mark.parametrize("count", [60, pytest.param(1000, marks=pytest.mark.long)])
def test_the_experts_pick_and_place_succeeds(count):
    outcomes = [first_valid(placed, CaseId("placed", index), "placed")[0] for index in range(count)]
    assert np.mean(outcomes) >= 0.95


def test_held_out_looks_are_never_trained_on_though_their_parts_are():
    assert not set(styles("test")) & {*styles("train"), *styles("validation")}
    assert set(itertools.chain(*styles("train"))) == {*TOPS, *WALLS}


@pytest.mark.parametrize("shape", PROPORTIONS)
def test_turns_that_count_as_none_leave_a_shape_as_it_is_and_extents_bound_it(shape):
    body = Solid(shape, shape, draw_size(Draw(0), shape), (1, 0, 0))
    rng = np.random.default_rng(0)
    points = rng.uniform(-0.07, 0.07, (40_000, 3))

    def distances(rotation):
        return np.min([distance_to(part, points @ rotation) for part in body.parts], axis=0)

    for turn in [*np.eye(3) * math.pi, *np.eye(3) * math.pi / 2, (0, 0, 0.7)]:
        looks_the_same = np.abs(distances(matrix(turn)) - distances(np.eye(3))).max() < 1e-9
        assert looks_the_same == (not turn_between(body, np.eye(3), matrix(turn)) > 1e-6)
    rotation = matrix(rng.normal(size=3))
    assert -points[distances(rotation) < 0, 2].min() == pytest.approx(extent(body, rotation), abs=0.006)
    assert 1 <= len(resting_rotations(body, 12)) <= 36
