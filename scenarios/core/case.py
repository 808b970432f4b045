"""A case: one or more branches of a scene, each a history, the actions after it, and what follows."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.core.goal import Goal
from wmladder.envs.core.kinds import kind_of
from wmladder.envs.core.scene import Scene
from wmladder.envs.core.trajectory import Trajectory
from wmladder.envs.core.world import Snapshot
from wmladder.scenarios.core.ids import CaseId
from wmladder.scenarios.core.tags import Event, Tags

DIGEST_STEP = 1e-4  # m; truths that agree to this are the same truth


class Rejected(Exception):
    """A generator's draw is not a valid case. The message is the reason, under which it is counted."""


def require(condition: object, reason: str) -> None:
    """Inside a scenario, reject the current random scene unless a condition holds. Another scene is then drawn.

    Args:
        condition: The scene is kept if this is true.
        reason: Why it is rejected otherwise. The results count the rejections for each reason.
    """
    if not condition:
        raise Rejected(reason)


@dataclass(frozen=True)
class Branch:
    """The truth about one history and one sequence of actions."""

    scene: Scene
    actions: Floats  # float32 [C - 1 + K, A]; actions[t] leads from frame t to frame t + 1
    past: Trajectory  # [C]
    future: Trajectory  # [R, K], or of more frames where a rung looks past the horizon
    snapshot: Snapshot  # at the last frame of the past
    stride: int = 1  # the scene's frames in one of these; each action is then as many, joined

    @property
    def dt(self) -> float:
        """Seconds between frames."""
        return round(self.scene.dt * self.stride, 9)

    @property
    def context(self) -> int:
        """C, the frames of the past."""
        return len(self.past)

    @property
    def horizon(self) -> int:
        """K, the frames to predict."""
        return len(self.actions) - self.context + 1

    @property
    def run_count(self) -> int:
        """R, the futures that were simulated."""
        return len(self.future)

    @property
    def past_actions(self) -> Floats:
        return self.actions[: self.context - 1]

    @property
    def future_actions(self) -> Floats:
        return self.actions[self.context - 1 :]

    @property
    def resting_actions(self) -> Floats:
        """Actions that do nothing after the past, in the shape of `future_actions`."""
        return self.scene.action_space.resting(self.horizon, self.stride, after=self.past_actions)

    @property
    def rests(self) -> bool:
        """Whether every action of the future does nothing."""
        return self.scene.action_space.is_resting(self.future_actions, after=self.past_actions)

    @property
    def runs(self) -> Trajectory:
        """Every future up to the horizon, [R, K]."""
        return self.future[:, : self.horizon]

    @property
    def clip(self) -> Trajectory:
        """The past and the first run's future, [C + K]."""
        return Trajectory.concatenate([self.past, self.future[0, : self.horizon]])

    @property
    def positions(self) -> Floats:
        """A copy of the bodies' centres in every run up to the horizon, [R, K, O, 3]."""
        return self.future.positions[:, : self.horizon].copy()


@dataclass(frozen=True)
class Change:
    """How the branch `changed` differs from the branch `base`."""

    kind: str
    evidence: str  # what can reveal it to a model: sight, action, or a word that its family knows
    values: tuple[float, float] = (0.0, 0.0)  # before and after, where a number changes
    null: bool = False  # it leaves the subject's motion as it was


@dataclass(frozen=True)
class Case:
    """What a generator returns. The registry fills in the fields from `id` on."""

    branches: Mapping[str, Branch]
    subject: str = ""  # the body that the case is about, if there is one
    change: Change | None = None
    events: tuple[Event, ...] = ()
    goal: Goal | None = None
    cued: bool = False  # something in view foretells the first branch's actions in training
    id: CaseId = field(default_factory=lambda: CaseId("", 0))
    rung: int = 0
    stratum: str = ""
    tags: Tags = field(default_factory=Tags)
    rejected: tuple[str, ...] = ()  # why each earlier draw for this id was invalid

    @property
    def first(self) -> Branch:
        return next(iter(self.branches.values()))

    @property
    def subject_index(self) -> int:
        """The subject's place on the O axis, or else the first object's."""
        scene = self.first.scene
        return scene.index(self.subject) if self.subject else scene.objects[0]

    def digest(self) -> str:
        """Sixteen hex digits that are equal for cases whose truths agree."""
        digest = hashlib.sha256()
        for branch in self.branches.values():
            scene = branch.scene
            digest.update("\n".join(scene.names).encode())
            for values in (branch.actions, kind_of(scene).codec.poses(branch.clip), scene.camera.origin()):
                digest.update(np.round(values / DIGEST_STEP).astype("<i8").tobytes())
        return digest.hexdigest()[:16]
