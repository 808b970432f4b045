"""Train rung 7's model-free baselines with PPO, and write them to assets/policies: `make policies`."""

import argparse
from pathlib import Path

import gymnasium
import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from wmladder.envs.tabletop.world import TabletopWorld
from wmladder.scenarios.core.released_tasks import TASKS_V2
from wmladder.scenarios.tabletop.environments import draw_episode, make_env
from wmladder.scenarios.tabletop.trained_policy import policy_features

MAX_STEPS = 1_200_000  # four times the frames of the learned baseline's training set
STEPS_AN_UPDATE = 4000
SCENES = 20  # that are played at once
RUNS = 4  # of each scene, which differ by the policy's exploration
CURVE_POINTS = 25
LEARNING_RATE = 1e-3  # at first; it falls evenly to zero
LEVEL_POINTS = 3  # of the curve, over which it must be level for training to stop early
LEVEL_SUCCESS = 0.99  # only a curve this high counts as level, since a low one may yet rise


class BatchedEpisodes(DummyVecEnv):
    """A task's Gymnasium environments, stepped in batches that share a scene, which takes half the time.

    Observations and rewards are the environment's. No body may be hidden, since none is checked for sight.
    """

    def __init__(self, task):
        super().__init__([lambda: feature_env(task)] * (SCENES * RUNS))
        self.task = task
        self.rng = np.random.default_rng(0)

    def reset(self):
        self.episodes = [draw_episode(self.task, "train", int(seed)) for seed in self.rng.integers(2**62, size=SCENES)]
        self.first_seen = [episode.observe() for episode in self.episodes]
        self.worlds = [TabletopWorld(episode.scene, range(RUNS)) for episode in self.episodes]
        for world, episode in zip(self.worlds, self.episodes, strict=True):
            world.restore(episode.world.snapshot(), keep_seeds=True)
        self.goal = self.episodes[0].goal
        self.marks = np.repeat([episode.goal.position for episode in self.episodes], RUNS, axis=0)
        self.steps_left = self.goal.steps
        self.places = self.read_places()
        return np.repeat([policy_features(seen) for seen in self.first_seen], RUNS, axis=0)

    def step_wait(self):
        costs_before = self.costs()
        places_before = self.places
        for world, actions in zip(self.worlds, np.split(self.actions, SCENES), strict=True):
            world.step(np.clip(actions, -1, 1))
        self.places = self.read_places()
        self.steps_left -= 1
        rewards = costs_before - self.costs()
        ended = np.full(self.num_envs, not self.steps_left)
        if self.steps_left:
            return self.features(places_before), rewards, ended, [{} for _ in ended]
        solved = self.costs() < self.goal.radius
        return self.reset(), rewards + solved, ended, [{"is_success": success} for success in solved]

    def read_places(self):
        return np.concatenate([world.poses[..., :2] for world in self.worlds])

    def costs(self):
        return np.linalg.norm(self.places[:, self.goal.body] - self.marks, axis=1)

    def features(self, places_before):
        positions = np.stack([places_before, self.places], axis=1).astype(np.float32)
        shared = {"visible": np.ones(positions.shape[1:3]), "steps_left": np.array([self.steps_left])}
        seen = [self.first_seen[run // RUNS] | shared | {"positions": own} for run, own in enumerate(positions)]
        return np.array([policy_features(one) for one in seen])


def feature_env(task):
    env = make_env(task, obs_type="positions")
    shape = policy_features(env.reset()[0]).shape
    space = gymnasium.spaces.Box(-np.inf, np.inf, shape)
    return gymnasium.wrappers.TransformObservation(env, policy_features, space)


def open_envs(task):
    if task in TASKS_V2:
        return BatchedEpisodes(task)
    return make_vec_env(lambda: feature_env(task), n_envs=16, seed=0)


def is_level(curve):
    latest = [success for _, success in curve[-LEVEL_POINTS:]]
    return len(latest) == LEVEL_POINTS and min(latest) >= LEVEL_SUCCESS


def train(task, steps):
    envs = VecNormalize(open_envs(task), gamma=0.99)
    agent = PPO(
        "MlpPolicy",
        envs,
        n_steps=STEPS_AN_UPDATE // envs.num_envs,
        batch_size=500,
        learning_rate=LEARNING_RATE,
        stats_window_size=1000,
        policy_kwargs={"net_arch": [128, 128], "log_std_init": -0.7},
        seed=0,
        device="cpu",
    )
    curve = []
    for point in range(CURVE_POINTS):
        agent.lr_schedule = lambda _, point=point: LEARNING_RATE * (1 - point / CURVE_POINTS)
        agent.learn(steps // CURVE_POINTS, reset_num_timesteps=False)
        curve.append((agent.num_timesteps, np.mean(agent.ep_success_buffer)))
        print(f"{task}: {curve[-1][0]:,} steps, {curve[-1][1]:.0%} success", flush=True)
        if is_level(curve):
            break
    arrays = {"mean": envs.obs_rms.mean, "scale": np.sqrt(envs.obs_rms.var + envs.epsilon), "curve": curve}
    for index, layer in enumerate([*agent.policy.mlp_extractor.policy_net[::2], agent.policy.action_net]):
        arrays |= {f"weight{index}": layer.weight.detach(), f"bias{index}": layer.bias.detach()}
    return {name: np.asarray(array, np.float32) for name, array in arrays.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=list(TASKS_V2))
    parser.add_argument("--steps", type=int, default=MAX_STEPS)
    parser.add_argument("--out", type=Path, default=Path(__file__).parent.parent / "assets/policies")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    arguments.out.mkdir(parents=True, exist_ok=True)
    for task in arguments.tasks:
        np.savez_compressed(arguments.out / f"{task}.npz", **train(task, arguments.steps))


if __name__ == "__main__":
    main()
