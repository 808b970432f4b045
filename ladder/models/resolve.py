"""Turn whatever a user named as MODEL into a model."""

import os
from pathlib import Path
from typing import Any

from wmladder.envs.errors import InputError, unknown
from wmladder.ladder.models.adapter import UserModel
from wmladder.ladder.models.builtin import BuiltinModel
from wmladder.ladder.models.flaws import FLAWS
from wmladder.ladder.models.loading import import_attribute, instantiate
from wmladder.ladder.predictions.folder import FolderOptions, PredictionFolder
from wmladder.ladder.run.plan import Plan

Model = UserModel | BuiltinModel | PredictionFolder


def is_folder(model: Any) -> bool:
    return isinstance(model, str | os.PathLike) and model not in FLAWS and Path(model).expanduser().is_dir()


def resolve_model(model: Any, plan: Plan, options: FolderOptions | None = None) -> Model:
    """Take a built-in's name, `module:attr`, `file.py:attr`, a folder, or an instance, class or factory."""
    if is_folder(model):
        return PredictionFolder.open(Path(model).expanduser(), plan, options or FolderOptions())
    if options not in (None, FolderOptions()):
        raise InputError("--fps, --skip-frames and --allow-missing are for a folder of predictions. Leave them out.")
    if isinstance(model, Model):
        return model
    if not isinstance(model, str | os.PathLike):
        instance = instantiate(model)
        return UserModel(instance, type(instance).__name__)
    target = str(model)
    if target in FLAWS:
        return BuiltinModel(target)
    if target.lower().endswith(".py"):
        raise InputError(f"Name the model inside the file too, as in {target}:MyModel.")
    if ":" in target:
        return UserModel(instantiate(import_attribute(target)), target.rpartition(":")[2])
    raise InputError(
        f"{unknown('model', target, FLAWS)} For your own, use file.py:attr, module:attr or a folder of predictions."
    )
