import json
import math
from dataclasses import replace

import mujoco
import numpy as np
import pytest

from wmladder.envs.core.errors import InputError, SimulationError
from wmladder.envs.core.kinds import decode_scene, encode_scene
from wmladder.envs.render.primitives import Fixture, Paint
from wmladder.envs.tabletop.physics import compile_scene
from wmladder.envs.tabletop.planar import planar_poses, planar_rates
from wmladder.envs.tabletop.scene import GRAVITY, PUSHER_DRAG, PUSHER_FORCE, TabletopScene, Zone
from wmladder.envs.tabletop.world import TabletopWorld
from wmladder.scenarios.core.drawing import make_case
from wmladder.scenarios.core.ids import CaseId


def coast(scene, frames, seeds=(0,)):
    return TabletopWorld(scene, seeds).run(np.zeros((frames, 2)))


@pytest.mark.parametrize("heading", [0.0, math.pi / 4, 2.0])
@pytest.mark.parametrize(("friction", "length"), [(0.2, 0.2548), (0.4, 0.1274)])
def test_a_block_slides_straight_for_the_textbook_distance(table, friction, length, heading):
    direction = (math.cos(heading), math.sin(heading))
    end = coast(table("block", velocity=direction, friction=friction), 10).positions[0, -1, 1, :2]
    assert length == pytest.approx(1 / (2 * friction * GRAVITY), abs=1e-4)
    np.testing.assert_allclose(end, np.multiply(direction, length), atol=0.0012)


def test_the_pusher_follows_its_equation_of_motion(table):
    times = np.arange(1, 11) / 10
    speed = PUSHER_FORCE / PUSHER_DRAG
    travelled = speed * (times - (1 - np.exp(-PUSHER_DRAG * times)) / PUSHER_DRAG)
    x = TabletopWorld(table()).run(np.tile([1, 0], (10, 1))).positions[0, :, 0, 0]
    np.testing.assert_allclose(x, travelled - 0.4, atol=0.001)


def test_a_collision_conserves_momentum_and_shows_mass(table):
    scene = table(velocity=(0.3, 0.0), position=(-0.1, 0.0))
    target = replace(scene.bodies[1], name="target", position=(0.05, 0.0), velocity=(0.0, 0.0), mass=0.6)
    _, striker, struck = coast(replace(scene, bodies=(*scene.bodies, target)), 6).velocities[0, -1, :, 0]
    assert 0.3 * striker + 0.6 * struck == pytest.approx(0.3 * 0.3)
    assert (struck - striker) / 0.3 == pytest.approx(0.86, abs=0.02)


@pytest.mark.parametrize("start", np.linspace(0.2, 0.21, 4))
def test_a_bounce_keeps_the_same_share_of_speed_wherever_in_a_step_it_falls(table, start):
    assert coast(table(position=(start, 0), velocity=(0.5, 0)), 8).velocities[0, -1, 1, 0] == pytest.approx(
        -0.43, abs=0.01
    )


def test_a_fast_ball_does_not_pass_through_a_wall(table):
    wall = Fixture("box", (0.2, 0, 0.02), (0.014, 0.5, 0.02), Paint((0.5, 0.5, 0.5)))
    assert coast(table(velocity=(2.5, 0.0), fixtures=(wall,)), 10).positions[0, :, 1, 0].max() < 0.2


@pytest.mark.parametrize("index", range(4))
def test_restoring_a_snapshot_replays_bit_for_bit(index):
    branch = make_case(CaseId("pushing", index)).first
    world = TabletopWorld(branch.scene, seeds=(5, 6))
    world.run(np.ones((7, 2)))
    world.restore(branch.snapshot)
    for run in planar_poses(world.run(branch.future_actions)):
        np.testing.assert_array_equal(run, planar_poses(branch.future)[0])


def test_a_snapshot_holds_the_random_state(table):
    scene = table(zones=(Zone((0, 0), (0.3, 0.3), gust=0.2),))
    world, other = TabletopWorld(scene, [1]), TabletopWorld(scene, [2])
    world.run(np.zeros((60, 2)))
    other.restore(world.snapshot())
    assert other.run(np.zeros((9, 2))).same_as(world.run(np.zeros((9, 2))))


def test_a_run_does_not_depend_on_the_runs_beside_it(table):
    scene = table(zones=(Zone((0, 0), (0.3, 0.3), gust=0.2),))
    together = coast(scene, 8, seeds=(3, 4))
    assert together[1].same_as(coast(scene, 8, seeds=(4,))[0])
    assert not np.array_equal(together.positions[0], together.positions[1])


def test_zones_accelerate_as_they_say(table):
    swerves = coast(table(zones=(Zone((0, 0), (0.1, 0.1), swerve=0.5, odds=0.8),)), 1, range(4000)).velocities[:, 0, 1]
    np.testing.assert_allclose(np.abs(swerves[:, 1]), 0.05)
    assert (swerves[:, 1] > 0).mean() == pytest.approx(0.8, abs=0.02)
    gusts = coast(table(zones=(Zone((0, 0), (0.1, 0.1), gust=0.5),)), 1, range(400)).velocities[:, 0, 1, :2]
    np.testing.assert_allclose(gusts.std(axis=0), 0.05, rtol=0.12)
    assert not planar_rates(coast(table(zones=(Zone((0.3, 0), (0.1, 0.1), gust=0.5),)), 2)).any()


def test_the_world_matches_a_plain_mujoco_loop_and_bodies_stay_flat():
    branch = make_case(CaseId("pushing", 3)).first
    model = compile_scene(branch.scene)
    data = mujoco.MjData(model)
    mujoco.mj_setState(model, data, branch.snapshot.state, mujoco.mjtState.mjSTATE_INTEGRATION)
    for action, positions in zip(branch.future_actions, branch.future.positions[0], strict=True):
        data.ctrl[:] = action
        mujoco.mj_step(model, data, 50)
        mujoco.mj_kinematics(model, data)
        np.testing.assert_array_equal(data.xpos[1:, :2], positions[:, :2])
        assert np.abs(data.xpos[1:, 2]).max() < 0.0003


@pytest.mark.parametrize("action", [[math.nan, 0], [1.01, 0], [0, 0, 0], [[0, 0]] * 2, 0.5])
def test_bad_actions_are_refused(table, action):
    with pytest.raises(InputError, match="Actions must"):
        TabletopWorld(table()).step(action)


def test_a_simulator_warning_is_an_error_and_leaves_no_log(table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SimulationError, match="BADQ"):
        coast(table(velocity=(1e12, 0.0)), 1)
    assert not list(tmp_path.iterdir())


def test_a_scene_survives_json():
    scene = replace(make_case(CaseId("pushing", 1)).first.scene, zones=(Zone((0.1, 0), (0.1, 0.2), gust=1 / 3),))
    assert decode_scene(json.loads(json.dumps(encode_scene(scene)))) == scene


def test_a_scene_needs_one_pusher_and_distinct_names(table):
    pusher, thing = table().bodies
    for bodies, message in (((thing, pusher), "pusher"), ((), "pusher"), ((pusher, thing, thing), "share a name")):
        with pytest.raises(InputError, match=message):
            TabletopScene(bodies)
