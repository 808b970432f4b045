"""Models as a user would write them. Each is cheap, and its output depends on all that it is given."""

import numpy as np

DAMPING = 0.9  # share of its velocity that a body keeps over a step
PUSH = 0.004  # m a step that the first body gains from a unit action
NOISE = 0.002  # m a step


def glide(past, actions, seeds):
    """Continue positions [B, C, O, 3] under actions [B, K, A], with noise from each row's seed."""
    position = np.nan_to_num(past[:, -1]).astype(float)
    velocity = np.nan_to_num(past[:, -1] - past[:, -2]).astype(float)
    noise = np.stack([np.random.default_rng(seed).normal(0, NOISE, position.shape[1:]) for seed in seeds])
    future = []
    for action in actions.swapaxes(0, 1):
        velocity = DAMPING * velocity
        velocity[:, 0, 0] += PUSH * action[:, 0]
        velocity[:, 0, 1] += PUSH * action[:, -1]
        position = position + velocity + noise
        future.append(position)
    return np.stack(future, axis=1)


class Glide:
    spec = {"inputs": ["positions"]}

    def predict(self, query):
        return {"positions": glide(query.positions, query.actions, query.seeds)}


class StridedGlide(Glide):
    spec = {"inputs": ["positions"], "stride": 2, "context": 3}


class ChainedGlide(Glide):
    spec = {"inputs": ["positions"], "context": 2, "block": 6}


class PassiveGlide(Glide):
    spec = {"inputs": ["positions"], "stochastic": False, "uses_actions": False}


class DiscreteGlide:
    spec = {"inputs": ["positions"], "action_set": [(0, 0), (0.5, 0), (-0.5, 0), (0, 0.5), (0, -0.5)]}

    def predict(self, query):
        actions = np.array(self.spec["action_set"])[query.actions[..., 0]]
        return {"positions": glide(query.positions, actions, query.seeds)}


class GlideWithCost(Glide):
    def cost(self, query):
        ends = self.predict(query)["positions"][np.arange(len(query.seeds)), -1, query.goal["body"]]
        return np.linalg.norm(ends - query.goal["position"], axis=-1)


class GlideWithLikelihood(Glide):
    def log_prob(self, query, positions):
        misses = np.nan_to_num(positions - self.predict(query)["positions"])
        return -np.square(misses).sum(axis=(1, 2, 3))


class Joints:
    """Keeps each joint's velocity. It suits a task whose qpos and qvel have one length."""

    spec = {"inputs": ["proprio"], "context": 2, "stochastic": False}

    def predict(self, query):
        qpos, qvel = np.split(np.nan_to_num(query.proprio[:, -1:]), 2, axis=-1)
        seconds = query.dt * np.arange(1, query.horizon + 1)
        return {"qpos": qpos + qvel * seconds[:, None]}


class Thumbnails:
    """Has no decoder. Its latents are frames at a quarter of their size."""

    spec = {"context": 2, "stochastic": False}

    def encode(self, frames, actions):
        return frames[:, :, ::4, ::4] / 255

    def predict(self, query):
        latents = self.encode(query.frames, query.past_actions)
        return {"latents": latents[:, -1:].repeat(query.horizon, axis=1)}


class Listener:
    """Asks for every input, and keeps its queries."""

    def __init__(self, **spec):
        self.spec = {"inputs": ["camera", "goal", "needed", "objects", "positions", "prompt", "proprio"], **spec}
        self.queries = []

    def predict(self, query):
        self.queries.append(query)
        return {"positions": glide(query.positions, query.actions, query.seeds)}
