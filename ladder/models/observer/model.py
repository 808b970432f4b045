"""The observer as a predictor."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import cast

import numpy as np

from wmladder.envs.core.resize import resize
from wmladder.envs.core.scene import Scene
from wmladder.envs.core.trajectory import Trajectory
from wmladder.ladder.core.exchange import PIXELS, Answer
from wmladder.ladder.core.reading import Reading
from wmladder.ladder.core.table import OBSERVER
from wmladder.ladder.models.interface import ModelSpec
from wmladder.ladder.models.observer.base import Belief, all_estimators
from wmladder.ladder.models.predictor import Predictor, Target
from wmladder.ladder.models.queries import make_prompt
from wmladder.ladder.models.question import Question


@dataclass(unsafe_hash=True)
class Observer(Predictor):
    """Of the state it gets what a user's model with its spec would. It also knows the static scene."""

    spec: ModelSpec = field(default_factory=ModelSpec)
    track: str = PIXELS  # on any other it answers with positions

    name = OBSERVER
    privileged = True

    def __post_init__(self) -> None:
        self.made_for = tuple(all_estimators())

    @classmethod
    def built_in_names(cls) -> dict[str, str]:
        return {OBSERVER: "The fair ceiling: it knows the static scene and the laws of motion, and reads all else."}

    @classmethod
    def claims(cls, target: Target) -> bool:
        return target.name == OBSERVER

    @classmethod
    def open(cls, target: Target, stack: ExitStack) -> Predictor:
        return cls()

    @property
    def identity(self) -> str:
        return repr(self)

    def answer(self, questions: Sequence[Question]) -> list[Answer]:
        return [self._answer(question) for question in questions]

    def _answer(self, question: Question) -> Answer:
        paths = self.imagine(question)
        if self.track != PIXELS:
            return Answer(positions=paths.positions)
        frames = question.filmed.draw(_static_scene(question), paths)
        return Answer(frames=resize(frames, question.filmed.model_size))

    def read_samples(self, question: Question) -> Reading:
        """The reading [S, K] of the frames that it would answer with. It holds one sample's frames at a time."""
        filmed = question.filmed
        renderer = filmed.renderer(_static_scene(question))
        paths = self.imagine(question)
        clips = (filmed.through_model(renderer.frames(paths[sample])) for sample in range(len(paths)))
        return Reading.stack([filmed.read(question.request.branch, clip) for clip in clips])

    def imagine(self, question: Question) -> Trajectory:
        """A future [S, K] for each seed, at the steps that are read."""
        stride = question.branch.stride
        seeds = question.seeds
        actions = np.broadcast_to(question.actions, (len(seeds), *question.actions.shape[-2:]))
        futures = self.belief(question).futures(
            actions.reshape(len(seeds), -1, question.branch.scene.action_space.size), seeds
        )
        return futures[:, stride - 1 :: stride][:, question.steps]

    def belief(self, question: Question) -> Belief:
        """What it makes of a question's context. That is worked out once for all questions that share it."""
        scene = _static_scene(question)
        filmed = question.filmed
        fields = make_prompt(question, self.spec).fields
        shown = fields.get("positions", fields["frames"])
        actions = fields["past_actions"].reshape(-1, question.branch.stride, scene.action_space.size)

        def work() -> Belief:
            return all_estimators()[scene.kind].estimate(scene, filmed, fields, actions)

        return filmed.remember((OBSERVER, scene, shown.tobytes(), actions.tobytes()), work)


def _static_scene(question: Question) -> Scene:
    scene: Scene = question.branch.scene
    return cast(Scene, all_estimators()[scene.kind].static_scene(scene))
