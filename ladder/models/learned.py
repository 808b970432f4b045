"""The learned baseline, or a checkpoint from `wmladder train`, as a model."""

import zipfile
from functools import lru_cache
from pathlib import Path
from typing import Any

from wmladder.envs.core.errors import InputError, need_extra
from wmladder.ladder.models.standalone import identify
from wmladder.ladder.models.user_model import UserModel

LATENT = "latent"
LATENT_SUMMARY = "A small network that learned from pixels and actions. It needs torch."


class LearnedModel(UserModel):
    """It gets what any user's model gets. Being small, it is loaded in every worker, and answers there."""

    in_workers = True

    def __init__(self, checkpoint: Path | None = None) -> None:
        if checkpoint and not zipfile.is_zipfile(checkpoint):
            raise InputError(f"{checkpoint} is not a whole checkpoint from `wmladder train`. Else use file.py:attr.")
        need_extra("torch", "torch")
        from wmladder.ladder.models.latent.model import Latent, shipped

        self.checkpoint = checkpoint and checkpoint.absolute()
        network = Latent(checkpoint) if checkpoint else shipped()
        super().__init__(network, checkpoint.stem if checkpoint else LATENT, identify(network))

    def __reduce__(self) -> tuple[Any, ...]:
        return _loaded, (self.checkpoint, self.identity)


@lru_cache(maxsize=1)
def _loaded(checkpoint: Path | None, identity: str) -> LearnedModel:
    if (model := LearnedModel(checkpoint)).identity != identity:
        raise InputError(f"{checkpoint} changed during the run. Evaluate a copy that stays as it is.")
    return model
