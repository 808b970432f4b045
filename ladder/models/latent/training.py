"""`wmladder train`."""

import math
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from wmladder.envs.core.errors import InputError
from wmladder.ladder.models.latent.lessons import DynamicsLoss, Labels, PerceptionLoss
from wmladder.ladder.models.latent.network import Network, read_checkpoint, save_checkpoint
from wmladder.scenarios.core import limits
from wmladder.scenarios.runtime.files import claim_file
from wmladder.scenarios.runtime.progress import progress_bars
from wmladder.scenarios.store.dataset import load
from wmladder.scenarios.store.layout import episodes_file

STEPS = (10, 10_000_000)
SEEING_SHARE = 0.2  # of the steps
LEARNING_RATE = 3e-3
WARM_UP = 50  # steps
SAVE_EVERY = 30.0  # s


def train(folder: Path, out: Path, steps: int, seed: int, *, actions: bool = True, progress: bool = True) -> None:
    """Train, on a GPU if there is one. The same call resumes, and on a CPU ends with the same weights."""
    dataset, unfinished = load(folder), out.with_name(f"{out.name}.unfinished")
    if dataset.manifest["settings"].get("outside"):
        raise InputError(f"{folder} holds an outside task, and this network is made for the tabletop. Give other data.")
    settings = {
        "steps": limits.whole_number("steps", steps, STEPS),
        "seed": limits.whole_number("seed", seed, limits.SEED),
        "actions": actions,
        "data": dataset.manifest["files"][episodes_file("train")]["sha256"],
    }
    first = round(SEEING_SHARE * steps)
    totals = {
        "Reading labels": len(dataset),
        "Learning to see": first,
        "Encoding": len(dataset),
        "Learning dynamics": steps - first,
    }
    with claim_file(out), progress_bars(totals, show=progress) as advance:
        if out.exists():
            raise InputError(f"{out} exists. Choose another name.")
        run, labels = _Run(unfinished, settings), []
        for episode in dataset:
            labels.append(Labels.of(episode))
            advance("Reading labels", 1)
        run.learn(PerceptionLoss(run.network, dataset, labels), range(first), partial(advance, "Learning to see"))
        lesson = DynamicsLoss(run.network, dataset, labels, actions=actions, advance=partial(advance, "Encoding", 1))
        run.learn(lesson, range(first, steps), partial(advance, "Learning dynamics"))
        save_checkpoint(out, settings, run.network.state_dict())
        unfinished.unlink()


class _Run:
    """A network in training, which is saved now and then. Each step's batch follows from its number alone."""

    def __init__(self, path: Path, settings: dict[str, Any]) -> None:
        self._path, self._settings, self._step = path, settings, 0
        with torch.random.fork_rng():
            torch.manual_seed(settings["seed"])
            self.network = Network().to("cuda" if torch.cuda.is_available() else "cpu")
        self._optimizer = torch.optim.AdamW(self.network.parameters(), betas=(0.9, 0.98), weight_decay=0.01)
        if path.exists():
            self._resume()

    def learn(self, lesson: PerceptionLoss | DynamicsLoss, steps: range, advance: Callable[[int], None]) -> None:
        advance(min(self._step, steps.stop) - steps.start)
        saved = time.monotonic()
        for step in range(self._step, steps.stop):
            done = step - steps.start
            rate = min((done + 1) / WARM_UP, 0.51 + 0.49 * math.cos(math.pi * done / len(steps)))
            self._optimizer.param_groups[0]["lr"] = LEARNING_RATE * rate
            self._optimizer.zero_grad()
            lesson.loss(np.random.default_rng((self._settings["seed"], step)), done / len(steps)).backward()  # type: ignore[no-untyped-call]
            for part in lesson.module.children():  # so that one part's large gradient does not stall the rest
                torch.nn.utils.clip_grad_norm_(part.parameters(), 1.0)
            self._optimizer.step()
            self._step = step + 1
            if self._step == steps.stop or time.monotonic() - saved > SAVE_EVERY:
                self._save()
                saved = time.monotonic()
            advance(1)

    def _save(self) -> None:
        state = self._optimizer.state_dict()["state"]
        moments = {f"optimizer/{i}/{name}": value for i, entry in state.items() for name, value in entry.items()}
        save_checkpoint(self._path, self._settings | {"step": self._step}, self.network.state_dict() | moments)

    def _resume(self) -> None:
        about, tensors = read_checkpoint(self._path)
        if changed := [key for key, value in self._settings.items() if about[key] != value]:
            raise InputError(f"{self._path} was started with other {changed[0]}. Use the same settings, or delete it.")
        state = self._optimizer.state_dict()
        for key in [key for key in tensors if key.startswith("optimizer/")]:
            _, index, name = key.split("/")
            state["state"].setdefault(int(index), {})[name] = tensors.pop(key)
        self.network.load_state_dict(tensors)
        self._optimizer.load_state_dict(state)
        self._step = about["step"]
