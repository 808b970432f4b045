"""The workbench's physics against closed forms, and its arm against MuJoCo's own kinematics."""

import math

import mujoco
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from wmladder.envs.workbench.dimensions import ACTIONS, CLOSED, FRAME_DT, GRAVITY, REACH_HIGH, REACH_LOW, STEP
from wmladder.envs.workbench.kind import hand_states
from wmladder.envs.workbench.physics import compile_scene
from wmladder.envs.workbench.scene import FINGERS, Fixture, Hand, Solid, WorkbenchScene
from wmladder.envs.workbench.shapes import ON_ITS_SIDE, SHAPES
from wmladder.envs.workbench.world import WorkbenchWorld

WITHIN = 0.02
CUBE = (0.024, 0.024, 0.024)
RAMP_MIDDLE = np.array([1.0, 0.0, 0.5])  # beside the tray, and out of the arm's way


def solid(shape, size, position, **fields):
    usual = {name: getattr(SHAPES[shape], name) for name in ("mass", "friction", "bounce")}
    return Solid(shape, shape, size, (0.8, 0.2, 0.2)).changed(position=position, **usual | fields)


def left_alone(body, frames, fixtures=()):
    world = WorkbenchWorld(WorkbenchScene((*FINGERS, body), fixtures=fixtures))
    return world.run(ACTIONS.resting(frames))[0]


def on_a_slope(shape, size, angle, frames, turn=(0, 0, 0), **fields):
    """The metres that a body has gone down a slope in each frame, and the radians by which it has turned."""
    tilt = Rotation.from_rotvec((0, angle, 0))
    ramp = Fixture("box", (0.6, 0.2, 0.02), tuple(RAMP_MIDDLE), (0.0, angle, 0.0))
    height = size[0] if any(turn) else size[2]
    start = tilt * Rotation.from_rotvec(turn)
    body = solid(shape, size, RAMP_MIDDLE + tilt.apply((0, 0, 0.02 + height)), turn=start.as_rotvec(), **fields)
    clip = left_alone(body, frames, (ramp,))
    travel = (clip.positions[:, 2] - body.position) @ tilt.apply((1, 0, 0))
    return travel, (start.inv() * Rotation.from_rotvec(clip.orientations[:, 2])).magnitude()


def acceleration(path):
    return 2 * np.polyfit(FRAME_DT * np.arange(len(path)), path, 2)[0]


def test_a_body_falls_freely():
    heights = left_alone(solid("block", CUBE, (1.0, 0, 1.0)), 8).positions[:, 2, 2]
    assert 1 - heights[-1] == pytest.approx(GRAVITY * (8 * FRAME_DT) ** 2 / 2, rel=WITHIN)
    assert acceleration(heights) == pytest.approx(-GRAVITY, rel=1e-6)


@pytest.mark.parametrize("degrees", [5, 15, 25])
@pytest.mark.parametrize(
    ("shape", "size", "turn", "share"),
    [("ball", CUBE, (0, 0, 0), 5 / 7), ("can", (0.024, 0.024, 0.035), ON_ITS_SIDE, 2 / 3)],
)
def test_a_round_body_rolls_down_a_ramp(shape, size, turn, share, degrees):
    angle = math.radians(degrees)
    travel, _ = on_a_slope(shape, size, angle, 10, turn)
    assert acceleration(travel) == pytest.approx(share * GRAVITY * math.sin(angle), rel=WITHIN)


@pytest.mark.parametrize("friction", [0.1, 0.3, 0.5])
def test_a_block_slides_from_the_angle_of_friction(friction):
    angle = math.atan(friction)
    below, above = (
        on_a_slope("block", (0.03, 0.03, 0.012), angle * factor, 20, friction=friction)[0]
        for factor in (1 - WITHIN, 1 + WITHIN)
    )
    steeper = angle * (1 + WITHIN)
    expected = GRAVITY * (math.sin(steeper) - friction * math.cos(steeper))
    assert below[-1] < 0.002 and abs(acceleration(below)) < 0.1 * expected
    assert acceleration(above) == pytest.approx(expected, rel=0.25)


@pytest.mark.parametrize("half_height", [0.045, 0.06])
def test_a_block_tips_once_its_centre_passes_its_edge(half_height):
    angle = math.atan(0.015 / half_height)
    below, above = (
        on_a_slope("block", (0.015, 0.025, half_height), angle * factor, 20)[1].max()
        for factor in (1 - WITHIN, 1 + WITHIN)
    )
    assert below < 0.01
    assert above > 1


@pytest.mark.parametrize("bounce", [0.3, 0.6, 0.85])
def test_a_bumper_has_its_restitution(bounce):
    bumper = Fixture("box", (0.02, 0.2, 0.05), (1.1, 0.0, 0.05), bounce=bounce)
    puck = solid("puck", (0.026, 0.026, 0.012), (1.0, 0, 0.012), velocity=(0.5, 0, 0), friction=1e-4)
    assert left_alone(puck, 6, (bumper,)).velocities[-1, 2, 0] == pytest.approx(-0.5 * bounce, abs=0.04)


def test_the_fingers_are_where_mujoco_puts_them():
    scene = WorkbenchScene()
    model = compile_scene(scene)
    data = mujoco.MjData(model)
    world = WorkbenchWorld(scene)
    for action in np.random.default_rng(0).uniform(-1, 1, (12, 1, 5)):
        frame = world.run(action.repeat(2, axis=0))[0, -1]
        mujoco.mj_setState(model, data, world.save_state(0), mujoco.mjtState.mjSTATE_INTEGRATION)
        mujoco.mj_forward(model, data)
        for index, finger in enumerate(FINGERS):
            body = data.body(finger.name)
            twist = np.zeros(6)
            mujoco.mj_objectVelocity(model, data, mujoco.mjtObj.mjOBJ_BODY, body.id, twist, 0)
            np.testing.assert_allclose(frame.positions[index], body.xpos, atol=1e-8)
            np.testing.assert_allclose(frame.velocities[index], twist[3:], atol=1e-4)
            np.testing.assert_allclose(
                Rotation.from_rotvec(frame.orientations[index]).as_matrix().flat, body.xmat, 0, 1e-8
            )


def test_actions_move_the_hand_by_their_sum_and_never_out_of_reach():
    world = WorkbenchWorld(WorkbenchScene(hand=Hand((0.0, 0.0, 0.1))))
    moves = np.tile((0.5, -0.25, 0.25, 0.5, 0.0), (4, 1))
    end = hand_states(world.run(ACTIONS.padded(moves, 6)).positions)[0, -1]
    np.testing.assert_allclose(end, (*(moves.sum(axis=0)[:4] * STEP + (0, 0, 0.1, 0)), 0.045), atol=1e-4)
    for sign, limit in ((1, REACH_HIGH), (-1, (*REACH_LOW[:2], REACH_HIGH[2], REACH_LOW[3]))):
        end = hand_states(world.run(ACTIONS.padded(np.tile((sign, sign, 1, sign, 0), (24, 1)), 6)).positions)[0, -1]
        np.testing.assert_allclose(end[:4], limit, atol=1e-4)


def lifting(mass=0.08):
    """A world in which the hand has closed on a block and begun to lift it, and the actions that follow."""
    scene = WorkbenchScene((*FINGERS, solid("block", CUBE, (0, 0, 0.024), mass=mass)), Hand((0.0, 0.0, 0.01)))
    world = WorkbenchWorld(scene)
    world.run([(0, 0, 0, 0, CLOSED)] * 3 + [(0, 0, 0.5, 0, CLOSED)] * 2)
    return world, np.array([(0.4, 0.2, 0.3, 0.5, CLOSED)] * 8)


def test_a_grasp_holds_by_friction_alone():
    light, carrying = lifting()
    heavy, _ = lifting(mass=5.0)
    assert compile_scene(light.scene).neq == 0
    assert light.run(carrying).positions[0, -1, 2, 2] > 0.12
    assert heavy.run(carrying).positions[0, -1, 2, 2] < 0.04


def test_a_branch_replays_bit_for_bit_in_the_middle_of_a_grasp():
    world, carrying = lifting()
    snapshot = world.snapshot()
    first = world.run(carrying)
    other = WorkbenchWorld(world.scene, [0, 0])
    other.restore(snapshot)
    dropping = carrying * (1, 1, 1, 1, -1)
    runs = other.run(np.stack([dropping, carrying]))
    assert runs[1].same_as(first[0])
    assert runs.positions[0, -1, 2, 2] < 0.04 < runs.positions[1, -1, 2, 2]
