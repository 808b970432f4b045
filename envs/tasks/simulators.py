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
from wmladder.envs.core.paths import user_path
from wmladder.envs.tasks.scene import TaskSpec

INTEGRATION = mujoco.mjtState.mjSTATE_INTEGRATION
MJCF_FRAME = 0.05  # s, unless an action repeat is given
MJCF_SPEED = 1.0  # rad/s, the standard deviation of a hinge's first speed
MJCF_REACH = 0.25  # share of the model's extent by which a reset may move a free body or an unlimited slide
MJCF_SLIDE_SPEED = 0.4  # reaches a second, the standard deviation of a slide's first speed
DIGEST_SCALE = 1e4  # a model's numbers count to four decimals in its digest
UNBOUNDED = 1e6  # an action's bound of this size or more is no bound


class Simulator(ABC):
    """One live task. `model` and `data` are MuJoCo's own."""

    model: Any
    data: Any
    substeps: int  # physics steps in one of the task's
    low: Floats  # [A], the bounds of an action
    high: Floats

    @abstractmethod
    def reset(self, seed: int) -> None:
        """Start an episode."""

    @abstractmethod
    def _step(self, action: Floats) -> float:
        """Take one of the task's steps, and return its reward."""

    @abstractmethod
    def own_camera(self) -> Any:
        """The task's default camera, as an `MjvCamera`."""

    def step(self, action: Floats, repeat: int) -> float:
        """Hold an action, and return the sum of the rewards."""
        reward = sum(self._step(action) for _ in range(repeat))
        counts = self.data.warning.number
        if counts.any():
            kinds = ", ".join(mujoco.mjtWarning(int(kind)).name for kind in np.flatnonzero(counts))
            counts[:] = 0
            raise SimulationError(f"MuJoCo warned ({kinds}), so the scene is unstable. Try a shorter time step.")
        return reward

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
        mujoco.mj_forward(self.model, self.data)  # dm_control steps on from what this computes
        mujoco.mj_setState(self.model, self.data, state, INTEGRATION)
        self.data.xpos[:] = xpos
        self.data.xipos[:] = xipos

    def camera(self, name: str) -> Any:
        """The model's camera of this name or number, as an `MjvCamera`. An empty name means the default one."""
        if not name:
            return self.own_camera()
        names = [self.model.camera(number).name or str(number) for number in range(self.model.ncam)]
        numbers = [str(number) for number in range(self.model.ncam)]
        if name not in names and name not in numbers:
            raise unknown("camera", name, names)
        camera = mujoco.MjvCamera()
        camera.type = mujoco.mjtCamera.mjCAMERA_FIXED
        camera.fixedcamid = names.index(name) if name in names else int(name)
        return camera


class ControlSuite(Simulator):
    """A task of the DeepMind Control Suite, named as in reacher-easy."""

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
            self._env = suite.load(*tasks[name], task_kwargs={"random": 0})
        finally:
            logger.setLevel(level)
        self._physics_error = PhysicsError
        physics = self._env.physics
        spec = self._env.action_spec()
        self.model = physics.model.ptr
        self.data = physics.data.ptr
        self.substeps = round(self._env.control_timestep() / physics.timestep())
        self.low, self.high = _bounds(spec.minimum, spec.maximum)

    def reset(self, seed: int) -> None:
        self._env.task.random.seed(seed)
        self._env.reset()

    def _step(self, action: Floats) -> float:
        task = self._env.task
        physics = self._env.physics
        task.before_step(action, physics)
        try:
            physics.step(self.substeps)
        except self._physics_error:
            return 0.0  # the warning that it found is raised by `step`
        task.after_step(physics)
        return float(task.get_reward(physics))

    def own_camera(self) -> Any:
        return self.camera("0")


class Gym(Simulator):
    """One of Gymnasium's MuJoCo environments, named as in Hopper-v5."""

    def __init__(self, name: str) -> None:
        if name not in gymnasium.registry:
            names = [key for key, spec in gymnasium.registry.items() if "mujoco" in str(spec.entry_point)]
            recent = [key for key in names if key[-1] > "3"]  # v4 and later
            raise unknown("Gymnasium environment", name, recent)
        try:
            env = gymnasium.make(name).unwrapped
        except (gymnasium.error.Error, ImportError) as error:
            raise InputError(f"Gymnasium cannot make {name}: {error}") from None
        if not hasattr(env, "mujoco_renderer"):
            raise InputError(f"{name} is not a MuJoCo environment. Choose one such as Hopper-v5.")
        self._env = cast(Any, env)
        self.model = self._env.model
        self.data = self._env.data
        self.substeps = self._env.frame_skip
        self.low, self.high = _bounds(self._env.action_space.low, self._env.action_space.high)
        self.reset(0)
        self._middle = np.median(self.data.geom_xpos, axis=0)  # Gymnasium aims at where things are when it first draws

    def reset(self, seed: int) -> None:
        self._env.reset(seed=seed)

    def _step(self, action: Floats) -> float:
        _, reward, *_ = self._env.step(action)
        return float(reward)

    def own_camera(self) -> Any:
        renderer = self._env.mujoco_renderer
        if renderer.camera_id >= 0:
            return self.camera(str(renderer.camera_id))
        camera = mujoco.MjvCamera()
        camera.lookat = self._middle
        camera.distance = self.model.stat.extent
        for key, value in (renderer.default_cam_config or {}).items():
            setattr(camera, key, value)
        return camera


class Mjcf(Simulator):
    """A model from an MJCF file. It has no reward. Without actuators it takes one action, which does nothing."""

    substeps = 1

    def __init__(self, path: str) -> None:
        if not Path(path).is_file():
            raise InputError(f"There is no file {path}. Check the path.")
        try:
            self.model = mujoco.MjSpec.from_file(path).compile()
        except ValueError as error:
            reason = " ".join(str(error).split())
            raise InputError(f"{path} is not valid MJCF: {reason}") from None
        self.data = mujoco.MjData(self.model)
        self.low, self.high = _control_bounds(self.model)
        self.digest = _model_digest(Path(path), self.model)

    def reset(self, seed: int) -> None:
        """Start anywhere within the joints' ranges. An unlimited slide, or a free body, stays near where it is."""
        rng = np.random.default_rng(seed)
        mujoco.mj_resetData(self.model, self.data)
        displacement = np.zeros(self.model.nv)
        for joint in range(self.model.njnt):
            offsets, velocities = self._draw_joint_start(joint, rng)
            first = self.model.jnt_dofadr[joint]
            dofs = slice(first, first + len(offsets))
            displacement[dofs] = offsets
            self.data.qvel[dofs] = velocities
        mujoco.mj_integratePos(self.model, self.data.qpos, displacement, 1)
        mujoco.mj_forward(self.model, self.data)

    def _draw_joint_start(self, joint: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """A joint's offset from its default position, and its velocity, each [its degrees of freedom]."""
        model = self.model
        kind = model.jnt_type[joint]
        reach = MJCF_REACH * model.stat.extent  # m
        if kind == mujoco.mjtJoint.mjJNT_FREE:  # it moves and turns in the horizontal plane
            offsets = rng.uniform(-1, 1, 6) * (reach, reach, 0, 0, 0, np.pi)
            velocities = np.zeros(6)
            velocities[:2] = rng.normal(0, reach, 2)
            return offsets, velocities
        if kind == mujoco.mjtJoint.mjJNT_BALL:
            max_angle = model.jnt_range[joint, 1] or np.pi
            return rng.uniform(-1, 1, 3) * max_angle / 2, np.zeros(3)

        if kind == mujoco.mjtJoint.mjJNT_HINGE:
            limits = (-np.pi, np.pi)
            speed = MJCF_SPEED
        else:
            limits = (-reach, reach)
            speed = MJCF_SLIDE_SPEED * reach
        if model.jnt_limited[joint]:
            limits = model.jnt_range[joint] - model.qpos0[model.jnt_qposadr[joint]]
        offset = rng.uniform(*limits)
        velocity = rng.normal(0, speed)
        return np.array([offset]), np.array([velocity])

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
        camera = mujoco.MjvCamera()
        mujoco.mjv_defaultFreeCamera(self.model, camera)
        return camera


SOURCES: dict[str, type[ControlSuite | Gym | Mjcf]] = {"dmc": ControlSuite, "gym": Gym, "mjcf": Mjcf}


def _bounds(low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """A task's action bounds as float32 [A]. An action that it leaves unbounded is kept within [-1, 1]."""
    low = np.where(low > -UNBOUNDED, low, -1)
    high = np.where(high < UNBOUNDED, high, 1)
    return low.astype(np.float32), high.astype(np.float32)


def _control_bounds(model: Any) -> tuple[Floats, Floats]:
    """The action bounds [A] of a model's actuators, or of one idle action if it has none."""
    if model.nu == 0:
        return _bounds(np.array([-1.0]), np.array([1.0]))
    ranges = np.where(model.actuator_ctrllimited[:, None], model.actuator_ctrlrange, (-1, 1))
    return _bounds(ranges[:, 0], ranges[:, 1])


def _model_digest(path: Path, model: Any) -> str:
    """Sixteen hex digits for an MJCF file without its white space, and for what the files it includes may set."""
    digest = hashlib.sha256(b"".join(path.read_bytes().split()))
    for values in (model.mesh_vert, model.geom_size, model.geom_rgba, model.body_pos, model.body_mass):
        digest.update(np.round(values * DIGEST_SCALE).astype("<i8").tobytes())
    return digest.hexdigest()[:16]


def open_simulator(spec: TaskSpec) -> Simulator:
    """Start a new simulator of a task. An MJCF file must still match the spec's digest, if it has one."""
    keep_no_log_file()
    simulator = SOURCES[spec.source](spec.name)
    if isinstance(simulator, Mjcf) and spec.digest not in ("", simulator.digest):
        raise InputError(f"{spec.name} has changed since these scenes were made. Restore it, or make them again.")
    return simulator


def make_task_spec(source: str, name: str, action_repeat: int | None, camera: str, draft: bool) -> TaskSpec:
    """Describe a task, with its source's default action repeat unless one is given.

    By default dm_control repeats each action twice, as most of its agents do, and Gymnasium does not.
    """
    if source != "mjcf":
        default_repeat = 2 if source == "dmc" else 1
        return TaskSpec(source, name, action_repeat or default_repeat, camera, draft)
    path = user_path(name).resolve()
    modified = path.stat().st_mtime_ns if path.exists() else 0
    digest, timestep = _digest_and_timestep(str(path), modified)
    default_repeat = max(round(MJCF_FRAME / timestep), 1)
    return TaskSpec(source, str(path), action_repeat or default_repeat, camera, draft, digest)


@lru_cache(maxsize=8)
def _digest_and_timestep(path: str, _modified: int) -> tuple[str, float]:
    """An MJCF file's digest, and its time step in seconds. `_modified` is only part of the cache's key."""
    keep_no_log_file()
    simulator = Mjcf(path)
    return simulator.digest, float(simulator.model.opt.timestep)
