"""Behaviour policies: how the pusher acts in generated scenes."""

import math
from collections.abc import Callable

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.core.goal import Goal
from wmladder.envs.core.trajectory import Trajectory
from wmladder.envs.tabletop.scene import FRAME_DT, PUSHER_DRAG, PUSHER_FORCE, PUSHER_MASS, TabletopScene
from wmladder.envs.tabletop.world import TabletopWorld
from wmladder.scenarios.core.case import Branch, require
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.tabletop.generating import CONTEXT

USUAL_EFFORT = 0.75  # the length of an action that these policies never exceed
CHASING = 0.75  # share of a chaser's spells in which it drives at a body
MOVING = 0.94  # share in which it drives at a body or at a place; in the rest it pauses
MIN_STEP = 0.01  # m that an object moves in the first predicted frame of a chase
EXPLORER_LEAD = 2.4  # s by which an explorer aims ahead of a moving body


class Chaser:
    """Drives at one body after another, unsteadily, with pauses and detours in between."""

    def __init__(self, rng: Draw) -> None:
        self._rng = rng
        self._frames_left = 0  # of the present spell
        self._target = 0  # the body that it chases, or 0 to head for `_place`
        self._place = np.zeros(2)
        self._effort = 0.0
        self._wobble = (0.0, 0.0)

    def __call__(self, places: Floats) -> Floats:
        """The next action [2], from the bodies' places [O, 2]."""
        if self._frames_left == 0:
            self._begin_spell(len(places))
        self._frames_left -= 1
        aim = places[self._target] if self._target else self._place
        offset_x, offset_y = (aim - places[0]).tolist()  # NumPy takes longer over two numbers than Python does
        kick_x, kick_y = self._rng.normal(0, 0.2, 2).tolist()
        self._wobble = (0.7 * self._wobble[0] + kick_x, 0.7 * self._wobble[1] + kick_y)
        distance = max(math.hypot(offset_x, offset_y), 0.03)
        x = self._effort * (offset_x / distance + self._wobble[0])
        y = self._effort * (offset_y / distance + self._wobble[1])
        limit = min(1.0, USUAL_EFFORT / max(math.hypot(x, y), 1e-9))
        return np.array([x * limit, y * limit])

    def _begin_spell(self, bodies: int) -> None:
        rng = self._rng
        mood = rng.random()
        self._target = int(rng.integers(1, bodies)) if mood < CHASING else 0
        self._effort = 0.0 if mood > MOVING else rng.uniform(0.4, USUAL_EFFORT)
        self._frames_left = int(rng.integers(7, 16) if self._target else rng.integers(3, 8))
        self._place = rng.uniform(-0.4, 0.4, 2)


class BlindChaser:
    """A chaser that shuts its eyes as the context ends, so that its later actions tell nothing of the future.

    From then on it drives at the places where it last saw the bodies, and reckons its own place from its actions.
    """

    def __init__(self, rng: Draw) -> None:
        self._chaser = Chaser(rng)
        self._frame = 0
        self._places: Floats = np.zeros((0, 2))  # as it believes them to be
        self._velocity = np.zeros(2)

    def __call__(self, places: Floats) -> Floats:
        """The next action [2]. It looks at the bodies' places [O, 2] only within the context."""
        if self._frame < CONTEXT:
            self._places = places.copy()
        self._frame += 1
        action = self._chaser(self._places)
        cruise = action * PUSHER_FORCE / PUSHER_DRAG
        excess = self._velocity - cruise
        fade = math.exp(-FRAME_DT * PUSHER_DRAG / PUSHER_MASS)
        self._places[0] += cruise * FRAME_DT + excess * (1 - fade) * PUSHER_MASS / PUSHER_DRAG
        self._velocity = cruise + excess * fade
        return action


class Chase:
    """A run under a policy that watches the bodies' places [O, 2].

    It is simulated only as far as it is asked for, so that a draw can be rejected early. The draw is rejected at once
    unless an object moves in the first predicted frame.
    """

    def __init__(self, scene: TabletopScene, policy: Callable[[Floats], Floats]) -> None:
        self._policy = policy
        self._world = TabletopWorld(scene)
        self._actions: list[Floats] = []
        self._parts = [self._world.now()[0]]
        history = self._extend(CONTEXT - 1)
        self._snapshot = self._world.snapshot()
        object_steps = self._extend(1).positions[0, 1:, :2] - history.positions[-1, 1:, :2]
        require(np.linalg.norm(object_steps, axis=-1).max() > MIN_STEP, "no object moves in the first step")

    def until(self, horizon: int) -> Branch:
        """Go on to a later horizon, in predicted frames, and return the branch so far."""
        self._extend(CONTEXT - 1 + horizon - self._world.frame)
        actions = np.concatenate(self._actions)
        clip = Trajectory.concatenate(self._parts)
        return Branch(self._world.scene, actions, clip[:CONTEXT], clip[None, CONTEXT:], self._snapshot)

    def _extend(self, frames: int) -> Trajectory:
        actions, part = self._world.follow(self._policy, frames)
        self._actions.append(actions)
        self._parts.append(part)
        return part


def exploring(rng: Draw, scene: TabletopScene, goal: Goal) -> Floats:
    """Actions [K, 2] as a planner might try them: held for a few frames, and at first aimed near the goal's body."""
    held = int(rng.integers(2, 6))
    knots = rng.normal(0, 0.4, (goal.steps // held + 1, 2))
    body = scene.bodies[goal.body]
    aim = goal.position if body.driven else np.add(body.position, np.multiply(body.velocity, EXPLORER_LEAD))
    offset = np.subtract(aim, scene.bodies[0].position)
    aimed = slice(1 + 4 // held)
    knots[aimed] = 0.4 * knots[aimed] + rng.uniform(0.3, 0.8) * offset / np.linalg.norm(offset)
    knots *= np.minimum(1, USUAL_EFFORT / np.linalg.norm(knots, axis=1, keepdims=True))
    return knots.repeat(held, axis=0)[: goal.steps]
