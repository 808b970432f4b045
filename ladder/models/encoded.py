"""Planted models without a decoder. Each gives the latents of a built-in model's frames, as in `latent-oracle`."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace

import numpy as np

from wmladder.envs.core.arrays import Array, Floats, Frames
from wmladder.envs.core.resize import resize
from wmladder.ladder.core.exchange import Answer
from wmladder.ladder.core.table import OBSERVER
from wmladder.ladder.models.builtin import BuiltinModel
from wmladder.ladder.models.flaws.registry import all_flaws
from wmladder.ladder.models.interface import ModelSpec
from wmladder.ladder.models.latents import LatentReader
from wmladder.ladder.models.observer.model import Observer
from wmladder.ladder.models.predictor import Predictor, Target
from wmladder.ladder.models.queries import goal_of
from wmladder.ladder.models.question import Question
from wmladder.ladder.readout.probe.familiar import sketched
from wmladder.ladder.readout.probe.probe import ProbeClips

PREFIX = "latent-"
COLLAPSED = "collapsed"
SIDE = 16  # cells of the latent


def thumbnails(frames: Frames, _actions: Floats) -> Array:
    return resize(frames, (SIDE, SIDE)) / np.float32(255)


def corner_colors(frames: Frames, _actions: Floats) -> Array:
    """A latent that tells one scene from another, and holds nothing of what moves."""
    return frames[..., 0, 0, :] / np.float32(255)


class EncodedModel(Predictor):
    privileged = True
    spec = ModelSpec(stochastic=False)

    def __init__(self, name: str) -> None:
        self.name = name
        base = name.removeprefix(PREFIX)
        self._encode = corner_colors if base == COLLAPSED else thumbnails
        self._model = Observer() if base == OBSERVER else BuiltinModel("oracle" if base == COLLAPSED else base)
        self.made_for = self._model.made_for

    @classmethod
    def built_in_names(cls) -> dict[str, str]:
        return {
            "latent-oracle": "Has no decoder, and predicts its latents exactly. They are the frames at 16 px.",
            "latent-action-blind": "The same for action-blind. Any other flaw, or the observer, can be named so.",
            "latent-collapsed": "Predicts its latents exactly, but they hold only the colour of the frame's corner.",
        }

    @classmethod
    def claims(cls, target: Target) -> bool:
        return target.name.startswith(PREFIX) and target.name.removeprefix(PREFIX) in (
            *all_flaws(),
            COLLAPSED,
            OBSERVER,
        )

    @classmethod
    def open(cls, target: Target, stack: ExitStack) -> Predictor:
        return cls(target.name)

    @property
    def identity(self) -> str:
        return self.name

    @property
    def surely_draws(self) -> bool:
        return False

    @property
    def wants_probe(self) -> bool:
        return True

    def fit_probe(self, clips: Callable[[], Iterable[ProbeClips]], scenes: int) -> None:
        self._reader = LatentReader(self._encode, self.spec.context, clips, scenes)
        self.probe_report = self._reader.report

    def answer(self, questions: Sequence[Question]) -> list[Answer]:
        return [self._answer(question) for question in questions]

    def nearest_steps(self, question: Question) -> Array:
        return self._reader.nearest_steps(question, self._predict(question)[0])

    def _predict(self, question: Question) -> Array:
        (drawn,) = self._model.answer([question])
        assert drawn.frames is not None
        return self._encode(drawn.frames, question.actions)

    def _answer(self, question: Question) -> Answer:
        reader = self._reader
        request = question.request
        samples = self._predict(question)
        if request.by_goal_latent:
            goal = goal_of(question)
            assert goal is not None
            return Answer(cost=reader.goal_distances(goal["image"], question, sketched(samples[:, -1])))
        answer = Answer(probe=np.stack([reader.positions(question, sample) for sample in samples]))
        if request.plans is not None:
            return answer
        context = self._encode(question.filmed.latest_frames(request.branch, self.spec.context), question.actions)
        latents = reader.compare(question, samples[0], context) if request.compared else None
        return replace(answer, probe_past=reader.past_positions(question, context), latents=latents)
