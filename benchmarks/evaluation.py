"""The cost of an evaluation, for a model that costs nothing, against bare MuJoCo stepping: `make bench`."""

import argparse
import os
import tempfile
import time

import mujoco
import numpy as np

import wmladder
from wmladder.envs.tabletop.physics import compile_scene
from wmladder.envs.tabletop.world import TabletopWorld
from wmladder.ladder.run.choosing import make_plan
from wmladder.ladder.run.workload import planning_workload

SAMPLED = 0.05  # share of the runs' frames that are stepped again


class Free:
    def predict(self, query):
        return np.broadcast_to(query.frames[:, -1:], (len(query.frames), query.horizon, *query.frames.shape[2:]))


class BarePhysics:
    """Takes a random share of every world's steps again with mj_step alone, there and then, on a clock of its own."""

    def __init__(self):
        self.seconds = self.overhead = 0.0
        self.steps = self.sampled = 0
        self._rng = np.random.default_rng(0)
        self._data = (None, None)
        advance, run_recorded, follow = TabletopWorld._advance, TabletopWorld._run_recorded, TabletopWorld.follow

        def watched_advance(world, action):
            self._count(world, world._batch.state, np.broadcast_to(action, (len(world.seeds), 2))[:, None])
            advance(world, action)

        def watched_run(world, plan):
            self._count(world, world._batch.state, plan.reshape(1, -1, 2))
            return run_recorded(world, plan)

        def watched_follow(world, policy, frames):
            states = world._batch.state.copy()
            actions, clip = follow(world, policy, frames)
            self._count(world, states, actions[None])
            return actions, clip

        TabletopWorld._advance = watched_advance
        TabletopWorld._run_recorded = watched_run
        TabletopWorld.follow = watched_follow

    def _count(self, world, states, plans):
        """Count the steps of plans [R, K, 2] from states [R, N]."""
        self.steps += plans.shape[0] * plans.shape[1] * world._substeps
        if self._rng.random() < SAMPLED:
            self._again(world, states, plans)

    def _again(self, world, states, plans):
        began, model = time.process_time(), compile_scene(world.scene)
        if self._data[0] is not model:
            self._data = (model, mujoco.MjData(model))
            mujoco.mj_step(model, self._data[1], 5)  # its memory is then warm, as in a long run
        data = self._data[1]
        for state, plan in zip(states, plans, strict=True):
            mujoco.mj_setState(model, data, state, mujoco.mjtState.mjSTATE_INTEGRATION)
            for action in plan:
                data.ctrl[:] = action
                start = time.process_time()
                mujoco.mj_step(model, data, world._substeps)
                self.seconds += time.process_time() - start
                self.sampled += world._substeps
        self.overhead += time.process_time() - began

    def during(self, work):
        """The CPU seconds of some work, and of its bare physics."""
        self.seconds = self.overhead = self.steps = self.sampled = 0
        start = time.process_time()
        work()
        return np.array([time.process_time() - start - self.overhead, self.seconds / self.sampled * self.steps])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=32)
    scenes, options = (
        parser.parse_args().scenes,
        {"suite": "quick-v1", "observer": False, "workers": 1, "progress": False},
    )
    wmladder.evaluate(Free(), rungs="1-6", scenes=2, **options)  # loads the compiled code
    physics = BarePhysics()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = scratch  # so that rung 7's baselines are played, and not remembered
        parts = {
            name: physics.during(lambda rungs=rungs: wmladder.evaluate(Free(), rungs=rungs, scenes=scenes, **options))
            for name, rungs in (("rungs 1 to 6", "1-6"), ("rung 7", "7"))
        }
    for name, (ours, bare) in (parts | {"all seven": sum(parts.values())}).items():
        print(f"{name}: {ours:.0f} CPU-s, of which bare physics would be {bare:.0f}: {ours / bare:.2f} times")
    rollouts = 2 * planning_workload(make_plan("quick-v1", scenes=scenes), wmladder.ModelSpec()).rollouts
    print(f"planning: {rollouts / parts['rung 7'][0]:.0f} plans per CPU-second, half of them the true dynamics'")


if __name__ == "__main__":
    main()
