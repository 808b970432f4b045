"""The learned baseline, or a checkpoint from `wmladder train`, as a predictor."""

import zipfile
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path
from typing import Any

from wmladder.envs.core.errors import InputError, need_extra
from wmladder.ladder.models.identity import identify
from wmladder.ladder.models.predictor import Predictor, Target
from wmladder.ladder.models.user_model import UserModel

LATENT = "latent"


class LearnedModel(UserModel):
    """It gets what any user's model gets. Being small, it is loaded in every worker, and answers there."""

    runs_in_workers = True
    made_for = ("tabletop",)

    def __init__(self, checkpoint: Path | None = None) -> None:
        if checkpoint and not zipfile.is_zipfile(checkpoint):
            raise InputError(f"{checkpoint} is not a whole checkpoint from `wmladder train`. Else use file.py:attr.")
        need_extra("torch", "torch")
        from wmladder.ladder.models.latent.model import Latent, shipped

        self._checkpoint = checkpoint.absolute() if checkpoint else None
        network = Latent(checkpoint) if checkpoint else shipped()
        super().__init__(network, checkpoint.stem if checkpoint else LATENT, identify(network))

    def __reduce__(self) -> tuple[Any, ...]:
        return _load_in_worker, (self._checkpoint, self.identity)

    @classmethod
    def built_in_names(cls) -> dict[str, str]:
        return {LATENT: "A small network that learned from pixels and actions. It needs torch."}

    @classmethod
    def claims(cls, target: Target) -> bool:
        return target.name == LATENT or (target.path.is_file() and target.path.suffix.lower() != ".py")

    @classmethod
    def open(cls, target: Target, stack: ExitStack) -> Predictor:
        return cls(None if target.name == LATENT else target.path)


@lru_cache(maxsize=1)
def _load_in_worker(checkpoint: Path | None, identity: str) -> LearnedModel:
    model = LearnedModel(checkpoint)
    if model.identity != identity:
        raise InputError(f"{checkpoint} changed during the run. Evaluate a copy that stays as it is.")
    return model
