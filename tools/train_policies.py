"""Train rung 7's model-free baselines with PPO, and write them to assets/policies: `make policies`."""

import argparse
from pathlib import Path

import gymnasium
import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

from wmladder.scenarios.tabletop.generators.tasks import LAYOUTS
from wmladder.scenarios.tabletop.trained_policy import policy_features

CURVE_POINTS = 25


def make_env(task):
    env = gymnasium.make(f"wmladder/{task.capitalize()}-v1", obs_type="positions")
    shape = policy_features(env.reset()[0]).shape
    space = gymnasium.spaces.Box(-np.inf, np.inf, shape)
    return gymnasium.wrappers.TransformObservation(env, policy_features, space)


def train(task, steps):
    envs = VecNormalize(make_vec_env(lambda: make_env(task), n_envs=16, seed=0), gamma=0.99)
    agent = PPO(
        "MlpPolicy",
        envs,
        n_steps=250,
        batch_size=500,
        learning_rate=1e-3,
        stats_window_size=1000,
        policy_kwargs={"net_arch": [128, 128], "log_std_init": -0.7},
        seed=0,
        device="cpu",
    )
    curve = []
    for point in range(CURVE_POINTS):
        agent.lr_schedule = lambda _, point=point: 1e-3 * (1 - point / CURVE_POINTS)
        agent.learn(steps // CURVE_POINTS, reset_num_timesteps=False)
        curve.append((agent.num_timesteps, np.mean(agent.ep_success_buffer)))
        print(f"{task}: {curve[-1][0]:,} steps, {curve[-1][1]:.0%} success", flush=True)
    arrays = {"mean": envs.obs_rms.mean, "scale": np.sqrt(envs.obs_rms.var + envs.epsilon), "curve": curve}
    for index, layer in enumerate([*agent.policy.mlp_extractor.policy_net[::2], agent.policy.action_net]):
        arrays |= {f"weight{index}": layer.weight.detach(), f"bias{index}": layer.bias.detach()}
    return {name: np.asarray(array, np.float32) for name, array in arrays.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=list(LAYOUTS))
    parser.add_argument("--steps", type=int, default=1_000_000)
    parser.add_argument("--out", type=Path, default=Path(__file__).parent.parent / "assets/policies")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    arguments.out.mkdir(parents=True, exist_ok=True)
    for task in arguments.tasks:
        np.savez_compressed(arguments.out / f"{task}.npz", **train(task, arguments.steps))


if __name__ == "__main__":
    main()
