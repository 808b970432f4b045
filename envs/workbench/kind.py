"""The workbench as a kind of world. MuJoCo and Numba are imported late, since loading a dataset needs neither."""

from collections.abc import Sequence

import numpy as np

from wmladder.envs.core.arrays import Array, Floats
from wmladder.envs.core.errors import InputError
from wmladder.envs.core.kinds import WorldKind, register_kind
from wmladder.envs.core.renderer import Renderer
from wmladder.envs.core.trajectory import Trajectory
from wmladder.envs.core.world import World
from wmladder.envs.workbench.codec import WorkbenchCodec
from wmladder.envs.workbench.colors import color_name
from wmladder.envs.workbench.dimensions import FINGER
from wmladder.envs.workbench.patches import on_patches
from wmladder.envs.workbench.scene import WorkbenchScene

FURTHEST = 3.0  # m; where most of a model's coordinates lie beyond this, they are not metres


class WorkbenchKind(WorldKind[WorkbenchScene]):
    name = WorkbenchScene.kind
    codec = WorkbenchCodec()
    has_surfaces = True
    draws_from_positions = False  # reading them back would be most of the cost of a run

    def open_world(self, scene: WorkbenchScene, seeds: Sequence[int]) -> World:
        from wmladder.envs.workbench.world import WorkbenchWorld

        return WorkbenchWorld(scene, seeds)

    def open_renderer(self, scene: WorkbenchScene, size: tuple[int, int], backend: str = "") -> Renderer:
        from wmladder.envs.workbench.renderer import WorkbenchRenderer

        if backend not in ("", "raycast"):
            raise InputError("The workbench is drawn by its ray caster alone. Leave --renderer out.")
        return WorkbenchRenderer(scene, size)

    def caption(self, scene: WorkbenchScene) -> str:
        things = sorted(f"{color_name(body.color)} {body.shape}" for body in scene.bodies[2:])
        listed = f" Objects: {', '.join(things)}." if things else ""
        return f"A fixed camera looks at a workbench, with a robot arm that has a parallel gripper.{listed}"

    def task(self, scene: WorkbenchScene) -> str:
        return scene.task

    def proprio(self, scene: WorkbenchScene, clip: Trajectory) -> Floats:
        return hand_states(clip.positions)

    def next_proprio(self, scene: WorkbenchScene, last: Floats, positions: Floats, dt: float) -> Floats:
        return hand_states(positions)

    def check_positions(self, coordinates: Array) -> None:
        if np.median(np.abs(coordinates)) > FURTHEST:
            raise InputError(
                f"The model's positions reach {np.abs(coordinates).max():.3g}, and the bench spans -0.3 to 0.3. "
                "Return world metres, not pixels."
            )

    def episode_arrays(self, scene: WorkbenchScene, clip: Trajectory, actions: Floats) -> dict[str, Array]:
        return {"velocities": clip.velocities, "orientations": clip.orientations}

    def seed_matters(self, scene: WorkbenchScene, clip: Trajectory) -> bool:
        return bool(on_patches(scene, clip.positions[:-1, 2:]).any())


def hand_states(positions: Floats) -> Floats:
    """The tip's x, y and z, the yaw, and the metres between the fingers, [..., 5], from positions [..., O, 3]."""
    left = positions[..., 0, :]
    right = positions[..., 1, :]
    across = right - left
    yaws = np.arctan2(across[..., 1], across[..., 0])
    openings = np.linalg.norm(across, axis=-1) - 2 * FINGER[0]
    tips = (left + right) / 2 - (0, 0, FINGER[2])
    return np.concatenate([tips, yaws[..., None], openings[..., None]], axis=-1)


register_kind(WorkbenchKind())
