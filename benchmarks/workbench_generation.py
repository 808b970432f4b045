"""Generating a workbench training set, beside bare stepping and a tuned OpenGL loop on the same episodes.

Only wmladder's figure includes drawing scenes at random, setting each up and writing to disk.
"""

import argparse
import tempfile
from pathlib import Path

from generation import SIZE, Clock, bare, mujoco, np
from workbench_model import visible_model

import wmladder
from wmladder.envs.core.kinds import decode_scene
from wmladder.envs.workbench.arm import steer
from wmladder.envs.workbench.dimensions import FRAME_DT
from wmladder.envs.workbench.physics import compile_scene
from wmladder.envs.workbench.world import WorkbenchWorld

ROUNDS = 3
DRAWN_EPISODES = 8  # a round


class Stepper:
    """One episode in plain MuJoCo, without any patch's jolts."""

    def __init__(self, episode, build=compile_scene):
        scene = decode_scene(episode.scene)
        self.actions = episode.actions.astype(float)
        self.model = build(scene)
        self.data = mujoco.MjData(self.model)
        state = WorkbenchWorld(scene).save_state(0)
        mujoco.mj_setState(self.model, self.data, state, mujoco.mjtState.mjSTATE_INTEGRATION)
        self.views = [np.asarray(values)[None] for values in (self.data.qpos, self.data.act, self.data.ctrl)]
        self.steps = round(FRAME_DT / self.model.opt.timestep)

    def step(self, action):
        qpos, targets, controls = self.views
        steer(qpos, targets, action[None], controls)
        mujoco.mj_step(self.model, self.data, self.steps)


def tuned_loop(episodes, clock):
    for episode in episodes:
        stepper = Stepper(episode, visible_model)
        quality = stepper.model.vis.quality
        quality.shadowsize, quality.numslices, quality.numstacks, quality.numquads = 512, 12, 8, 1
        with mujoco.Renderer(stepper.model, *SIZE, max_geom=200) as renderer:
            for count, actions in ((0, stepper.actions[:1]), (len(stepper.actions) - 1, stepper.actions[1:])):
                with (clock if count else Clock()).timing(count):  # the first frame compiles shaders
                    for action in actions:
                        stepper.step(action)
                        renderer.update_scene(stepper.data, camera=0)
                        renderer.render()


def ours(folder, episodes, clock, seed):
    with clock.timing(0):
        wmladder.generate("train", folder, world="workbench", episodes=episodes, workers=1, seed=seed, progress=False)
    clock.totals[0] += sum(split["frames"] for split in wmladder.load(folder).manifest["splits"].values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=1500)
    count = parser.parse_args().episodes
    clocks = {name: Clock() for name in ("wmladder, to disk", "bare MuJoCo stepping", "mujoco.Renderer loop, tuned")}
    own, physics, opengl = clocks.values()
    with tempfile.TemporaryDirectory() as scratch:
        ours(Path(scratch, "warm"), 1, Clock(), 0)  # loads the compiled code
        Stepper(wmladder.load(Path(scratch, "warm"))[0]).step(np.zeros(5))
        for seed in range(ROUNDS):  # in turns, since a machine's speed drifts
            ours(Path(scratch, str(seed)), count // ROUNDS, own, seed)
            dataset = wmladder.load(Path(scratch, str(seed)))
            bare(map(Stepper, dataset), physics)
            tuned_loop(dataset[seed * DRAWN_EPISODES : (seed + 1) * DRAWN_EPISODES], opengl)
    print(f"{'':32}{'frames per CPU-second':>22}{'our CPU time over this':>24}{'this over ours':>16}")
    for name, clock in clocks.items():
        ratio = clock.rates[0] / own.rates[0]
        print(f"{name:32}{clock.rates[0]:22,.0f}{ratio:24.2f}{1 / ratio:16.2f}")


if __name__ == "__main__":
    main()
