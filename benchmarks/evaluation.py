"""The cost of an evaluation, for a model that costs nothing, against bare MuJoCo stepping: `make bench`."""

import argparse
import resource
import sys
import time
from collections import defaultdict

import mujoco
import numpy as np

import wmladder
from wmladder.envs.physics import compile_scene
from wmladder.envs.world import World


class Free:
    def predict(self, query):
        return np.broadcast_to(query.frames[:, -1:], (len(query.frames), query.horizon, *query.frames.shape[2:]))


def record_physics(calls):
    """Note each stretch of stepping: its scene, first states and actions."""
    advance = World._advance

    def noted(world, action):
        calls[world.scene].append((world._batch.state.copy(), np.broadcast_to(action, (len(world.seeds), 2)).copy()))
        advance(world, action)

    World._advance = noted


def bare_seconds(calls):
    """Take the same steps with mj_step alone. Compiling the models and setting states are not counted."""
    seconds = 0.0
    for scene, frames in calls.items():
        model = compile_scene(scene)
        data = mujoco.MjData(model)
        for states, actions in frames:
            for state, action in zip(states, actions, strict=True):
                mujoco.mj_setState(model, data, state, mujoco.mjtState.mjSTATE_INTEGRATION)
                data.ctrl[:] = action
                start = time.process_time()
                mujoco.mj_step(model, data, 50)
                seconds += time.process_time() - start
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rungs", default="1-6")
    options = {"rungs": parser.parse_args().rungs, "workers": 1, "progress": False}
    wmladder.evaluate(Free(), suite="smoke", **options)  # loads the compiled code
    calls = defaultdict(list)
    record_physics(calls)  # its cost, in time and memory, counts against the evaluation
    start, steps = time.process_time(), World.steps_taken
    wmladder.evaluate(Free(), **options)
    ours, steps = time.process_time() - start, World.steps_taken - steps
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1 if sys.platform == "darwin" else 1e-3)
    bare = bare_seconds(calls)
    print(f"evaluation {ours:.1f} CPU-s, bare physics {bare:.1f} CPU-s for {steps:,} steps: {ours / bare:.2f} times")
    print(f"peak memory {peak / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
