"""Put questions to a user's model, in batches."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from wmladder.envs.core.arrays import Array, Floats, Frames
from wmladder.envs.core.errors import InputError
from wmladder.envs.core.paths import user_path
from wmladder.envs.core.scene import Scene
from wmladder.ladder.core.exchange import Answer
from wmladder.ladder.models.chaining import chain
from wmladder.ladder.models.identity import all_held, digest_settings, identify
from wmladder.ladder.models.interface import ModelSpec, Query
from wmladder.ladder.models.latents import LatentReader
from wmladder.ladder.models.loading import UserCode
from wmladder.ladder.models.outputs import Output, check_latents, check_output, check_row_values
from wmladder.ladder.models.predictor import Predictor, Target
from wmladder.ladder.models.queries import (
    PromptRow,
    encode_arguments,
    goal_of,
    log_prob_arguments,
    make_prompt,
    make_query,
)
from wmladder.ladder.models.question import Prompt, Question
from wmladder.ladder.models.remote import RemoteModel
from wmladder.ladder.models.standalone import instantiate, load, model_name
from wmladder.ladder.models.torch_model import TorchModel
from wmladder.ladder.models.torch_modes import (
    TRAINING_MODE_WARNING,
    acts_as_in_training,
    modes_handed_back,
    modules_in,
    statistics_handed_back,
)
from wmladder.ladder.readout.probe.familiar import sketched
from wmladder.ladder.readout.probe.probe import ProbeClips
from wmladder.scenarios.core.own_folder import OwnFolder

DEFAULT_TIMEOUT = 1800.0  # s for one call to a model in another Python


class UserModel(Predictor):
    """An object with `predict(query)`. It lives in the main process, so it is loaded once and need not be picklable."""

    runs_in_workers = False

    def __init__(self, model: Any, name: str, identity: str, settings_digest: str = "") -> None:
        self.model = model
        self.settings_digest = settings_digest
        self._folder = OwnFolder()
        self.name = name
        self.spec = ModelSpec.of(model)
        self._identity = identity
        self._reader: LatentReader | None = None
        self._output_names: tuple[str, ...] = ()  # that its first call returned
        self._latent_shape: tuple[int, ...] | None = None
        if "latents" in self.spec.inputs and not self.has("encode"):
            raise InputError(
                "The spec's inputs name latents, and the model has no encode(frames, actions) to give them."
            )

    @classmethod
    def claims(cls, target: Target) -> bool:
        """An instance, a class or a factory, or `file.py:attr` or `module:attr`, with any `@checkpoint`."""
        if not isinstance(target.model, str | os.PathLike):
            return True
        return ":" in target.text and not target.text.lower().endswith(".py")

    @classmethod
    def open(cls, target: Target, stack: ExitStack) -> Predictor:
        folder = OwnFolder()
        with UserCode("while being loaded", folder):
            instance, text = load(target.text) if target.text else (instantiate(target.model), "")
            name = model_name(target.text) or type(instance).__name__
            opened = cls(instance, name, identify(instance, text), digest_settings(instance))
        opened._folder = folder
        _guard_networks(instance, stack)
        return opened

    @property
    def identity(self) -> str:
        return self._identity

    @property
    def surely_draws(self) -> bool:
        """A model that takes states or gives latents may draw nothing."""
        return not self.has("encode") and not {"positions", "proprio"} & set(self.spec.inputs)

    @property
    def wants_probe(self) -> bool:
        return self.has("encode")

    def has(self, method: str) -> bool:
        return callable(getattr(self.model, method, None))

    def fit_probe(self, clips: Callable[[], Iterable[ProbeClips]], scenes: int) -> None:
        self._reader = LatentReader(self._encode, self.spec.context, clips, scenes)
        self.probe_report = self._reader.report

    def answer(self, questions: Sequence[Question]) -> list[Answer]:
        if questions[0].request.plans is not None:
            return [self._answer_plans(question) for question in questions]
        prompts = [self._prompt(question) for question in questions]
        gathered = self._gather(prompts, self._predict)
        # Only now, with every prediction made, may the model see what really happened.
        answers = []
        for question, prompt, outputs in zip(questions, prompts, gathered, strict=True):
            answer = self._with_latents_read(question, prompt, outputs)
            answers.append(replace(answer, log_prob=self._log_prob(prompt)))
        return answers

    def nearest_steps(self, question: Question) -> Array:
        assert self._reader is not None
        (output,) = self._predict([(self._prompt(question), 0)])
        return self._reader.nearest_steps(question, output["latents"])

    def _prompt(self, question: Question, *, goal: bool = False) -> Prompt:
        """A context is encoded once, however many samples or plans follow it."""
        prompt = question.prompt or make_prompt(question, self.spec, goal=goal)
        if "latents" not in self.spec.inputs:
            return prompt
        return replace(prompt, fields={**prompt.fields, "latents": self._context_latents(prompt)})

    def _context_latents(self, prompt: Prompt) -> Array:
        if "latents" in prompt.fields:
            return prompt.fields["latents"]
        return np.asarray(self._encode(prompt.fields["frames"][None], prompt.fields["past_actions"][None])[0])

    def _with_latents_read(self, question: Question, prompt: Prompt, outputs: dict[str, Any]) -> Answer:
        samples = outputs.pop("latents", None)
        if samples is None or self._reader is None:
            return Answer(**outputs)
        probe = np.stack([self._reader.positions(question, sample) for sample in samples])
        if question.request.plans is not None:
            return Answer(**outputs, probe=probe)
        context = self._context_latents(prompt)
        latents = self._reader.compare(question, samples[0], context) if question.request.compared else None
        return Answer(
            **outputs, probe=probe, probe_past=self._reader.past_positions(question, context), latents=latents
        )

    def _answer_plans(self, question: Question) -> Answer:
        """The costs of a planner's candidates, or else the steps that are read of each."""
        has_cost = self.has("cost")
        prompt = self._prompt(question, goal=has_cost)
        (outputs,) = self._gather([prompt], self._cost if has_cost else self._predict)
        if not question.request.by_goal_latent:
            return self._with_latents_read(question, prompt, outputs)
        goal = question.filmed.remember("goal", partial(goal_of, question))
        assert self._reader is not None and goal is not None
        return Answer(cost=self._reader.goal_distances(goal["image"], question, sketched(outputs["latents"][:, -1])))

    def _gather(
        self, prompts: Sequence[Prompt], call: Callable[[Sequence[PromptRow]], Iterable[Output]]
    ) -> list[dict[str, Any]]:
        """Each prompt's outputs, with its samples stacked. They are copies, so a model may reuse its buffers."""
        gathered: list[Output] = [{} for _ in prompts]
        for batch in self._calls(prompts):
            outputs = call([(prompts[index], sample) for index, sample in batch])
            for (index, sample), output in zip(batch, outputs, strict=True):
                for name, array in output.items():
                    if sample == 0:
                        gathered[index][name] = np.empty((len(prompts[index].seeds), *array.shape), array.dtype)
                    gathered[index][name][sample] = array
        return gathered

    def _calls(self, prompts: Sequence[Prompt]) -> list[list[tuple[int, int]]]:
        """The rows of each call, as indices of a prompt and of its sample. Second halves come after all else."""
        first: list[tuple[int, int]] = []
        second: list[tuple[int, int]] = []
        for index, prompt in enumerate(prompts):
            places = [(index, sample) for sample in range(len(prompt.seeds))]
            split = max(len(places) // 2, 1) if prompt.halved else len(places)
            first += places[:split]
            second += places[split:]
        return [places[rows] for places in (first, second) for rows in self._batches(len(places))]

    def _predict(self, rows: Sequence[PromptRow]) -> Iterator[Output]:
        """Each row's output, cut to its own bodies and to the steps that are read."""
        query = make_query(rows, self.spec)
        scenes = [prompt.scene for prompt, _ in rows]
        call = partial(self._call_predict, scenes)
        output = chain(call, query, self.spec, scenes) if self.spec.block else call(query)
        for row, (prompt, _) in enumerate(rows):
            steps = slice(None) if len(prompt.steps) == query.horizon else prompt.steps  # a slice copies nothing
            own = {name: array[row, steps] for name, array in output.items()}
            if "positions" in own:
                own["positions"] = own["positions"][:, : len(prompt.scene.bodies)]
            yield own

    def _call_predict(self, scenes: list[Scene], query: Query) -> Output:
        shape = (len(scenes), query.horizon, *query.frames.shape[2:])
        with UserCode("in predict", self._folder, query):
            raw = self.model.predict(query)
        output = check_output(raw, shape, self.spec.context, scenes, self._latent_shape)
        if self._output_names and tuple(output) != self._output_names:
            raise InputError(
                f"predict returned {' and '.join(self._output_names)} at first, and then {' and '.join(output)}. "
                "Return the same outputs from every call."
            )
        self._output_names = tuple(output)
        return output

    def _cost(self, rows: Sequence[PromptRow]) -> list[Output]:
        query = make_query(rows, self.spec)
        with UserCode("in cost", self._folder, query):
            raw = self.model.cost(query)
        return [{"cost": value} for value in check_row_values(raw, "cost", len(rows))]

    def _encode(self, frames: Frames, actions: Floats) -> Array:
        parts = []
        for rows in self._batches(len(frames)):
            with UserCode("in encode", self._folder):
                raw = self.model.encode(*encode_arguments(frames[rows], actions[rows], self.spec))
            latents = check_latents(raw, "encode", frames[rows].shape[:2], self._latent_shape)
            self._latent_shape = latents.shape[2:]
            parts.append(latents.copy())
        return np.concatenate(parts)

    def _log_prob(self, prompt: Prompt) -> Floats | None:
        if prompt.outcomes is None or not self.has("log_prob"):
            return None
        parts = []
        for runs in self._batches(len(prompt.outcomes)):
            query, positions = log_prob_arguments(prompt, runs, self.spec)
            count = len(positions)
            with UserCode("in log_prob", self._folder, query):
                raw = self.model.log_prob(query, positions)
            parts.append(check_row_values(raw, "log_prob", count))
        return np.concatenate(parts)

    def _batches(self, rows: int) -> list[slice]:
        return [slice(start, start + self.spec.max_batch) for start in range(0, rows, self.spec.max_batch)]


def _guard_networks(model: Any, stack: ExitStack) -> None:
    """Have a model's torch modules handed back as they are, and warn of any that is in training mode."""
    modules = modules_in(model)
    stack.enter_context(modes_handed_back(modules))
    stack.enter_context(statistics_handed_back(modules))
    wrapped = {id(module) for held in all_held(model) if isinstance(held, TorchModel) for module in modules_in(held)}
    if any(acts_as_in_training(module) for module in modules if id(module) not in wrapped):
        print(TRAINING_MODE_WARNING, file=sys.stderr)


class RemoteUserModel(UserModel):
    """A user's model that runs in another Python."""

    @classmethod
    def claims(cls, target: Target) -> bool:
        return target.python is not None

    @classmethod
    def open(cls, target: Target, stack: ExitStack) -> Predictor:
        assert target.python is not None
        if not isinstance(target.model, str) or ":" not in target.text:
            raise InputError("With --python, name the model as file.py:attr or module:attr.")
        python = str(user_path(target.python))
        remote = stack.enter_context(closing(RemoteModel(python, target.text, target.timeout or DEFAULT_TIMEOUT)))
        return cls(remote, model_name(target.text), remote.identity, remote.settings_digest)
