"""Outside tasks against their own libraries: stepping, rewards, snapshots, frames and changes."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import gymnasium
import mujoco
import numpy as np
import pytest
from dm_control import suite

from wmladder.envs.tasks import changes
from wmladder.envs.tasks.scene import REWARD, STATE, read_scene
from wmladder.envs.tasks.shared import shared_simulator
from wmladder.envs.tasks.simulators import make_rig
from wmladder.envs.tasks.world import OutsideWorld
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.tasks.generators import random_actions

CRANE = Path(__file__).parents[2] / "examples/crane/crane.xml"
GYM = [name for name, spec in gymnasium.registry.items() if "mujoco" in str(spec.entry_point) and name.endswith("-v5")]
TASKS = [("dmc", f"{domain}-{task}") for domain, task in suite.BENCHMARKING] + [("gym", name) for name in GYM]


def scene_of(source, name, seed=3, repeat=None, **fields):
    return replace(shared_simulator(make_rig(source, str(name), repeat, "", False)).blank, seed=seed, **fields)


def own_steps(source, name, seed, actions):
    """Each step's reward and qpos, from an environment that wmladder never touches."""
    if source == "dmc":
        env = suite.load(*name.split("-"))
        env.task.random.seed(seed)
        env.reset()
        return [(env.step(action).reward, *env.physics.data.qpos) for action in actions]
    env = gymnasium.make(name).unwrapped
    env.reset(seed=seed)
    return [(env.step(action)[1], *env.data.qpos) for action in actions]


@pytest.mark.parametrize(("source", "name"), TASKS)
def test_branches_replay_bit_for_bit_and_agree_with_the_tasks_own_environment(source, name):
    scene = scene_of(source, name, repeat=2)
    actions, world = random_actions(Draw(0), scene, 40), OutsideWorld(scene)
    past, snapshot = world.run(actions[:25]), world.snapshot()
    future = world.run(actions[25:]).poses
    own = np.array(own_steps(source, name, scene.seed, actions.repeat(2, axis=0)))
    ours = np.concatenate([past.poses, future], axis=1)[0, :, 0]
    np.testing.assert_array_equal(ours[:, STATE : STATE + scene.build.nq], own[1::2, 1:])
    np.testing.assert_array_equal(ours[:, REWARD], own[::2, 0] + own[1::2, 0])

    OutsideWorld(replace(scene, seed=4, change="mass")).run(-actions)  # another scene takes its turn
    again = OutsideWorld(read_scene(json.loads(json.dumps(scene.to_dict()))), [0, 0])
    again.restore(snapshot)
    branches = again.run(np.stack([-actions[25:], actions[25:]])).poses
    np.testing.assert_array_equal(branches[1], future[0])
    assert not np.array_equal(branches[0], future[0])


def test_frames_are_the_tasks_own_and_points_lie_on_their_parts():
    """In a process of its own, since the libraries choose their OpenGL back end when they are imported."""
    script = """
import gymnasium, numpy as np
from dm_control import suite
from test_outside import OutsideWorld, scene_of
from wmladder.envs.core.kinds import renderer_of

env = suite.load("reacher", "easy", task_kwargs={"random": 0})
env.reset()
gym = gymnasium.make("Reacher-v5", render_mode="rgb_array", width=84, height=84)
gym.reset(seed=0)
own = {"dmc": env.physics.render(84, 84, 0), "gym": gym.render()}
for source, name in (("dmc", "reacher-easy"), ("gym", "Reacher-v5")):
    scene = scene_of(source, name, seed=0)
    poses = OutsideWorld(scene).poses
    ours = renderer_of(scene, 84).frames(poses)[0]
    assert np.abs(ours.astype(int) - own[source]).mean() < (1e-9 if source == "dmc" else 0.5), source
    for index, (x, y) in enumerate(scene.look.camera.project(scene.positions(poses)[0], (168, 168)).astype(int)):
        alone = np.where(np.arange(len(scene.bodies))[:, None] == index, poses, np.nan)
        drawn, empty = renderer_of(scene, 168).frames(np.concatenate([alone, poses * np.nan]))[:, y, x].astype(int)
        assert np.abs(drawn - empty).max() > 20, (source, index)
print("same")
"""
    env = os.environ | {"MUJOCO_GL": "egl" if sys.platform == "linux" else "glfw"}
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=Path(__file__).parent, env=env, capture_output=True, text=True
    )
    assert done.stdout == "same\n", done.stderr


@pytest.mark.parametrize("kind", ["mass", "size"])
def test_a_change_in_place_moves_as_the_recompiled_model_does(kind, tmp_path):
    def pendulum(name, length, mass):
        (tmp_path / name).write_text(
            f"""<mujoco><worldbody><body name="arm"><joint name="j" axis="0 1 0" pos="0 0 0.1"/>
            <geom type="capsule" fromto="0 0 0.1 0 0 {0.1 - 0.4 * length}" size="{0.02 * length}" mass="{mass}"/>
            </body></worldbody><actuator><motor joint="j" gear="0.3"/></actuator></mujoco>"""
        )
        return tmp_path / name

    scene = scene_of("mjcf", pendulum("base.xml", 1, 1), start=(1.0, 0.0), change=kind)
    other = pendulum("other.xml", *((1, changes.HEAVIER) if kind == "mass" else (changes.LARGER, 1)))
    data = mujoco.MjData(model := mujoco.MjModel.from_xml_path(str(other)))
    data.qpos, data.ctrl = 1.0, 1.0
    mujoco.mj_step(model, data, 20 * scene.rig.action_repeat)
    changed, base = (
        OutsideWorld(x).run(np.ones((20, 1))).poses[0, -1, 0, STATE] for x in (scene, replace(scene, change=""))
    )
    assert changed == pytest.approx(data.qpos[0], abs=1e-9) and abs(changed - base) > 0.02


def test_noise_starts_on_time_and_follows_the_seed():
    scene = scene_of("mjcf", CRANE, noise=0.5, noise_from=5)
    poses = OutsideWorld(scene, [1, 2, 1]).run(np.zeros((12, 1))).poses
    assert np.array_equal(poses[0], poses[2])
    assert (poses[0] != poses[1]).any(axis=(1, 2)).tolist() == [False] * 5 + [True] * 7
