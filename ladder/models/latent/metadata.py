"""The JSON record that a checkpoint stores under the name `about`."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from wmladder.envs.core.errors import InputError

FORMAT = 1
KIND = "latent checkpoint"


@dataclass(frozen=True)
class TrainingSettings:
    """Everything that decides the weights at the end of training."""

    steps: int
    seed: int
    actions: bool  # whether the dynamics are given the actions
    data: str  # SHA-256 of the training set's episodes file


@dataclass(frozen=True)
class CheckpointMetadata:
    """How a checkpoint was trained, and how far."""

    settings: TrainingSettings
    step: int | None = None  # steps done so far; None once training has finished

    def to_dict(self) -> dict[str, Any]:
        """Encode as the stored record."""
        record: dict[str, Any] = {
            "format": FORMAT,
            "kind": KIND,
            "steps": self.settings.steps,
            "seed": self.settings.seed,
            "actions": self.settings.actions,
            "data": self.settings.data,
        }
        if self.step is not None:
            record["step"] = self.step
        return record

    @classmethod
    def from_dict(cls, record: Mapping[str, Any], path: Path) -> Self:
        """Decode a stored record. `path` names the file in errors."""
        if record.get("kind") != KIND:
            raise InputError(f"{path} is not a checkpoint from `wmladder train`. For your own model, use file.py:attr.")
        if record["format"] > FORMAT:
            raise InputError(
                f"{path} has format {record['format']}, and this wmladder reads up to {FORMAT}. Upgrade wmladder."
            )
        settings = TrainingSettings(
            steps=record["steps"], seed=record["seed"], actions=record["actions"], data=record["data"]
        )
        return cls(settings, record.get("step"))
