"""The tabletop as a kind of world. MuJoCo and Numba are imported late, since loading a dataset needs neither."""

from collections.abc import Sequence

import numpy as np

from wmladder.envs.core.arrays import Array, Floats
from wmladder.envs.core.errors import InputError, unknown
from wmladder.envs.core.kinds import WorldKind, register_kind
from wmladder.envs.core.renderer import Renderer
from wmladder.envs.core.trajectory import Trajectory
from wmladder.envs.core.world import World
from wmladder.envs.tabletop.codec import TabletopCodec
from wmladder.envs.tabletop.furniture import as_primitives
from wmladder.envs.tabletop.hues import HUES
from wmladder.envs.tabletop.planar import planar_poses, planar_rates
from wmladder.envs.tabletop.scene import TABLE_HALF, TabletopScene
from wmladder.envs.tabletop.zones import in_zones, swerve_signs

RENDERERS = ("raycast", "opengl")
FURTHEST = 10 * TABLE_HALF  # m; where most of a model's coordinates lie beyond this, they are not metres


class TabletopKind(WorldKind[TabletopScene]):
    name = TabletopScene.kind
    codec = TabletopCodec()
    has_surfaces = True

    def open_world(self, scene: TabletopScene, seeds: Sequence[int]) -> World:
        from wmladder.envs.tabletop.world import TabletopWorld

        return TabletopWorld(scene, seeds)

    def open_renderer(self, scene: TabletopScene, size: tuple[int, int], backend: str = "") -> Renderer:
        if backend in ("", "raycast"):
            from wmladder.envs.render.raycast import RayCaster

            return RayCaster(as_primitives(scene), size)
        if backend == "opengl":
            from wmladder.envs.tabletop.opengl import TabletopOpenGL

            return TabletopOpenGL(scene, size)
        raise unknown("renderer", backend, RENDERERS)

    def caption(self, scene: TabletopScene) -> str:
        hues = list(HUES)
        things = [f"a {hues[slot]} {body.shape}" for slot, body in zip(scene.slots, scene.bodies, strict=True)]
        return f"A fixed camera looks down on a walled table with {', '.join(sorted(things))}. They slide and collide."

    def check_positions(self, coordinates: Array) -> None:
        if np.median(np.abs(coordinates)) > FURTHEST:
            raise InputError(
                f"The model's positions reach {np.abs(coordinates).max():.3g}, and the table spans -{TABLE_HALF} to "
                f"{TABLE_HALF}. Return world metres, not pixels."
            )

    def episode_arrays(self, scene: TabletopScene, clip: Trajectory, actions: Floats) -> dict[str, Array]:
        from wmladder.envs.tabletop.contacts import find_contacts

        rates = planar_rates(clip)
        return {"velocities": rates, "contacts": find_contacts(scene, planar_poses(clip), rates, actions)}

    def seed_matters(self, scene: TabletopScene, clip: Trajectory) -> bool:
        return bool(in_zones(scene, clip.positions[:-1, :, :2]).any())

    def deduplicate_seeds(self, scene: TabletopScene, seeds: Sequence[int]) -> tuple[list[int], Array]:
        """Without gusts, a run's future depends only on which way each swerve goes."""
        if len(seeds) == 1 or not scene.zones or any(zone.gust for zone in scene.zones):
            return super().deduplicate_seeds(scene, seeds)
        patterns = swerve_signs(scene, tuple(seeds))[:, :, scene.passive].reshape(len(seeds), -1)
        _, first, which = np.unique(patterns, axis=0, return_index=True, return_inverse=True)
        return [seeds[index] for index in first], which


register_kind(TabletopKind())
