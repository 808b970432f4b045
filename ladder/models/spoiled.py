"""A built-in model whose motion is kept and whose drawing is spoiled, named as in `oracle+blur` or `mean+noise@0.5`."""

import math
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np

from wmladder.envs.core.errors import InputError, require_known
from wmladder.ladder.core.exchange import Answer
from wmladder.ladder.models.access import SimulatorAccess
from wmladder.ladder.models.builtin import BuiltinModel
from wmladder.ladder.models.flaws.drawing import Clip
from wmladder.ladder.models.flaws.registry import all_flaws, all_spoilings
from wmladder.ladder.models.interface import ModelSpec
from wmladder.ladder.models.predictor import Predictor, Target
from wmladder.ladder.models.question import Question
from wmladder.scenarios.core.seeds import derive

MOST_STRENGTH = 10.0


@dataclass(unsafe_hash=True)
class SpoiledModel(Predictor):
    name: str

    spec = ModelSpec()
    privileged = True

    def __post_init__(self) -> None:
        flaw, *parts = self.name.split("+")
        self._model = BuiltinModel(flaw)
        strengths = dict(map(_parse_spoiling, parts))
        names = sorted(strengths, key=lambda name: all_spoilings()[name].stage)
        self._spoilings = [(all_spoilings()[name], strengths[name]) for name in names]
        parts_kinds = [self._model.made_for, *(spoiling.made_for for spoiling, _ in self._spoilings)]
        limited = [kinds for kinds in parts_kinds if kinds]
        self.made_for = tuple(sorted(set(limited[0]).intersection(*limited))) if limited else ()
        if limited and not self.made_for:
            raise InputError(f"The parts of {self.name} are made for different worlds. Choose another model.")

    @classmethod
    def built_in_names(cls) -> dict[str, str]:
        return {f"oracle+{name}": spoiling.summary for name, spoiling in all_spoilings().items()}

    @classmethod
    def claims(cls, target: Target) -> bool:
        flaw, plus, rest = target.name.partition("+")
        return bool(plus) and flaw in all_flaws() and ":" not in rest and not target.path.exists()

    @classmethod
    def open(cls, target: Target, stack: ExitStack) -> Predictor:
        return cls(target.name)

    @property
    def identity(self) -> str:
        return repr(self)

    def answer(self, questions: Sequence[Question]) -> list[Answer]:
        return [self._answer(question) for question in questions]

    def _answer(self, question: Question) -> Answer:
        """What is random about a spoiling follows the case, unless it is drawn afresh for each sample."""
        scene, paths = self._model.imagine(SimulatorAccess(question))
        frames = question.filmed.draw(scene, paths)
        each_sample = any(spoiling.each_sample for spoiling, _ in self._spoilings)
        spoiled = np.empty(frames.shape, np.uint8)
        for sample, seed in enumerate(question.seeds.tolist()):
            if sample and not each_sample and paths[sample].same_as(paths[0]):
                spoiled[sample] = spoiled[0]
                continue
            clip = Clip(frames[sample], scene, paths[sample])
            for spoiling, strength in self._spoilings:
                luck = seed if spoiling.each_sample else 0
                clip = spoiling(clip, strength, derive(*question.case.id, spoiling.name, luck))
            spoiled[sample] = clip.frames
        return Answer(frames=spoiled)


def _parse_spoiling(text: str) -> tuple[str, float]:
    name, at, number = text.partition("@")
    require_known("way to spoil frames,", [name], all_spoilings())
    try:
        strength = float(number) if at else 1.0
    except ValueError:
        strength = math.nan
    if not 0 <= strength <= MOST_STRENGTH:
        raise InputError(f"The strength in {text!r} must be a number from 0 to {MOST_STRENGTH:g}, as in {name}@0.5.")
    return name, strength
