"""A task as a Gymnasium environment."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from wmladder.envs.core.arrays import Array, Floats, Frames
from wmladder.envs.core.episode import GoalEpisode, Observation
from wmladder.envs.core.errors import InputError, unknown
from wmladder.envs.render.raycast import RayCaster
from wmladder.envs.tabletop.scene import ACTION_SIZE, FRAME_DT

OBSERVATIONS = ("pixels", "positions")
REACH = 8.0  # bounds every length, in metres, and every angle


class TaskEnv(gymnasium.Env[Observation, Array]):
    """Each reset draws a new scene. The reward is the metres gained towards the goal, plus 1 for ending on it."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": round(1 / FRAME_DT)}  # noqa: RUF012

    def __init__(self, draw: Callable[[int], GoalEpisode], obs_type: str, size: int, render_mode: str | None) -> None:
        if obs_type not in OBSERVATIONS:
            raise unknown("obs_type", obs_type, OBSERVATIONS)
        if render_mode not in (None, "rgb_array"):
            raise unknown("render mode", render_mode, ["rgb_array"])
        self._draw, self._pixels, self._size, self.render_mode = draw, obs_type == "pixels", (size, size), render_mode
        self._begin(0)
        self.action_space = spaces.Box(-1, 1, (ACTION_SIZE,), np.float32)
        space: Any = spaces.Dict({name: self._space(name, x) for name, x in self._observe().items()})
        self.observation_space = space

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self._begin(int(self.np_random.integers(2**62)))
        return self._observe(), {}

    def step(self, action: Array) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        episode, before = self._episode, self._episode.cost
        if not episode.steps_left:
            raise InputError("The episode has ended. Call reset.")
        episode.step(np.clip(action, -1, 1))
        over = not episode.steps_left  # the deadline is part of the task, so this is no truncation
        success = over and episode.cost < episode.task.radius
        return (
            self._observe(),
            before - episode.cost + success,
            over,
            False,
            {"is_success": success, "cost": episode.cost},
        )

    def render(self) -> Any:
        return self._frame(self._episode.past.poses[0, -1]) if self.render_mode else None

    def _begin(self, seed: int) -> None:
        self._episode = episode = self._draw(seed)
        self._camera: RayCaster | None = None
        self._goal_image = self._frame(episode.task.solved(episode.past.poses[0, -1])) if self._pixels else None

    def _frame(self, poses: Floats) -> Frames:
        self._camera = self._camera or RayCaster(self._episode.scene, self._size)
        return np.asarray(self._camera.frames(poses[None])[0])

    def _observe(self) -> Observation:
        seen = self._episode.observe()
        if self._goal_image is None:
            return seen
        images = {"pixels": self._frame(self._episode.past.poses[0, -1]), "goal_image": self._goal_image.copy()}
        return images | {name: seen[name] for name in ("goal", "steps_left")}

    def _space(self, name: str, value: Array) -> spaces.Space[Any]:
        if name == "visible":
            return spaces.MultiBinary(value.shape)
        if value.dtype == np.uint8:
            return spaces.Box(0, 255, value.shape, np.uint8)
        low, high = (0, self._episode.task.steps) if name == "steps_left" else (-REACH, REACH)
        return spaces.Box(low, high, value.shape, np.float32)
