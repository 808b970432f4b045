"""Behaviour policies: how the pusher acts in generated scenes."""

import math

import numpy as np

from wmladder.envs.arrays import Floats
from wmladder.scenarios.seeds import Draw
from wmladder.scenarios.simulate import Policy

USUAL_EFFORT = 0.75  # the length of an action that these policies never exceed


def chaser(rng: Draw) -> Policy:
    """Drive at one body after another, unsteadily, with pauses and detours in between."""
    left, target, effort, goal, wobble = 0, 0, 0.0, np.zeros(2), np.zeros(2)

    def act(poses: Floats) -> Floats:
        nonlocal left, target, effort, goal, wobble
        if left == 0:
            mood = rng.random()
            target = int(rng.integers(1, len(poses))) if mood < 0.75 else 0
            effort = 0.0 if mood > 0.94 else rng.uniform(0.4, USUAL_EFFORT)
            left, goal = int(rng.integers(7, 16) if target else rng.integers(3, 8)), rng.uniform(-0.4, 0.4, 2)
        left -= 1
        offset = (poses[target, :2] if target else goal) - poses[0, :2]
        wobble = 0.7 * wobble + rng.normal(0, 0.2, 2)
        action = effort * (offset / max(math.hypot(*offset), 0.03) + wobble)
        return np.asarray(action * min(1.0, USUAL_EFFORT / max(math.hypot(*action), 1e-9)))

    return act
