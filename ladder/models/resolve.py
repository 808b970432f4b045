"""Turn whatever a user named as MODEL into a model."""

import os
from typing import Any

from wmladder.envs.errors import InputError, unknown
from wmladder.ladder.models.adapter import UserModel
from wmladder.ladder.models.builtin import BuiltinModel
from wmladder.ladder.models.flaws import FLAWS
from wmladder.ladder.models.loading import import_attribute, instantiate

Model = UserModel | BuiltinModel


def resolve_model(model: Any) -> Model:
    """Take a built-in's name, `module:attr`, `file.py:attr`, or an instance, class or factory."""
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
    raise InputError(f"{unknown('model', target, FLAWS)} For your own, use file.py:attr or module:attr.")
