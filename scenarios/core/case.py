"""A case: one or more branches of a scene, each a history, the actions after it, and what follows."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.core.goal import Task
from wmladder.envs.tabletop.scene import Scene, Vec2
from wmladder.envs.tabletop.world import Motion, Snapshot
from wmladder.scenarios.core import limits
from wmladder.scenarios.core.seeds import Split

CONTEXT = limits.CONTEXT
HORIZON = 40  # frames to predict, unless a scenario needs fewer
DIGEST_STEP = 1e-4  # m; truths that agree to this are the same truth
MAIN = "main"  # the name of a case's only branch
BASE, CHANGED = "base", "changed"  # the names of a pair


class Rejected(Exception):
    """A generator's draw is not a valid case. The message is the reason, under which it is counted."""


def require(condition: object, reason: str) -> None:
    """In a scenario, reject this draw unless `condition` holds. Another is made, and the reason is counted."""
    if not condition:
        raise Rejected(reason)


@dataclass(frozen=True)
class Branch:
    """The truth about one history and one sequence of actions."""

    scene: Scene
    actions: Floats  # float32 [C - 1 + K, A]; actions[t] leads from frame t to frame t + 1
    past: Motion  # one run of C frames
    future: Motion  # R runs of K frames, or of more where a rung looks past the horizon
    snapshot: Snapshot  # at the last frame of the past
    stride: int = 1  # the scene's frames in one of these; each action is then as many, joined

    @property
    def dt(self) -> float:
        return round(self.scene.dt * self.stride, 9)

    @property
    def context(self) -> int:
        return int(self.past.poses.shape[1])

    @property
    def horizon(self) -> int:
        return len(self.actions) - self.context + 1

    @property
    def future_actions(self) -> Floats:
        return self.actions[self.context - 1 :]

    @property
    def poses(self) -> Floats:
        """The past and the first run's future, [C + K, O, 3]."""
        return np.concatenate([self.past.poses[0], self.future.poses[0, : self.horizon]])

    @property
    def positions(self) -> Floats:
        """Centres in every run up to the horizon, [R, K, O, 3]."""
        return self.scene.positions(self.future.poses[:, : self.horizon])


class CaseId(NamedTuple):
    """All that is needed to make a case again."""

    scenario: str
    index: int  # type: ignore[assignment]  # shadows tuple.index
    seed: int = 0
    split: Split = "test"

    def __str__(self) -> str:
        return f"{self.scenario}/{self.index}"


@dataclass(frozen=True)
class Change:
    """How the branch `changed` differs from the branch `base`."""

    kind: str
    evidence: Literal["sight", "slide", "push", "action", "motion"]  # what can reveal it to a model
    values: tuple[float, float] = (0.0, 0.0)  # before and after, for a slide or a push
    null: bool = False  # it leaves the subject's motion as it was


@dataclass(frozen=True)
class Event:
    """The subject ends on the far side of a line: direction . (x, y) > offset."""

    direction: Vec2
    offset: float


@dataclass(frozen=True)
class Case:
    """What a generator returns. The registry fills in the fields from `id` on."""

    branches: Mapping[str, Branch]
    subject: str = ""  # the body that the case is about, if there is one
    change: Change | None = None
    events: tuple[Event, ...] = ()
    task: Task | None = None
    cued: bool = False  # a mark on the table foretells the first branch's actions in training
    id: CaseId = field(default_factory=lambda: CaseId("", 0))
    rung: int = 0
    stratum: str = ""
    rejected: tuple[str, ...] = ()  # why each earlier draw for this id was invalid

    @property
    def first(self) -> Branch:
        return next(iter(self.branches.values()))

    def digest(self) -> str:
        """Equal for cases whose truths agree."""
        digest = hashlib.sha256()
        for branch in self.branches.values():
            digest.update("\n".join(branch.scene.names).encode())
            for values in (branch.actions, branch.poses[..., :3], branch.scene.look.camera.origin()):
                digest.update(np.round(values / DIGEST_STEP).astype("<i8").tobytes())
        return digest.hexdigest()[:16]

    @property
    def subject_index(self) -> int:
        """The subject's place on the O axis, or else the first object's."""
        return self.first.scene.index(self.subject) if self.subject else self.first.scene.objects[0]
