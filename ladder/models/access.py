"""The access through which built-in models, and only they, reach the simulator."""

from dataclasses import dataclass

import numpy as np

from wmladder.envs.core.arrays import Bools, Floats
from wmladder.envs.tabletop.scene import TABLE_HALF, Scene
from wmladder.envs.tasks.scene import OutsideScene
from wmladder.ladder.core.exchange import Request
from wmladder.ladder.readout.filmed import Reference
from wmladder.scenarios.core.case import Branch, Case
from wmladder.scenarios.core.seeds import derive
from wmladder.scenarios.core.simulate import resume


@dataclass(frozen=True)
class SimulatorAccess:
    """One request, with the truth behind it. Paths are poses [S, K, O, (x, y, yaw)]."""

    reference: Reference
    request: Request

    @property
    def case(self) -> Case:
        return self.reference.case

    @property
    def branch(self) -> Branch:
        return self.case.branches[self.request.branch]

    @property
    def scene(self) -> Scene:
        return self.branch.scene

    @property
    def actions(self) -> Floats:
        return self.request.actions(self.case)

    @property
    def subject(self) -> int:
        return self.case.subject_index

    @property
    def now(self) -> Floats:
        """The poses [O, 3] in the last frame of the context."""
        return np.asarray(self.branch.past.poses[0, -1])

    def still(self) -> Floats:
        """Paths on which nothing moves."""
        return np.tile(self.now, (self.request.samples, self.branch.horizon, 1, 1))

    def simulate(self, actions: Floats | None = None, scene: Scene | None = None) -> Floats:
        """The simulator's own future, with fresh randomness. Other actions or another scene may stand in."""
        actions, scene = self.actions if actions is None else actions, scene or self.scene
        if not scene.random and scene == self.scene and np.array_equal(actions, self.branch.future_actions):
            return np.repeat(self.branch.future.poses[:1, : self.branch.horizon], self.request.samples, axis=0)
        seeds = tuple(derive("oracle", seed) for seed in self.request.seeds(self.case)) if scene.random else (0,)
        if actions.ndim == 3:  # a planner's candidates
            distinct, which = np.unique(actions, axis=0, return_inverse=True)
            return resume(scene, self.branch.snapshot, distinct, seeds[:1] * len(distinct)).poses[which]
        paths = self.reference.remember(
            (scene, self.branch.snapshot.state.tobytes(), actions.tobytes(), seeds),
            lambda: resume(scene, self.branch.snapshot, actions, seeds).poses,
        )
        return np.repeat(paths, self.request.samples // len(seeds), axis=0)

    def moved(self, paths: Floats, shifts: Floats) -> Floats:
        """Shift paths by (x, y) [S, K, O, 2], in metres at the tabletop's scale."""
        widths = [(0, 0)] * (shifts.ndim - 1) + [(0, paths.shape[-1] - 2)]
        return keep_on_table(self.scene, paths + np.pad(shifts * self.scene.scale, widths))

    def out_of_sight(self) -> Bools:
        """[C + K, O]: whether each body has been hidden by each frame."""
        footage = (self.reference.past(self.request.branch), self.reference.future(self.request.branch))
        return np.asarray(np.logical_or.accumulate(np.concatenate([part.hidden for part in footage])))

    def rngs(self) -> list[np.random.Generator]:
        """A generator for each sample, from its seed alone."""
        return [np.random.default_rng(seed) for seed in self.request.seeds(self.case)]


def keep_on_table(scene: Scene, poses: Floats) -> Floats:
    """Stop poses [..., O, 3] at the walls, where there are any."""
    if isinstance(scene, OutsideScene):
        return poses
    limits = np.array([[TABLE_HALF - body.radius] * 2 + [np.inf] for body in scene.bodies])
    return np.clip(poses, -limits, limits)
