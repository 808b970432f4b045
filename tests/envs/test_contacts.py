"""Contacts from gaps, against MuJoCo's own, and the short cuts that stepping takes."""

import ctypes
from dataclasses import replace

import mujoco
import numpy as np
import pytest

from wmladder.envs.core.errors import InputError
from wmladder.envs.core.mujoco_timers import untimed
from wmladder.envs.render.primitives import Fixture, Paint
from wmladder.envs.tabletop.contacts import find_contacts
from wmladder.envs.tabletop.gaps import least_gaps
from wmladder.envs.tabletop.physics import compile_scene, joint_ids
from wmladder.envs.tabletop.planar import planar_poses, planar_rates
from wmladder.envs.tabletop.recent_steps import recall
from wmladder.envs.tabletop.scene import EMPTY_TABLE, Look, TabletopBody, TabletopScene
from wmladder.envs.tabletop.world import TabletopWorld
from wmladder.scenarios.core.drawing import make_case
from wmladder.scenarios.core.ids import CaseId
from wmladder.scenarios.core.simulate import play

GREY = (0.5, 0.5, 0.5)
CROWDED = TabletopScene(
    (
        *EMPTY_TABLE.bodies,
        TabletopBody("puck", "puck", (0.08, 0.08, 0.015), GREY, (0, 0), friction=0.1),
        TabletopBody("block", "block", (0.15, 0.06, 0.03), GREY, (0, 0), friction=0.1),
        TabletopBody("slab", "block", (0.1, 0.09, 0.01), GREY, (0, 0)),
        TabletopBody("roof", "roof", (0.2, 0.2, 0.003), GREY, (0, 0), clearance=0.1),
    ),
    (
        Fixture("box", (0.2, 0.1, 0.02), (0.1, 0.02, 0.02), Paint(GREY), yaw=0.7),
        Fixture("cylinder", (-0.2, 0.2, 0.02), (0.05, 0.05, 0.02), Paint(GREY)),
        Fixture("box", (0, -0.2, 0.045), (0.3, 0.01, 0.004), Paint(GREY)),  # low bodies pass beneath it
        Fixture("box", (0, 0, 0.02), (0.1, 0.1, 0.02), Paint(GREY), solid=False),
    ),
)


def test_gaps_are_negative_just_where_mujoco_finds_a_contact():
    model = compile_scene(CROWDED)
    data = mujoco.MjData(model)
    joints = joint_ids(model, CROWDED, ("x", "y", "z", "yaw"))
    poses = np.random.default_rng(0).uniform(-1, 1, (2000, *joints.shape)) * (0.48, 0.48, 0.003, np.pi) * (joints >= 0)
    expected = np.zeros((len(poses), len(joints), len(joints)), bool)
    for touching, pose in zip(expected, poses, strict=True):
        data.qpos[joints[joints >= 0]] = pose[joints >= 0]
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        for geoms in data.contact.geom:
            if model.geom("ground").id not in geoms:
                low, high = sorted(model.geom_bodyid[geoms] - 1)
                other = high if low < 0 else low
                touching[high, other] = touching[other, high] = True
    assert expected[:, :4, :4].any(axis=0).all()
    np.testing.assert_array_equal(least_gaps(CROWDED, poses[:, None]) <= 0, expected)


@pytest.mark.parametrize("name", ["pushing", "pushing-v2", "branch-plausible", "rare-action"])
def test_remembered_steps_give_the_contacts_of_a_replay(name):
    for index in range(3):
        branch = list(make_case(CaseId(name, index, split="train")).branches.values())[-1]
        poses = planar_poses(branch.clip)
        given = (poses, planar_rates(branch.clip), branch.actions)
        copy = replace(branch.scene)
        assert len(recall(branch.scene, poses)) == len(branch.actions) and not recall(copy, poses)
        np.testing.assert_array_equal(find_contacts(branch.scene, *given), find_contacts(copy, *given))


def test_the_steps_of_other_actions_are_not_recalled(table):
    scene = table()
    pushed = play(scene, np.tile([0.5, 0], (20, 1)))
    for _ in range(3):
        play(scene, np.tile([0, 0.5], (20, 1)))
    assert not recall(scene, planar_poses(pushed.clip))


def test_one_run_and_a_policy_step_as_a_batch_does():
    branch = make_case(CaseId("pushing", 1)).first
    of_batch = TabletopWorld(branch.scene, (0, 0)).run(branch.actions)[0]
    assert TabletopWorld(branch.scene).run(branch.actions)[0].same_as(of_batch)
    assert branch.clip[1:].same_as(of_batch)
    with pytest.raises(InputError, match="Actions must"):
        TabletopWorld(branch.scene).follow(lambda places: np.array([2.0, 0.0]), 1)


def test_scenes_share_a_model_only_if_their_physics_is_the_same(table):
    scene = table("puck", friction=0.01)
    model = compile_scene(scene)
    moved = scene.with_body("thing", position=(0.1, 0.1), velocity=(1, 0), color=GREY)
    assert compile_scene(replace(moved, look=Look(ambient=0.1))) is model
    for change in ({"mass": 1.0}, {"friction": 0.02}, {"size": (0.05, 0.05, 0.04)}, {"shape": "block"}):
        assert compile_scene(scene.with_body("thing", **change)) is not model
    assert compile_scene(replace(scene, fixtures=CROWDED.fixtures[:1])) is not model


def test_mujocos_profiler_is_handed_back():
    model = compile_scene(EMPTY_TABLE)
    data = mujoco.MjData(model)
    with untimed():
        mujoco.mj_step(model, data, 10)
    assert data.timer[mujoco.mjtTimer.mjTIMER_STEP].duration == 0
    assert mujoco.get_mjcb_time() is None

    own = ctypes.CFUNCTYPE(ctypes.c_double)(lambda: 1.0)
    mujoco.set_mjcb_time(own)
    try:
        with untimed():
            assert mujoco.get_mjcb_time() is own
        assert mujoco.get_mjcb_time() is own
    finally:
        mujoco.set_mjcb_time(None)
