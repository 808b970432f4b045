"""An episode with a goal, as a Gymnasium environment."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from wmladder.envs.core.arrays import Array, Frames
from wmladder.envs.core.episode import GoalEpisode, Observation
from wmladder.envs.core.errors import InputError, unknown
from wmladder.envs.core.kinds import kind_of
from wmladder.envs.core.renderer import Renderer
from wmladder.envs.core.trajectory import Trajectory

OBSERVATIONS = ("pixels", "positions")
LARGEST = 8.0  # bounds every length, in metres, and every angle


class GoalEnv(gymnasium.Env[Observation, Array]):
    """Each reset draws a new scene. The reward is the metres gained towards the goal, plus 1 for ending on it."""

    metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012

    def __init__(self, draw: Callable[[int], GoalEpisode], obs_type: str, size: int, render_mode: str | None) -> None:
        if obs_type not in OBSERVATIONS:
            raise unknown("obs_type", obs_type, OBSERVATIONS)
        if render_mode not in (None, "rgb_array"):
            raise unknown("render mode", render_mode, ["rgb_array"])
        self.render_mode = render_mode
        self._draw = draw
        self._pixels = obs_type == "pixels"
        self._size = (size, size)
        self._begin(0)
        scene = self._episode.scene
        self.metadata = {**self.metadata, "render_fps": round(1 / scene.dt)}
        self.action_space = spaces.Box(-1, 1, (scene.action_space.size,), np.float32)
        space: Any = spaces.Dict({name: self._space(name, value) for name, value in self._observe().items()})
        self.observation_space = space

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self._begin(int(self.np_random.integers(2**62)))
        return self._observe(), {}

    def step(self, action: Array) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        episode = self._episode
        if not episode.steps_left:
            raise InputError("The episode has ended. Call reset.")
        before = episode.cost
        episode.step(np.clip(action, -1, 1))
        ended = not episode.steps_left  # the deadline is part of the task, so this is no truncation
        success = ended and episode.cost < episode.goal.radius
        reward = before - episode.cost
        if success:
            reward += 1
        return self._observe(), reward, ended, False, {"is_success": success, "cost": episode.cost}

    def render(self) -> Any:
        return self._frame(self._episode.past[-1:]) if self.render_mode else None

    def _begin(self, seed: int) -> None:
        episode = self._draw(seed)
        self._episode = episode
        self._renderer: Renderer | None = None
        self._goal_image: Frames | None = None
        if self._pixels:
            self._goal_image = self._frame(episode.goal.reached(episode.scene, episode.past[-1:]))

    def _frame(self, clip: Trajectory) -> Frames:
        """Draw a clip of one frame, as [H, W, 3]."""
        if self._renderer is None:
            scene = self._episode.scene
            self._renderer = kind_of(scene).open_renderer(scene, self._size)
        return np.asarray(self._renderer.frames(clip)[0])

    def _observe(self) -> Observation:
        numbers = self._episode.observe()
        if self._goal_image is None:
            return numbers
        return {
            "pixels": self._frame(self._episode.past[-1:]),
            "goal_image": self._goal_image.copy(),
            "goal": numbers["goal"],
            "steps_left": numbers["steps_left"],
        }

    def _space(self, name: str, value: Array) -> spaces.Space[Any]:
        if name == "visible":
            return spaces.MultiBinary(value.shape)
        if name == "steps_left":
            return spaces.Box(0, self._episode.steps, value.shape, np.float32)
        if value.dtype == np.uint8:
            return spaces.Box(0, 255, value.shape, np.uint8)
        return spaces.Box(-LARGEST, LARGEST, value.shape, np.float32)
