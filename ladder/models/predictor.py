"""What every kind of model offers the ladder."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wmladder.envs.core.arrays import Array
from wmladder.envs.core.paths import user_path
from wmladder.envs.core.scene import Scene
from wmladder.envs.core.sizes import FrameSize
from wmladder.ladder.core.exchange import Answer
from wmladder.ladder.core.probe_report import ProbeReport
from wmladder.ladder.models.interface import ModelSpec
from wmladder.ladder.models.question import Question
from wmladder.ladder.readout.probe.probe import ProbeClips
from wmladder.scenarios.core.family import Family


@dataclass(frozen=True)
class FolderOptions:
    """What a user may state about a folder of predictions."""

    fps: float | None = None
    skip_frames: int | None = None
    allow_missing: bool = False


@dataclass(frozen=True)
class Target:
    """What a user gave as MODEL, and all that is needed to open it."""

    model: Any
    family: Family[Any]
    size: FrameSize  # of the suite's frames
    first_questions: Callable[[ModelSpec, int], Iterable[Question]]  # at least that many, from every scenario
    python: str | os.PathLike[str] | None = None
    timeout: float | None = None  # s for one call into that Python
    options: FolderOptions = FolderOptions()

    @property
    def text(self) -> str:
        """The model's name or path, or nothing if an object was given."""
        return str(self.model) if isinstance(self.model, str | os.PathLike) else ""

    @property
    def name(self) -> str:
        """The text, unless it was given as the path of a folder. A built-in model's name comes before a folder's."""
        is_folder_path = isinstance(self.model, os.PathLike) and self.path.is_dir()
        return "" if is_folder_path else self.text

    @property
    def path(self) -> Path:
        return user_path(self.text)


class Predictor(ABC):
    """Answers questions: a user's model, one in another Python, a folder of predictions, or a built-in one."""

    name: str
    spec: ModelSpec
    privileged = False  # it reads the simulator's state
    runs_in_workers = True  # if not, it stays in the main process, and need not be picklable
    live = True  # it can be asked new questions
    made_for: tuple[str, ...] = ()  # the only kinds of world that it suits, unless it suits all
    allows_problems = False  # answers that name problems are scored, and do not stop the run
    settings_digest = ""  # of what it holds that may be a setting, or may be a counter or a process id
    probe_report: ProbeReport | None = None

    @classmethod
    def built_in_names(cls) -> dict[str, str]:
        """The names that stand for models of this class, each with a sentence on what it does."""
        return {}

    @classmethod
    @abstractmethod
    def claims(cls, target: Target) -> bool:
        """Whether a target is for this class to open."""

    @classmethod
    @abstractmethod
    def open(cls, target: Target, stack: ExitStack) -> "Predictor":
        """Open a target that this class claims. Whatever must be closed after the run goes on the stack."""

    @property
    @abstractmethod
    def identity(self) -> str:
        """A text that changes with the model, so that a resumed run notices another."""

    @abstractmethod
    def answer(self, questions: Sequence[Question]) -> list[Answer]:
        """Answer questions that share a horizon."""

    @property
    def surely_draws(self) -> bool:
        """Whether its answers can be expected to hold frames, for estimating memory."""
        return True

    @property
    def paths(self) -> list[Path]:
        """Files or folders that it reads while it answers, which workers must see."""
        return []

    @property
    def wants_probe(self) -> bool:
        """Whether it gives latents, so that `fit_probe` must be called before it is asked."""
        return False

    def fit_probe(self, clips: Callable[[], Iterable[ProbeClips]], scenes: int) -> None:
        """Fit a probe, and set `probe_report`. Each call of `clips` goes through the same `scenes` scenes."""
        raise NotImplementedError(f"{self.name} gives no latents.")

    def nearest_steps(self, question: Question) -> Array:
        """For each step of a first sample, the true step whose latent is nearest to it. -1 is the context's last."""
        raise NotImplementedError(f"{self.name} gives no latents.")

    def suits(self, scene: Scene) -> bool:
        return not self.made_for or scene.kind in self.made_for
