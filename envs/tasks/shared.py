"""A live task, with its parts and its camera. A process keeps one for each task, and its scenes take turns in it."""

import colorsys
import math
from collections.abc import Callable
from functools import lru_cache

import mujoco
import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.core.camera import Camera
from wmladder.envs.core.errors import InputError, SimulationError
from wmladder.envs.core.scene import PointBody
from wmladder.envs.tasks.changes import apply_change
from wmladder.envs.tasks.parts import Part, find_parts
from wmladder.envs.tasks.scene import TaskInfo, TaskScene, TaskSpec
from wmladder.envs.tasks.simulators import open_simulator

SURVEY_SCENES = 6  # of random actions, which show what moves and how far away it is
SURVEY_FRAMES = 24
SURVEY_HOLD = 4  # frames for which each action lasts
LEAST_TRAVEL = 1e-4  # m; a part that moves less in the survey is scenery, such as a target on joints of its own
RADII = (0.02, 0.045)  # m at a scale of 1; a part's thickness is kept within these as its radius
HUE_STEP = 0.382  # of the hue circle between two bodies' tracks in a report


class SharedSimulator:
    """One task's simulator.

    Attributes:
        view: An `MjData` that is posed for looking at, so that looking never disturbs the task.
        blank: The scene from which the task's others are made.
    """

    def __init__(self, spec: TaskSpec) -> None:
        self.spec = spec
        self.simulator = open_simulator(spec)
        self.model = self.simulator.model
        self.camera = self.simulator.camera(spec.camera)
        self.view = mujoco.MjData(self.model)
        self._camera_is_fixed = self.camera.type == mujoco.mjtCamera.mjCAMERA_FIXED
        self._distance = 0.0  # from the camera to the origin of positions
        self._seed = -1  # of the scene that the model now belongs to
        self._change = ""
        self._undo_change: Callable[[], None] | None = None
        self._after_reset: Floats = np.empty(0)
        self._track(find_parts(self.model))
        self._survey()
        self.blank = self._describe()

    def enter(self, scene: TaskScene) -> None:
        """Make the model that of this scene. The task's state is then undefined."""
        if scene.seed == self._seed and scene.change == self._change:
            return
        if self._undo_change is not None:
            self._undo_change()
            self._undo_change = None
        if scene.seed != self._seed:
            self.simulator.reset(scene.seed)
            self._after_reset = self.simulator.save()
        if scene.change:
            self._undo_change = apply_change(self.model, scene.change, self.parts[-1], scene.dt)
        self._seed = scene.seed
        self._change = scene.change

    def begin(self, scene: TaskScene) -> None:
        """Put the task into the scene's first state."""
        self.enter(scene)
        self.simulator.load(self._after_reset)
        if scene.start:
            data = self.simulator.data
            data.qpos[:] = scene.start[: self.model.nq]
            data.qvel[:] = scene.start[self.model.nq :]
            mujoco.mj_forward(self.model, data)

    def pose(self, qpos: Floats) -> Floats:
        """Pose `view`, and return the parts' positions [O, 3]."""
        view = self.view
        view.qpos[:] = qpos
        view.mocap_pos[:] = self.simulator.data.mocap_pos
        mujoco.mj_kinematics(self.model, view)
        mujoco.mj_comPos(self.model, view)
        mujoco.mj_camlight(self.model, view)
        offsets = view.xmat[self._bodies].reshape(-1, 3, 3) @ self._points
        return self.to_camera(view.xpos[self._bodies] + offsets[..., 0])

    def locate(self, scene: TaskScene, qpos: Floats) -> Floats:
        """The parts' positions [T, O, 3] for joint positions [T, nq]."""
        self.enter(scene)
        return np.array([self.pose(row) for row in qpos])

    def scenery(self, scene: TaskScene) -> tuple[Floats, Floats]:
        """Where the geoms and sites that belong to no part start, [N, 3]: in the world, and in the camera's frame."""
        self.begin(scene)
        self.pose(self.simulator.data.qpos)
        owners = self.model.body_weldid[np.concatenate([self.model.geom_bodyid, self.model.site_bodyid])]
        places = np.concatenate([self.view.geom_xpos, self.view.site_xpos])
        still = places[~np.isin(owners, self._bodies)]
        return still, self.to_camera(still)

    def to_camera(self, points: Floats) -> Floats:
        """Map points [..., 3] from MuJoCo's world to the camera's frame, as `view` is posed."""
        origin, axes = self.camera_frame()
        return np.asarray((points - origin) @ axes + (0, 0, self._distance))

    def camera_frame(self) -> tuple[Floats, Floats]:
        """The camera's place [3] as `view` is posed, and its axes as columns [3, 3]: right, up and backwards."""
        camera = self.camera
        if self._camera_is_fixed:
            return self.view.cam_xpos[camera.fixedcamid], self.view.cam_xmat[camera.fixedcamid].reshape(3, 3)
        pinhole = Camera(azimuth=math.radians(camera.azimuth - 90), elevation=math.radians(-camera.elevation))
        axes = pinhole.axes().T * (1, 1, -1)
        return camera.lookat + camera.distance * axes[:, 2], axes

    def _track(self, parts: list[Part]) -> None:
        self.parts = parts
        self._bodies = [part.body for part in parts]
        self._points = np.array([part.point for part in parts]).reshape(-1, 3, 1)

    def _survey(self) -> None:
        """Keep the parts that move, and measure their usual distance from the camera."""
        paths = self._random_paths()
        moves = np.ptp(paths, axis=1).max(axis=(0, 2)) > LEAST_TRAVEL
        self._track([part for part, moving in zip(self.parts, moves, strict=True) if moving])
        if self.parts:
            self._distance = round(-float(np.median(paths[:, :, moves, 2])), 3)
        if self._distance <= 0:
            raise InputError(
                f"Nothing moves in front of the camera of {self.spec.label}. Give it a joint, or choose another camera."
            )

    def _random_paths(self) -> Floats:
        """The parts' positions under random actions, [scenes, frames, O, 3]."""
        simulator = self.simulator
        rng = np.random.default_rng(0)
        frames = []
        for seed in range(SURVEY_SCENES):
            simulator.reset(seed)
            actions = rng.uniform(simulator.low, simulator.high, (SURVEY_FRAMES // SURVEY_HOLD, len(simulator.low)))
            for action in actions.repeat(SURVEY_HOLD, axis=0):
                try:
                    simulator.step(action.astype(np.float32), self.spec.action_repeat)
                except SimulationError as error:
                    raise InputError(f"In {self.spec.label}, {error}") from None
                frames.append(self.pose(simulator.data.qpos))
        return np.reshape(frames, (SURVEY_SCENES, SURVEY_FRAMES, len(self.parts), 3))

    def _pinhole(self) -> Camera:
        """The camera in its own frame, in which it looks down z."""
        if self._camera_is_fixed:
            fov = self.model.cam_fovy[self.camera.fixedcamid]
            orthographic = self.model.cam_projection[self.camera.fixedcamid]
        else:
            fov = self.model.vis.global_.fovy
            orthographic = self.model.vis.global_.orthographic
        if orthographic:
            raise InputError(f"The camera of {self.spec.label} is orthographic. Choose one with perspective.")
        return Camera(0.0, math.pi / 2, self._distance, math.radians(fov), (0.0, 0.0, 0.0))

    def _describe(self) -> TaskScene:
        camera = self._pinhole()
        scale = round(camera.width / Camera().width, 3)
        bodies = []
        for index, part in enumerate(self.parts):
            radius = min(max(part.thickness, RADII[0] * scale), RADII[1] * scale)
            color = colorsys.hsv_to_rgb(index * HUE_STEP % 1, 0.85, 0.9)
            bodies.append(PointBody(part.name, "part", round(radius, 5), color, part.driven))
        info = TaskInfo(
            dt=round(float(self.model.opt.timestep) * self.simulator.substeps * self.spec.action_repeat, 9),
            scale=scale,
            nq=self.model.nq,
            action_space=TaskInfo.actions_between(self.simulator.low.tolist(), self.simulator.high.tolist()),
            camera=camera,
        )
        return TaskScene(tuple(bodies), self.spec, info)


@lru_cache(maxsize=4)
def shared_simulator(spec: TaskSpec) -> SharedSimulator:
    return SharedSimulator(spec)
