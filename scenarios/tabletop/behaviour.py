"""Behaviour policies: how the pusher acts in generated scenes."""

import math

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.core.goal import Task
from wmladder.envs.tabletop.scene import Scene
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.core.simulate import Policy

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


def exploring(rng: Draw, scene: Scene, task: Task) -> Floats:
    """Actions [K, 2] as a planner might try them: held for a few frames, and at first aimed near the task's body."""
    hold = int(rng.integers(2, 6))
    knots = rng.normal(0, 0.4, (task.steps // hold + 1, 2))
    body, pusher = scene.bodies[task.body], scene.bodies[0]
    target = np.add(body.position, np.multiply(body.velocity, 2.4)) if task.body else task.goal
    offset = np.subtract(target, pusher.position)
    knots[: 1 + 4 // hold] = 0.4 * knots[: 1 + 4 // hold] + rng.uniform(0.3, 0.8) * offset / np.linalg.norm(offset)
    knots *= np.minimum(1, USUAL_EFFORT / np.linalg.norm(knots, axis=1, keepdims=True))
    return knots.repeat(hold, axis=0)[: task.steps]
