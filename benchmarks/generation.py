"""Generating a training set, side by side with other ways to make the same episodes: `make bench`.

Only wmladder's figure includes drawing scenes at random, setting each up, finding contacts and writing to disk. The
others are given the finished scenes and actions, and their set-up is not timed. The slow ones do fewer episodes.
"""

import argparse
import importlib.util
import os
import sys
import tempfile
import time
from contextlib import contextmanager, nullcontext
from pathlib import Path

from wmladder.envs.core.kinds import decode_scene
from wmladder.envs.tabletop.furniture import as_primitives
from wmladder.envs.tabletop.planar import from_planar

os.environ.setdefault("MUJOCO_GL", "egl" if sys.platform == "linux" else "")

import gymnasium
import mujoco
import numpy as np
import psutil

import wmladder
from wmladder.envs.core.mujoco_timers import untimed
from wmladder.envs.render.raycast import RayCaster
from wmladder.envs.tabletop.physics import compile_scene, joint_ids
from wmladder.envs.tabletop.scene import FRAME_DT
from wmladder.envs.tabletop.visual import pose_bodies, visual_spec

SIZE = (128, 128)
ROUNDS = 6
TUNED = "mujoco.Renderer loop, tuned"


class Clock:
    """Adds up frames, CPU seconds (of finished child processes too) and seconds."""

    def __init__(self):
        self.totals = np.zeros(3)

    @contextmanager
    def timing(self, frames):
        start = self._now()
        yield
        self.totals += (frames, *(self._now() - start))

    def _now(self):
        children = psutil.Process().cpu_times()
        return np.array([time.process_time() + children.children_user + children.children_system, time.perf_counter()])

    @property
    def rates(self):
        return self.totals[0] / self.totals[1:]


class Stepper:
    """One episode in plain MuJoCo. It has no random zones, whose forces would cost it more."""

    def __init__(self, episode):
        self.scene = decode_scene(episode.scene)
        self.actions = episode.actions
        self.model = compile_scene(self.scene)
        self.data, self.joints = mujoco.MjData(self.model), joint_ids(self.model, self.scene)
        there, self.steps = self.joints >= 0, round(FRAME_DT / self.model.opt.timestep)
        self.data.qpos[self.joints[there]] = episode.poses[0][there]
        self.data.qvel[self.joints[there]] = episode.velocities[0][there]

    def step(self, action):
        self.data.ctrl[:] = action
        mujoco.mj_step(self.model, self.data, self.steps)

    def poses(self):
        return self.data.qpos[self.joints] * (self.joints >= 0)


def bare(steppers, clock):
    for stepper in steppers:
        with clock.timing(len(stepper.actions) + 1):
            for action in stepper.actions:
                stepper.step(action)


def drawn(stepper, draw, clock):
    draw(stepper.poses())  # the first frame compiles shaders
    with clock.timing(len(stepper.actions)):
        for action in stepper.actions:
            stepper.step(action)
            draw(stepper.poses())


def plain_loop(steppers, clock, tuned):
    for stepper in steppers:
        model = visual_spec(stepper.scene, SIZE).compile()
        if tuned:
            quality = model.vis.quality
            quality.shadowsize, quality.numslices, quality.numstacks, quality.numquads = 512, 12, 8, 1
        with mujoco.Renderer(model, *SIZE, max_geom=100) as renderer:

            def draw(poses, scene=stepper.scene, model=model, data=mujoco.MjData(model)):  # noqa: B008
                pose_bodies(scene, model, data, poses)
                renderer.update_scene(data, camera=0)
                return renderer.render()

            drawn(stepper, draw, clock)


def warp_loop(steppers, clock):
    """MuJoCo Warp's renderer, with shadows and one sample a pixel, on whatever device Warp finds."""
    import mujoco_warp
    import warp

    warp.config.quiet = True
    for stepper in steppers:
        model = visual_spec(stepper.scene, SIZE).compile()
        data = mujoco.MjData(model)
        pose_bodies(stepper.scene, model, data, stepper.poses())
        there = (mujoco_warp.put_model(model), mujoco_warp.put_data(model, data))
        context = mujoco_warp.create_render_context(model, cam_res=SIZE, render_rgb=True, use_shadows=True)

        def draw(poses, scene=stepper.scene, model=model, data=data, there=there, context=context):
            pose_bodies(scene, model, data, poses)
            there[1].geom_xpos.assign(data.geom_xpos[None].astype(np.float32))
            there[1].geom_xquat.assign(data.geom_xquat[None].astype(np.float32))
            mujoco_warp.refit_bvh(*there, context)
            mujoco_warp.render(*there, context)
            return context.rgb_data.numpy()

        drawn(stepper, draw, clock)


class Replay(gymnasium.Env):
    """The same episodes as an environment. It has our ray caster, so that only the collecting differs."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}
    action_space = observation_space = gymnasium.spaces.Box(-1, 1, (2,), np.float32)
    ready = []

    def __init__(self, render_mode=None):
        self.render_mode = render_mode

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        (self.stepper, self.caster), self.frame = Replay.ready.pop() if len(Replay.ready) > 1 else Replay.ready[0], 0
        return np.zeros(2, np.float32), {}

    def step(self, action):
        self.stepper.step(self.stepper.actions[self.frame])
        self.frame += 1
        return np.zeros(2, np.float32), 0.0, False, self.frame == len(self.stepper.actions), {}

    def render(self):
        return self.caster.frames(from_planar(self.stepper.scene, self.stepper.poses()[None]))[0]


def collection(steppers, clock):
    """stable-worldmodel's, into its HDF5 format."""
    import stable_worldmodel as swm

    Replay.ready = [(stepper, RayCaster(as_primitives(stepper.scene), SIZE)) for stepper in steppers]
    gymnasium.register("Replay-v0", Replay)
    world = swm.World("Replay-v0", 1, SIZE, goal_conditioned=False)
    world.set_policy(swm.policy.RandomPolicy())
    with tempfile.TemporaryDirectory() as scratch, clock.timing(sum(len(x.actions) for x in steppers)):
        world.collect(Path(scratch, "data.h5"), len(steppers), seed=0, format="hdf5", progress=False)


def ours(folder, episodes, workers, clock, seed=0):
    with clock.timing(0):
        wmladder.generate("train-v1", folder, episodes=episodes, workers=workers, seed=seed, progress=False)
    clock.totals[0] += sum(split["frames"] for split in wmladder.load(folder).manifest["splits"].values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=2400)
    parser.add_argument("--short", action="store_true", help="only one worker, bare stepping and the tuned loop")
    parser.add_argument("--untimed", action="store_true", help="stop MuJoCo's profiler in bare stepping too")
    arguments = parser.parse_args()
    count = arguments.episodes
    clocks = {name: Clock() for name in ("wmladder, to disk", "wmladder, two workers", "bare MuJoCo stepping")}
    one, two, physics = clocks.values()
    with tempfile.TemporaryDirectory() as scratch:
        ours(Path(scratch, "warm"), 1, 1, Clock())  # loads the compiled code
        for seed in range(ROUNDS):  # in turns, since a machine's speed drifts
            ours(Path(scratch, str(seed)), count // ROUNDS, 1, one, seed)
            dataset = wmladder.load(Path(scratch, str(seed)))
            with untimed() if arguments.untimed else nullcontext():
                bare(map(Stepper, dataset), physics)
        others = {
            TUNED: (lambda *given: plain_loop(*given, tuned=True), 24, "mujoco"),
            "mujoco.Renderer loop, stock": (lambda *given: plain_loop(*given, tuned=False), 3, "mujoco"),
            "MuJoCo Warp's renderer": (warp_loop, 8, "mujoco_warp"),
            "stable-worldmodel's collection": (collection, 72, "stable_worldmodel"),
        }
        if arguments.short:
            others = {TUNED: others[TUNED]}
            del clocks["wmladder, two workers"]
        else:
            ours(Path(scratch, "two"), count, 2, two)
        for name, (run, episodes, module) in others.items():
            if importlib.util.find_spec(module):
                run([Stepper(episode) for episode in dataset[:episodes]], clocks.setdefault(name, Clock()))
            else:
                print(f"{module} is not installed, so {name} is left out.")
    print(f"{'':32}{'frames per CPU-second':>22}{'per second':>12}{'our CPU time over this':>24}{'this over ours':>16}")
    for name, clock in clocks.items():
        ratio = clock.rates[0] / one.rates[0]
        print(f"{name:32}{clock.rates[0]:22,.0f}{clock.rates[1]:12,.0f}{ratio:24.2f}{1 / ratio:16.2f}")
    if not arguments.short:
        print(f"two workers give {two.rates[1] / one.rates[1]:.2f} times one")


if __name__ == "__main__":
    main()
