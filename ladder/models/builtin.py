"""The oracle and its planted flaws, as predictors."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from wmladder.envs.core.scene import Scene
from wmladder.envs.core.trajectory import Trajectory
from wmladder.ladder.core.exchange import PIXELS, Answer
from wmladder.ladder.models.access import SimulatorAccess
from wmladder.ladder.models.flaws.registry import all_flaws, flawed_paths
from wmladder.ladder.models.interface import ModelSpec
from wmladder.ladder.models.predictor import Predictor, Target
from wmladder.ladder.models.question import Question


@dataclass(unsafe_hash=True)
class BuiltinModel(Predictor):
    """Its frames are read like any other model's. It reads the simulator's state, and results say so."""

    name: str
    strength: float | None = None  # default: the flaw's own
    track: str = PIXELS

    spec = ModelSpec()
    privileged = True

    def __post_init__(self) -> None:
        self.made_for = all_flaws()[self.name].made_for

    @classmethod
    def built_in_names(cls) -> dict[str, str]:
        return {name: flaw.summary for name, flaw in all_flaws().items()}

    @classmethod
    def claims(cls, target: Target) -> bool:
        return target.name in all_flaws()

    @classmethod
    def open(cls, target: Target, stack: ExitStack) -> Predictor:
        return cls(target.name)

    @property
    def identity(self) -> str:
        return repr(self)

    def answer(self, questions: Sequence[Question]) -> list[Answer]:
        return [self._answer(question) for question in questions]

    def _answer(self, question: Question) -> Answer:
        scene, paths = self.imagine(SimulatorAccess(question))
        if self.track == PIXELS:
            return Answer(frames=question.filmed.draw(scene, paths))
        # Positions have no room for a copy, so a doubled body is given as what it would be read as.
        count = len(question.branch.scene.bodies)
        copies = paths.positions[:, :, count:]
        positions = paths.positions[:, :, :count].copy()
        positions[np.isfinite(copies[..., 0]).any(axis=-1), question.case.subject_index] = np.nan
        return Answer(positions=positions)

    def imagine(self, access: SimulatorAccess) -> tuple[Scene, Trajectory]:
        """The scene to draw, with any copy of its subject, and the samples [S, K] at the steps that are read."""
        paths = flawed_paths(self.name, access, self.strength)[:, access.question.steps]
        scene = access.scene
        if paths.positions.shape[2] > len(scene.bodies):
            original: Any = scene.bodies[access.case.subject_index]
            scene = replace(scene, bodies=(*scene.bodies, replace(original, name="copy")))
        return scene, paths
