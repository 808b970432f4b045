"""Put prompts to a user's model, in batches."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from wmladder.envs.arrays import Floats
from wmladder.envs.errors import InputError
from wmladder.ladder.exchange import Answer
from wmladder.ladder.models.interface import ModelSpec
from wmladder.ladder.models.loading import user_code
from wmladder.ladder.models.outputs import check_output, check_row_values
from wmladder.ladder.models.queries import Prompt, make_query


class UserModel:
    """A user's model. It lives in the main process, so it is loaded once and need not be picklable."""

    privileged = False

    def __init__(self, model: Any, name: str) -> None:
        self.model, self.name = model, name
        self.spec = ModelSpec.of(model)
        self._returns: tuple[str, ...] = ()

    def answer(self, prompts: Sequence[Prompt]) -> list[Answer]:
        """Answer prompts that share a horizon."""
        answers: dict[int, Answer] = {}
        rows = ((index, sample) for index, prompt in enumerate(prompts) for sample in range(len(prompt.seeds)))
        while batch := list(islice(rows, self.spec.max_batch)):
            output = self._predict([(prompts[index], sample) for index, sample in batch])
            for row, (index, sample) in enumerate(batch):
                if sample == 0:
                    answers[index] = _blank_answer(prompts[index], output)
                # These are copies, so a model may reuse its output buffer.
                frames, positions = answers[index].frames, answers[index].positions
                if frames is not None and output.frames is not None:
                    frames[sample] = output.frames[row]
                if positions is not None and output.positions is not None:
                    positions[sample] = output.positions[row, :, : positions.shape[2]]
        # Only now, with every prediction made, may the model see what really happened.
        return [replace(answers[index], log_prob=self._log_prob(prompt)) for index, prompt in enumerate(prompts)]

    def _log_prob(self, prompt: Prompt) -> Floats | None:
        if prompt.outcomes is None or not callable(getattr(self.model, "log_prob", None)):
            return None
        found = []
        for start in range(0, len(prompt.outcomes), self.spec.max_batch):
            positions = prompt.outcomes[start : start + self.spec.max_batch].astype(np.float32)
            query = make_query([(prompt, 0)] * len(positions), self.spec)
            with user_code("in log_prob"):
                raw = self.model.log_prob(query, positions)
            found.append(check_row_values(raw, "log_prob", len(positions)))
        return np.concatenate(found)

    def _predict(self, rows: Sequence[tuple[Prompt, int]]) -> Answer:
        query = make_query(rows, self.spec)
        shape = (len(rows), query.horizon, *query.frames.shape[2:])
        with user_code("in predict"):
            raw = self.model.predict(query)
        output = check_output(raw, shape, self.spec.context, [len(prompt.objects) for prompt, _ in rows])
        returns = tuple(output.outputs)
        if self._returns and returns != self._returns:
            raise InputError(
                f"predict returned {' and '.join(self._returns)} at first, and then {' and '.join(returns)}. "
                "Return the same outputs from every call."
            )
        self._returns = returns
        return output


def _blank_answer(prompt: Prompt, like: Answer) -> Answer:
    samples, horizon = len(prompt.seeds), len(prompt.fields["actions"])
    return Answer(
        frames=None if like.frames is None else np.empty((samples, *like.frames.shape[1:]), np.uint8),
        positions=None if like.positions is None else np.empty((samples, horizon, len(prompt.objects), 3)),
    )
