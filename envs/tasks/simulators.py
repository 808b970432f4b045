"""The three sources of outside tasks, behind one interface. Each resets, steps and rewards with its own code."""

import hashlib
import logging
import warnings
from abc import ABC, abstractmethod
from functools import lru_cache
from pathlib import Path
from typing import Any, cast

import gymnasium
import mujoco
import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.core.errors import InputError, SimulationError, need_extra, unknown
from wmladder.envs.core.mujoco_log import keep_no_log_file
from wmladder.envs.tasks.scene import TaskSpec

INTEGRATION = mujoco.mjtState.mjSTATE_INTEGRATION
MJCF_FRAME = 0.05  # s, unless an action repeat is given
MJCF_SPEED = 1.0  # standard deviation of a hinge's first speed, in rad/s; a slide's is a tenth of the model's extent


class Simulator(ABC):
    """One live task. `model` and `data` are MuJoCo's own."""

    model: Any
    data: Any
    substeps: int  # physics steps in one of the task's
    low: Floats
    high: Floats

    @abstractmethod
    def reset(self, seed: int) -> None: ...

    @abstractmethod
    def _step(self, action: Floats) -> float: ...

    @abstractmethod
    def own_camera(self) -> Any: ...

    def step(self, action: Floats, repeat: int) -> float:
        """Hold an action, and return the sum of the rewards."""
        reward = sum(self._step(action) for _ in range(repeat))
        if (counts := self.data.warning.number).any():
            kinds = ", ".join(mujoco.mjtWarning(int(kind)).name for kind in np.flatnonzero(counts))
            counts[:] = 0
            raise SimulationError(f"MuJoCo warned ({kinds}), so the scene is unstable. Try a shorter time step.")
        return reward

    def save(self) -> Floats:
        """Gymnasium's Ant and Humanoid take their speed from where the bodies were before the last physics step."""
        state = np.empty(mujoco.mj_stateSize(self.model, INTEGRATION))
        mujoco.mj_getState(self.model, self.data, state, INTEGRATION)
        return np.concatenate([state, self.data.xpos.ravel(), self.data.xipos.ravel()])

    def load(self, saved: Floats) -> None:
        state, places = saved[: -6 * self.model.nbody], saved[-6 * self.model.nbody :]
        mujoco.mj_setState(self.model, self.data, state, INTEGRATION)
        mujoco.mj_forward(self.model, self.data)  # dm_control steps on from what this computes
        mujoco.mj_setState(self.model, self.data, state, INTEGRATION)
        self.data.xpos[:], self.data.xipos[:] = places.reshape(2, -1, 3)

    def camera(self, name: str) -> Any:
        if not name:
            return self.own_camera()
        names = [self.model.camera(number).name or str(number) for number in range(self.model.ncam)]
        if name not in (*names, *map(str, range(len(names)))):
            raise unknown("camera", name, names)
        camera = mujoco.MjvCamera()
        camera.type = mujoco.mjtCamera.mjCAMERA_FIXED
        camera.fixedcamid = names.index(name) if name in names else int(name)
        return camera


class ControlSuite(Simulator):
    def __init__(self, name: str) -> None:
        need_extra("dm_control", "dmc")
        with warnings.catch_warnings(action="ignore"):  # it looks for a display, which is not needed here
            from dm_control import suite
            from dm_control.rl.control import PhysicsError
        tasks = {f"{domain}-{task}": (domain, task) for domain, task in suite.ALL_TASKS}
        if name not in tasks:
            raise unknown("dm_control task", name, tasks)
        logger = logging.getLogger("absl")
        level = logger.level
        logger.setLevel(logging.ERROR)  # it warns of deprecated attributes in its own files
        try:
            self._env, self._unstable = suite.load(*tasks[name], task_kwargs={"random": 0}), PhysicsError
        finally:
            logger.setLevel(level)
        physics, spec = self._env.physics, self._env.action_spec()
        self.model, self.data = physics.model.ptr, physics.data.ptr
        self.substeps = round(self._env.control_timestep() / physics.timestep())
        self.low, self.high = _bounds(spec.minimum, spec.maximum)

    def reset(self, seed: int) -> None:
        self._env.task.random.seed(seed)
        self._env.reset()

    def _step(self, action: Floats) -> float:
        task, physics = self._env.task, self._env.physics
        task.before_step(action, physics)
        try:
            physics.step(self.substeps)
        except self._unstable:
            return 0.0  # the warning that it found is raised by `step`
        task.after_step(physics)
        return float(task.get_reward(physics))

    def own_camera(self) -> Any:
        return self.camera("0")


class Gym(Simulator):
    def __init__(self, name: str) -> None:
        if name not in gymnasium.registry:
            newest = [key for key, spec in gymnasium.registry.items() if "mujoco" in str(spec.entry_point)]
            raise unknown("Gymnasium environment", name, (key for key in newest if key[-1] > "3"))
        try:
            env = gymnasium.make(name).unwrapped
        except (gymnasium.error.Error, ImportError) as error:
            raise InputError(f"Gymnasium cannot make {name}: {error}") from None
        if not hasattr(env, "mujoco_renderer"):
            raise InputError(f"{name} is not a MuJoCo environment. Choose one such as Hopper-v5.")
        self._env = cast(Any, env)
        self.model, self.data, self.substeps = self._env.model, self._env.data, self._env.frame_skip
        self.low, self.high = _bounds(self._env.action_space.low, self._env.action_space.high)
        self.reset(0)
        self._middle = np.median(self.data.geom_xpos, axis=0)  # Gymnasium aims at where things are when it first draws

    def reset(self, seed: int) -> None:
        self._env.reset(seed=seed)

    def _step(self, action: Floats) -> float:
        return float(self._env.step(action)[1])

    def own_camera(self) -> Any:
        renderer, camera = self._env.mujoco_renderer, mujoco.MjvCamera()
        if renderer.camera_id >= 0:
            return self.camera(str(renderer.camera_id))
        camera.lookat, camera.distance = self._middle, self.model.stat.extent
        for key, value in (renderer.default_cam_config or {}).items():
            setattr(camera, key, value)
        return camera


class Mjcf(Simulator):
    """It has no reward. Without actuators it takes one action, which does nothing."""

    substeps = 1

    def __init__(self, path: str) -> None:
        if not Path(path).is_file():
            raise InputError(f"There is no file {path}. Check the path.")
        try:
            self.model = model = mujoco.MjSpec.from_file(path).compile()
        except ValueError as error:
            raise InputError(f"{path} is not valid MJCF: {' '.join(str(error).split())}") from None
        self.data = mujoco.MjData(model)
        ranges = np.where(model.actuator_ctrllimited[:, None], model.actuator_ctrlrange, (-1, 1))
        self.low, self.high = _bounds(*(ranges if model.nu else np.array([[-1.0, 1.0]])).T)
        parts = (model.mesh_vert, model.geom_size, model.geom_rgba, model.body_pos, model.body_mass)  # maybe included
        content = b"".join([*Path(path).read_bytes().split(), *(np.round(x * 1e4).astype("<i8").data for x in parts)])
        self.digest = hashlib.sha256(content).hexdigest()[:16]

    def reset(self, seed: int) -> None:
        """Anywhere within the joints' ranges. An unlimited slide, or a free body, stays near where it is."""
        model, data, rng = self.model, self.data, np.random.default_rng(seed)
        mujoco.mj_resetData(model, data)
        shift, reach = np.zeros(model.nv), model.stat.extent / 4
        for joint, (kind, dof) in enumerate(zip(model.jnt_type, model.jnt_dofadr, strict=True)):
            hinge = kind == mujoco.mjtJoint.mjJNT_HINGE
            if kind == mujoco.mjtJoint.mjJNT_FREE:
                shift[dof : dof + 6] = rng.uniform(-1, 1, 6) * (reach, reach, 0, 0, 0, np.pi)
                data.qvel[dof : dof + 2] = rng.normal(0, reach, 2)
            elif kind == mujoco.mjtJoint.mjJNT_BALL:
                shift[dof : dof + 3] = rng.uniform(-1, 1, 3) * (model.jnt_range[joint, 1] or np.pi) / 2
            else:
                span = model.jnt_range[joint] - model.qpos0[model.jnt_qposadr[joint]]
                free = np.array([-1, 1]) * (np.pi if hinge else reach)
                shift[dof] = rng.uniform(*(span if model.jnt_limited[joint] else free))
                data.qvel[dof] = rng.normal(0, MJCF_SPEED * (1 if hinge else 0.4 * reach))
        mujoco.mj_integratePos(model, data.qpos, shift, 1)
        mujoco.mj_forward(model, data)

    def step(self, action: Floats, repeat: int) -> float:
        self.data.ctrl[:] = action[: self.model.nu]
        mujoco.mj_step(self.model, self.data, repeat - 1)
        return super().step(action, 1)

    def _step(self, action: Floats) -> float:
        mujoco.mj_step(self.model, self.data)
        return 0.0

    def own_camera(self) -> Any:
        if self.model.ncam:
            return self.camera("0")
        mujoco.mjv_defaultFreeCamera(self.model, camera := mujoco.MjvCamera())
        return camera


SOURCES: dict[str, type[ControlSuite | Gym | Mjcf]] = {"dmc": ControlSuite, "gym": Gym, "mjcf": Mjcf}


def _bounds(low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """An action that the task leaves unbounded is kept within [-1, 1]."""
    return np.where(low > -1e6, low, -1).astype(np.float32), np.where(high < 1e6, high, 1).astype(np.float32)


def open_simulator(spec: TaskSpec) -> Simulator:
    keep_no_log_file()
    simulator = SOURCES[spec.source](spec.name)
    if isinstance(simulator, Mjcf) and spec.digest not in ("", simulator.digest):
        raise InputError(f"{spec.name} has changed since these scenes were made. Restore it, or make them again.")
    return simulator


def make_task_spec(source: str, name: str, action_repeat: int | None, camera: str, draft: bool) -> TaskSpec:
    """By default dm_control repeats each action twice, as most of its agents do, and Gymnasium does not."""
    if source != "mjcf":
        return TaskSpec(source, name, action_repeat or (2 if source == "dmc" else 1), camera, draft)
    path = Path(name).expanduser().resolve()
    digest, timestep = _about_file(str(path), path.stat().st_mtime_ns if path.exists() else 0)
    return TaskSpec(source, str(path), action_repeat or max(round(MJCF_FRAME / timestep), 1), camera, draft, digest)


@lru_cache(maxsize=8)
def _about_file(path: str, _edited: int) -> tuple[str, float]:
    keep_no_log_file()
    simulator = Mjcf(path)
    return simulator.digest, float(simulator.model.opt.timestep)
