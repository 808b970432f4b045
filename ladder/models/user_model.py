"""Put prompts to a user's model, in batches."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from wmladder.envs.core.arrays import Array, Floats, Frames
from wmladder.envs.core.errors import InputError
from wmladder.envs.tabletop.scene import Scene
from wmladder.ladder.core.exchange import Answer, Request
from wmladder.ladder.core.probe_report import ProbeReport
from wmladder.ladder.models.chaining import chain
from wmladder.ladder.models.interface import ModelSpec, Query
from wmladder.ladder.models.loading import user_code
from wmladder.ladder.models.outputs import Output, check_latents, check_output, check_row_values
from wmladder.ladder.models.queries import Prompt, as_given, make_prompt, make_query
from wmladder.ladder.readout.filmed import Reference
from wmladder.ladder.readout.probe.probe import Lesson, Probe, fit_probe

Rows = Sequence[tuple[Prompt, int]]  # each a prompt, and a sample's number


class UserModel:
    """A user's model. It lives in the main process, so it is loaded once and need not be picklable."""

    privileged = False
    in_workers = False

    def __init__(self, model: Any, name: str, identity: str) -> None:
        self.model, self.name, self.identity = model, name, identity
        self.spec = ModelSpec.of(model)
        self.probe_report: ProbeReport | None = None
        self._probe: Probe | None = None
        self._returns: tuple[str, ...] = ()
        self._latent_shape: tuple[int, ...] | None = None

    def has(self, method: str) -> bool:
        return callable(getattr(self.model, method, None))

    def fit_probe(self, lessons: Callable[[], Iterable[Lesson]], scenes: int) -> None:
        self._probe, self.probe_report = fit_probe(self._encode, lessons, scenes)

    def answer(self, prompts: Sequence[Prompt]) -> list[Answer]:
        """Answer prompts that share a horizon."""
        answers = [
            Answer(**outputs, probe_past=self._probe_past(prompt) if "probe" in outputs else None)
            for prompt, outputs in zip(prompts, self._gather(prompts, self._predict), strict=True)
        ]
        # Only now, with every prediction made, may the model see what really happened.
        return [replace(answer, log_prob=self._log_prob(p)) for answer, p in zip(answers, prompts, strict=True)]

    def imagine(self, reference: Reference, request: Request) -> Answer:
        """For a planner's candidates: the model's own costs if it has them, else the steps that are read."""
        prompt = make_prompt(reference, request, self.spec, goal=self.has("cost"))
        if self.has("cost"):
            return Answer(**self._gather([prompt], self._cost)[0])
        return Answer(**self._gather([prompt], self._predict)[0])

    def _gather(self, prompts: Sequence[Prompt], call: Callable[[Rows], Iterable[Output]]) -> list[dict[str, Any]]:
        """Each prompt's outputs, with its samples stacked. They are copies, so a model may reuse its buffers."""
        gathered: list[Output] = [{} for _ in prompts]
        rows = ((index, sample) for index, prompt in enumerate(prompts) for sample in range(len(prompt.seeds)))
        while batch := list(islice(rows, self.spec.max_batch)):
            for (index, sample), output in zip(batch, call([(prompts[i], s) for i, s in batch]), strict=True):
                for name, array in output.items():
                    if sample == 0:
                        gathered[index][name] = np.empty((len(prompts[index].seeds), *array.shape), array.dtype)
                    gathered[index][name][sample] = array
        return gathered

    def _predict(self, rows: Rows) -> Iterator[Output]:
        query, scenes = make_query(rows, self.spec), [prompt.scene for prompt, _ in rows]
        if self.spec.block:
            idle = as_given(np.zeros(rows[0][0].fields["actions"].shape[-1], np.float32), self.spec)
            output = chain(lambda part: self._call(part, scenes), query, self.spec.block, idle)
        else:
            output = self._call(query, scenes)
        for row, (prompt, _) in enumerate(rows):
            steps = slice(None) if len(prompt.steps) == query.horizon else prompt.steps  # a slice copies nothing
            found = {name: array[row, steps] for name, array in output.items()}
            if "positions" in found:
                found["positions"] = found["positions"][:, : len(prompt.scene.bodies)]
            if (latents := found.pop("latents", None)) is not None and self._probe:
                found["probe"] = self._probe.read(prompt.scene, latents)
            yield found

    def _call(self, query: Query, scenes: list[Scene]) -> Output:
        shape = (len(scenes), query.horizon, *query.frames.shape[2:])
        with user_code("in predict"):
            raw = self.model.predict(query)
        output = check_output(raw, shape, self.spec.context, scenes, self._latent_shape)
        if self._returns and tuple(output) != self._returns:
            raise InputError(
                f"predict returned {' and '.join(self._returns)} at first, and then {' and '.join(output)}. "
                "Return the same outputs from every call."
            )
        self._returns = tuple(output)
        return output

    def _cost(self, rows: Rows) -> Iterator[Output]:
        with user_code("in cost"):
            raw = self.model.cost(make_query(rows, self.spec))
        return ({"cost": value} for value in check_row_values(raw, "cost", len(rows)))

    def _encode(self, frames: Frames, actions: Floats) -> Array:
        parts = []
        for rows in (slice(start, start + self.spec.max_batch) for start in range(0, len(frames), self.spec.max_batch)):
            with user_code("in encode"):
                raw = self.model.encode(frames[rows].copy(), as_given(actions[rows], self.spec))
            parts.append(check_latents(raw, "encode", frames[rows].shape[:2], self._latent_shape).copy())
            self._latent_shape = parts[-1].shape[2:]
        return np.concatenate(parts)

    def _probe_past(self, prompt: Prompt) -> Floats:
        """The context as the probe reads it, from which the baselines start."""
        assert self._probe is not None
        latents = self._encode(prompt.fields["frames"][None], prompt.fields["past_actions"][None])
        return self._probe.read(prompt.scene, latents[0])

    def _log_prob(self, prompt: Prompt) -> Floats | None:
        if prompt.outcomes is None or not self.has("log_prob"):
            return None
        found = []
        for start in range(0, len(prompt.outcomes), self.spec.max_batch):
            positions = prompt.outcomes[start : start + self.spec.max_batch].astype(np.float32)
            query = make_query([(prompt, 0)] * len(positions), self.spec)
            with user_code("in log_prob"):
                raw = self.model.log_prob(query, positions)
            found.append(check_row_values(raw, "log_prob", len(positions)))
        return np.concatenate(found)
