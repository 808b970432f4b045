"""The model-free baseline: a small network for each task, run with NumPy."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from wmladder import assets
from wmladder.envs.core.arrays import Floats
from wmladder.envs.core.episode import Observation
from wmladder.envs.tabletop.scene import FRAME_DT


def sightings(seen: Observation) -> tuple[Floats, Floats, Floats]:
    """Each body's last seen position [O, 2], its velocity then [O, 2], and how many seconds ago that was [O]."""
    positions, visible = seen["positions"], seen["visible"].astype(bool)
    bodies, last = np.arange(visible.shape[1]), len(visible) - 1 - visible[::-1].argmax(axis=0)
    steps = (positions[last, bodies] - positions[last - 1, bodies]) * visible[last - 1, bodies, None]
    return positions[last, bodies], steps / FRAME_DT, (len(visible) - 1 - last) * FRAME_DT


def features(seen: Observation) -> Floats:
    """The network's input. Differences between places are spelt out, since they are what matters."""
    places, velocities, ages = sightings(seen)
    goal, fixtures, body = seen["goal"], seen["fixtures"], places[-1] + velocities[-1] * ages[-1]
    turns = fixtures[:, 4]
    parts = (places, velocities, ages, seen["radii"], goal, body - places[0], goal - body, goal - places[0])
    layout = (fixtures[:, :2] - body, fixtures[:, 2:4], np.cos(turns), np.sin(turns))
    return np.concatenate([np.ravel(part) for part in (*parts, *layout, seen["steps_left"])], dtype=np.float32)


@dataclass(frozen=True)
class Policy:
    mean: Floats  # of the features
    scale: Floats
    layers: list[tuple[Floats, Floats]]
    curve: Floats  # [points, (training steps, share of recent training episodes that succeeded)]

    @classmethod
    @cache
    def of(cls, task: str) -> Self | None:
        """None for a task that has no trained policy."""
        if not (file := assets.find(f"policies/{task}.npz")).is_file():
            return None
        with file.open("rb") as stream, np.load(stream, allow_pickle=False) as arrays:
            layers = [(arrays[f"weight{i}"], arrays[f"bias{i}"]) for i in range(sum("bias" in name for name in arrays))]
            return cls(arrays["mean"], arrays["scale"], layers, arrays["curve"])

    def act(self, seen: Observation) -> Floats:
        values = np.clip((features(seen) - self.mean) / self.scale, -10, 10)
        for weight, bias in self.layers[:-1]:
            values = np.tanh(weight @ values + bias)
        return np.asarray(np.clip(self.layers[-1][0] @ values + self.layers[-1][1], -1, 1))
