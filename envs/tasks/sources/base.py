"""What every source of outside tasks offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import mujoco
import numpy as np

from wmladder.envs.core.acting import RANDOM
from wmladder.envs.core.actions import ActionSpace
from wmladder.envs.core.arrays import Floats
from wmladder.envs.core.errors import InputError, SimulationError, unknown
from wmladder.envs.core.mujoco_log import quiet_log
from wmladder.envs.core.mujoco_timers import untimed
from wmladder.envs.tasks.actuators import Servo, target_controls
from wmladder.envs.tasks.digest import task_digest
from wmladder.envs.tasks.parts import Part, find_parts
from wmladder.envs.tasks.scene import FREE_CAMERA, TaskInfo

INTEGRATION = mujoco.mjtState.mjSTATE_INTEGRATION
UNBOUNDED = 1e6  # an action's bound of this size or more is no bound
TRIAL_SHARES = (0.8, 0.3)  # of the way from the lowest action to the highest, in the steps that a digest covers
OUT_OF_MEMORY = {"mjWARN_CONTACTFULL", "mjWARN_CNSTRFULL"}

Controller = Callable[[], Floats]  # gives the next action [A] for a live task


class Simulator(ABC):
    """One live task. `model` and `data` are MuJoCo's own."""

    model: Any
    data: Any
    env: Any  # the task's own object, which a user's policy may ask for
    substeps: int  # physics steps in one of the task's
    low: Floats  # [A], the bounds of an action as the task states them
    high: Floats
    servos: list[Servo]  # those whose targets are among the actions, or follow from them
    files: list[str]  # that the model is read from, as far as a user may edit them
    keyframe: int | None = None  # about which it starts
    effort = 1.0  # share of the actions' range that it can be surveyed with
    default_actions = RANDOM  # what moves it, unless a user says otherwise
    handles_objects = False  # its parts are a hand and the things that it moves, which random actions seldom touch

    @abstractmethod
    def reset(self, seed: int) -> None:
        """Start an episode."""

    @abstractmethod
    def _step(self, action: Floats) -> float:
        """Take one of the task's steps, and return its reward."""

    @abstractmethod
    def own_camera(self) -> Any:
        """The task's default camera, as an `MjvCamera`."""

    @abstractmethod
    def default_repeat(self) -> int:
        """The task's steps in a frame, unless a user gives another number."""

    @abstractmethod
    def observe(self) -> Any:
        """What the task's own `reset` or `step` would have returned last."""

    def controller(self) -> Controller:
        """The player that `default_actions` names, for the episode that has just been reset."""
        raise NotImplementedError

    def parts(self) -> list[Part]:
        """What is tracked."""
        return find_parts(self.model)

    def switches(self) -> Floats:
        """The state that the task's own code keeps beside MuJoCo's, such as which buttons are on."""
        return np.empty(0)

    def set_switches(self, switches: Floats) -> None:  # noqa: B027 (most tasks have none)
        """Restore what `switches` returned, and with it the colours and the locks that follow."""

    def action_space(self) -> ActionSpace:
        space = TaskInfo.actions_between(self.low.tolist(), self.high.tolist())
        held = [index for servo in self.servos for index in target_controls(self.model, servo)]
        return replace(space, held=tuple(held))

    def digest(self) -> str:
        """Sixteen hex digits for the model, and for what the task's own code makes of a reset and a few steps."""
        trial = self._trial()
        if not np.array_equal(trial, self._trial(), equal_nan=True):
            raise InputError(
                "Two resets of this task with one seed went differently, so its scenes cannot be replayed. "
                "Draw all of its randomness from `self.np_random`."
            )
        return task_digest(self.model, np.nan_to_num(trial))

    def _trial(self) -> Floats:
        with quiet_log():
            self.reset(0)
            rewards = [self._step(self.low + share * (self.high - self.low)) for share in TRIAL_SHARES]
        return np.concatenate([[self.substeps], self.low, self.high, rewards, self.data.qpos])

    def calm_down(self) -> bool:
        """Handle the model more gently from now on, since it proved unstable. Return False if that cannot be done."""
        return False

    def step(self, action: Floats, repeat: int) -> float:
        """Hold an action, and return the sum of the rewards."""
        counts = self.data.warning.number
        counts[:] = 0  # those of an earlier state say nothing of this one
        with self.simulating(), untimed():
            reward = self._steps(action, repeat)
        if counts.any():
            kinds = [mujoco.mjtWarning(int(kind)).name for kind in np.flatnonzero(counts)]
            counts[:] = 0
            raise _warned(kinds)
        return reward

    def _steps(self, action: Floats, repeat: int) -> float:
        return sum(self._step(action) for _ in range(repeat))

    def save(self) -> Floats:
        """The simulator's state as one vector: MuJoCo's integration state, and then the bodies' positions.

        Gymnasium's Ant and Humanoid take their speed from where the bodies were before the last physics step.
        """
        state = np.empty(mujoco.mj_stateSize(self.model, INTEGRATION))
        mujoco.mj_getState(self.model, self.data, state, INTEGRATION)
        return np.concatenate([state, self.data.xpos.ravel(), self.data.xipos.ravel()])

    def load(self, saved: Floats) -> None:
        """Restore a state that `save` returned."""
        position_count = self.data.xpos.size + self.data.xipos.size
        state = saved[:-position_count]
        xpos, xipos = saved[-position_count:].reshape(2, -1, 3)
        mujoco.mj_setState(self.model, self.data, state, INTEGRATION)
        self.forward()  # dm_control steps on from what this computes
        mujoco.mj_setState(self.model, self.data, state, INTEGRATION)
        self.data.xpos[:] = xpos
        self.data.xipos[:] = xipos

    def forward(self) -> None:
        """Compute all that follows from the state. Whatever is wrong with it shows in the next step."""
        with self.simulating():
            mujoco.mj_forward(self.model, self.data)

    @contextmanager
    def simulating(self) -> Iterator[None]:
        """Run MuJoCo without its log. An error of its own, such as a full stack, becomes a SimulationError."""
        try:
            with quiet_log():
                yield
        except mujoco.FatalError as error:
            mujoco.mj_resetData(self.model, self.data)
            raise SimulationError(f"MuJoCo stopped: {' '.join(str(error).split())}") from None

    def camera(self, name: str) -> Any:
        """The model's camera of this name or number, as an `MjvCamera`. An empty name means the default one."""
        if not name:
            return self.own_camera()
        names = self.camera_names()
        if name in names:
            return fixed_camera(names.index(name))
        if name in map(str, range(self.model.ncam)):
            return fixed_camera(int(name))
        if name != FREE_CAMERA:
            raise unknown("camera", name, [*names, FREE_CAMERA])
        camera = mujoco.MjvCamera()
        mujoco.mjv_defaultFreeCamera(self.model, camera)
        return camera

    def camera_names(self) -> list[str]:
        """Each camera's name, or its number if it has none."""
        return [self.model.camera(number).name or str(number) for number in range(self.model.ncam)]


def _warned(kinds: list[str]) -> SimulationError:
    if OUT_OF_MEMORY.issuperset(kinds):
        cause = 'so it had no room for all contacts. Give it more, as in <size memory="100M"/>.'
    else:
        cause = "so the scene is unstable. Try a shorter time step."
    return SimulationError(f"MuJoCo warned ({', '.join(kinds)}), {cause}")


def fixed_camera(number: int) -> Any:
    camera = mujoco.MjvCamera()
    camera.type = mujoco.mjtCamera.mjCAMERA_FIXED
    camera.fixedcamid = number
    return camera


def finite_bounds(low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """A task's action bounds as float32 [A]. An action that it leaves unbounded is kept within [-1, 1] if it can be."""
    low = np.where(low > -UNBOUNDED, low, np.where(high > -1, -1, high - 1))
    high = np.where(high < UNBOUNDED, high, np.where(low < 1, 1, low + 1))
    return low.astype(np.float32), high.astype(np.float32)


def control_bounds(model: Any) -> tuple[Floats, Floats]:
    """The action bounds [A] of a model's actuators, or of one idle action if it has none."""
    if model.nu == 0:
        return finite_bounds(np.array([-1.0]), np.array([1.0]))
    ranges = np.where(model.actuator_ctrllimited[:, None], model.actuator_ctrlrange, (-1, 1))
    return finite_bounds(ranges[:, 0], ranges[:, 1])
