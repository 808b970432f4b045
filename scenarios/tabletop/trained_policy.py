"""The model-free baseline of rung 7: a small network for each task, run with NumPy."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from wmladder import assets
from wmladder.envs.core.arrays import Floats
from wmladder.envs.core.episode import Observation
from wmladder.envs.tabletop.episode import TabletopEpisode
from wmladder.envs.tabletop.scene import FRAME_DT

FEATURE_LIMIT = 10  # standard deviations, as in training


class Sightings(NamedTuple):
    """Each body as it was last seen."""

    places: Floats  # [O, 2], m
    velocities: Floats  # [O, 2], m/s
    ages: Floats  # [O], s since then

    @classmethod
    def of(cls, seen: Observation) -> Self:
        positions = seen["positions"]
        visible = seen["visible"].astype(bool)
        bodies = np.arange(visible.shape[1])
        frames_ago = visible[::-1].argmax(axis=0)
        last = len(visible) - 1 - frames_ago
        steps = (positions[last, bodies] - positions[last - 1, bodies]) * visible[last - 1, bodies, None]
        return cls(positions[last, bodies], steps / FRAME_DT, frames_ago * FRAME_DT)


def policy_features(seen: Observation) -> Floats:
    """The network's input, float32 [N]. Differences between places are spelt out, since they are what matters."""
    places, velocities, ages = Sightings.of(seen)
    goal = seen["goal"]
    fixtures = seen["fixtures"]
    pusher = places[0]
    body = places[-1] + velocities[-1] * ages[-1]
    yaws = fixtures[:, 4]
    bodies = (places, velocities, ages, seen["radii"], goal, body - pusher, goal - body, goal - pusher)
    loose = places[1:-1]
    obstacles = (loose - body, loose - pusher)
    layout = (fixtures[:, :2] - body, fixtures[:, 2:4], np.cos(yaws), np.sin(yaws))
    parts = (*bodies, *obstacles, *layout, seen["steps_left"])
    return np.concatenate([np.ravel(part) for part in parts], dtype=np.float32)


@dataclass(frozen=True)
class PolicyNetwork:
    mean: Floats  # of the features
    scale: Floats
    layers: list[tuple[Floats, Floats]]  # weights and biases
    curve: Floats  # [points, (training steps, share of recent training episodes that succeeded)]

    def act(self, episode: TabletopEpisode) -> Floats:
        """The next action, [2]."""
        values = (policy_features(episode.observe()) - self.mean) / self.scale
        values = np.clip(values, -FEATURE_LIMIT, FEATURE_LIMIT)
        *hidden, (last_weight, last_bias) = self.layers
        for weight, bias in hidden:
            values = np.tanh(weight @ values + bias)
        return np.asarray(np.clip(last_weight @ values + last_bias, -1, 1))


@cache
def policy_network(task: str) -> PolicyNetwork | None:
    """The shipped network for a task, if it has one."""
    file = assets.find(f"policies/{task}.npz")
    if not file.is_file():
        return None
    with file.open("rb") as stream, np.load(stream, allow_pickle=False) as arrays:
        depth = sum(name.startswith("bias") for name in arrays)
        layers = [(arrays[f"weight{index}"], arrays[f"bias{index}"]) for index in range(depth)]
        return PolicyNetwork(arrays["mean"], arrays["scale"], layers, arrays["curve"])
