"""The oracle and its planted flaws, as predictors."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from wmladder.ladder.core.exchange import PIXELS, Answer
from wmladder.ladder.models.access import SimulatorAccess
from wmladder.ladder.models.flaws.registry import all_flaws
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
        flaw = all_flaws()[self.name]
        strength = flaw.strength if self.strength is None else self.strength
        paths = flaw.paths(SimulatorAccess(question), strength)[:, question.steps]
        scene = question.branch.scene
        count = len(scene.bodies)
        subject = question.case.subject_index
        copies = paths.positions[:, :, count:]
        if self.track != PIXELS:
            # Positions have no room for a copy, so a doubled body is given as what it would be read as.
            positions = paths.positions[:, :, :count].copy()
            positions[np.isfinite(copies[..., 0]).any(axis=-1), subject] = np.nan
            return Answer(positions=positions)
        if copies.size:
            original: Any = scene.bodies[subject]
            scene = replace(scene, bodies=(*scene.bodies, replace(original, name="copy")))
        return Answer(frames=question.filmed.draw(scene, paths))
