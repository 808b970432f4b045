"""A live task, with its parts and its camera. A process keeps one for each rig, and its scenes take turns in it."""

import colorsys
import math
from collections.abc import Callable
from functools import lru_cache

import mujoco
import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.core.errors import InputError, SimulationError
from wmladder.envs.tabletop.scene import Body, Camera, Look
from wmladder.envs.tasks.changes import apply_change
from wmladder.envs.tasks.parts import find_parts
from wmladder.envs.tasks.scene import Build, OutsideScene, TaskSpec
from wmladder.envs.tasks.simulators import open_simulator

SURVEY_SCENES, SURVEY_FRAMES = 6, 24  # of random actions, which show what moves and how far away it is
RADII = (0.02, 0.045)  # m at the tabletop's scale; a part's thickness is kept within these as its radius
GOLDEN = 0.382  # of the hue circle between two bodies' tracks in a report


class SharedSimulator:
    """`blank` is the scene from which the rig's others are made."""

    def __init__(self, rig: TaskSpec) -> None:
        self.rig, self.simulator = rig, open_simulator(rig)
        self.model, self.camera = self.simulator.model, self.simulator.camera(rig.camera)
        self.view = mujoco.MjData(self.model)  # posed for looking at, so that looking never disturbs the task
        self.parts, self._distance = find_parts(self.model), 0.0
        self._entered: tuple[int, str] = (-1, "")
        self._undo: Callable[[], None] = lambda: None
        self._after_reset: Floats = np.empty(0)
        self._fixed = self.camera.type == mujoco.mjtCamera.mjCAMERA_FIXED
        self.blank = self._survey()

    def enter(self, scene: OutsideScene) -> None:
        """Make the model that of this scene. The task's state is then undefined."""
        if (scene.seed, scene.change) == self._entered:
            return
        self._undo()
        self._undo = lambda: None
        if scene.seed != self._entered[0]:
            self.simulator.reset(scene.seed)
            self._after_reset = self.simulator.save()
        if scene.change:
            self._undo = apply_change(self.model, scene.change, self.parts[-1], scene.dt)
        self._entered = (scene.seed, scene.change)

    def begin(self, scene: OutsideScene) -> None:
        """Put the task into the scene's first state."""
        self.enter(scene)
        self.simulator.load(self._after_reset)
        if scene.start:
            data = self.simulator.data
            data.qpos[:], data.qvel[:] = np.split(np.array(scene.start), [self.model.nq])
            mujoco.mj_forward(self.model, data)

    def pose(self, qpos: Floats) -> Floats:
        """Pose `view`, and return the parts' positions [O, 3]."""
        model, view = self.model, self.view
        view.qpos[:], view.mocap_pos[:] = qpos, self.simulator.data.mocap_pos
        mujoco.mj_kinematics(model, view)
        mujoco.mj_comPos(model, view)
        mujoco.mj_camlight(model, view)
        turned = view.xmat[self._bodies].reshape(-1, 3, 3) @ self._points
        return self.to_camera(view.xpos[self._bodies] + turned[..., 0])

    def to_camera(self, points: Floats) -> Floats:
        origin, axes = self.eye()
        return np.asarray((points - origin) @ axes + (0, 0, self._distance))

    def eye(self) -> tuple[Floats, Floats]:
        """The camera's place as `view` is posed, and its axes as columns: right, up and backwards."""
        if self._fixed:
            return self.view.cam_xpos[self.camera.fixedcamid], self.view.cam_xmat[self.camera.fixedcamid].reshape(3, 3)
        azimuth, elevation = math.radians(self.camera.azimuth - 90), math.radians(-self.camera.elevation)
        axes = Camera(azimuth, elevation).axes().T * (1, 1, -1)
        return self.camera.lookat + self.camera.distance * axes[:, 2], axes

    def locate(self, scene: OutsideScene, qpos: Floats) -> Floats:
        """Positions [T, O, 3] from [T, nq]."""
        self.enter(scene)
        return np.array([self.pose(row) for row in qpos])

    def _track(self) -> None:
        self._bodies = [part.body for part in self.parts]
        self._points = np.array([part.point for part in self.parts]).reshape(-1, 3, 1)

    def _survey(self) -> OutsideScene:
        simulator, rng, seen = self.simulator, np.random.default_rng(0), []
        self._track()
        for seed in range(SURVEY_SCENES):
            simulator.reset(seed)
            actions = rng.uniform(simulator.low, simulator.high, (SURVEY_FRAMES // 4, len(simulator.low)))
            for action in actions.repeat(4, axis=0):
                try:
                    simulator.step(action.astype(np.float32), self.rig.action_repeat)
                except SimulationError as error:
                    raise InputError(f"In {self.rig.label}, {error}") from None
                seen.append(self.pose(simulator.data.qpos))
        paths = np.reshape(seen, (SURVEY_SCENES, SURVEY_FRAMES, len(self.parts), 3))
        moves = np.ptp(paths, axis=1).max(axis=(0, 2)) > 1e-4  # a target on joints of its own is scenery
        self.parts = [part for part, moving in zip(self.parts, moves, strict=True) if moving]
        if not self.parts or (distance := round(-float(np.median(paths[:, :, moves, 2])), 3)) <= 0:
            raise InputError(
                f"Nothing moves in front of the camera of {self.rig.label}. Give it a joint, or choose another camera."
            )
        self._distance = distance
        self._track()
        fov = self.model.cam_fovy[self.camera.fixedcamid] if self._fixed else self.model.vis.global_.fovy
        if self.model.cam_projection[self.camera.fixedcamid] if self._fixed else self.model.vis.global_.orthographic:
            raise InputError(f"The camera of {self.rig.label} is orthographic. Choose one with perspective.")
        camera = Camera(0.0, math.pi / 2, distance, math.radians(fov), (0.0, 0.0, 0.0))
        return self._describe(camera, round(camera.width / Camera().width, 3))

    def _describe(self, camera: Camera, scale: float) -> OutsideScene:
        simulator, bodies = self.simulator, []
        for index, part in enumerate(self.parts):
            radius = round(min(max(part.thickness, RADII[0] * scale), RADII[1] * scale), 5)
            color = colorsys.hsv_to_rgb(index * GOLDEN % 1, 0.85, 0.9)
            bodies.append(Body(part.name, "part", (radius,) * 3, color, (0.0, 0.0), clearance=-radius))
        build = Build(
            dt=round(float(self.model.opt.timestep) * simulator.substeps * self.rig.action_repeat, 9),
            scale=scale,
            nq=self.model.nq,
            low=tuple(simulator.low.tolist()),
            high=tuple(simulator.high.tolist()),
            driven=tuple(index for index, part in enumerate(self.parts) if part.driven),
        )
        return OutsideScene(tuple(bodies), look=Look(camera=camera), rig=self.rig, build=build, seed=0)


@lru_cache(maxsize=4)
def shared_simulator(rig: TaskSpec) -> SharedSimulator:
    return SharedSimulator(rig)
