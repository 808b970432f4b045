"""Turn whatever a user named as MODEL into a model."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from wmladder.envs.core.errors import InputError, unknown
from wmladder.ladder.models.builtin import BuiltinModel
from wmladder.ladder.models.flaws import FLAWS
from wmladder.ladder.models.learned import LATENT, LearnedModel
from wmladder.ladder.models.loading import user_code
from wmladder.ladder.models.predictions.folder import FolderOptions, PredictionFolder
from wmladder.ladder.models.remote import RemoteModel
from wmladder.ladder.models.standalone import identify, instantiate
from wmladder.ladder.models.user_model import UserModel
from wmladder.ladder.run.plan import Plan
from wmladder.scenarios.loading.imports import import_attribute

Model = UserModel | BuiltinModel | PredictionFolder
BUILT_IN = (*FLAWS, LATENT)
DEFAULT_TIMEOUT = 1800.0  # s for one call to a model in another Python


def is_folder(model: Any) -> bool:
    return isinstance(model, str | os.PathLike) and model not in BUILT_IN and Path(model).expanduser().is_dir()


@contextmanager
def open_model(
    model: Any,
    plan: Plan,
    options: FolderOptions | None = None,
    python: str | os.PathLike[str] | None = None,
    timeout: float | None = None,
) -> Iterator[Model]:
    """Take a built-in's name, `module:attr`, `file.py:attr`, a checkpoint, a folder, an instance or a factory."""
    if options not in (None, FolderOptions()) and not is_folder(model):
        raise InputError("--fps, --skip-frames and --allow-missing are for a folder of predictions. Leave them out.")
    if timeout is not None and (python is None or not 0 < timeout < 1e7):
        raise InputError("--timeout must be a positive number of seconds, and goes with --python.")
    with _opened(model, plan, options, python, timeout) as opened:
        if plan.outside:
            _require_fit(opened, plan.outside.rig.label)
        yield opened


def _require_fit(model: Model, task: str) -> None:
    """Refuse what has a meaning on the tabletop alone."""
    flawed = isinstance(model, BuiltinModel) and FLAWS[model.name].tabletop_only
    if flawed or isinstance(model, LearnedModel):
        raise InputError(f"{model.name} is made for the tabletop, and not for {task}. Choose another model.")
    if model.spec.action_set or (model.spec.block and "proprio" in model.spec.inputs):
        raise InputError(f"On {task}, a spec can have no action_set, and no block together with proprio. Leave it out.")


@contextmanager
def _opened(
    model: Any, plan: Plan, options: FolderOptions | None, python: str | os.PathLike[str] | None, timeout: float | None
) -> Iterator[Model]:
    if python is not None:
        if not isinstance(model, str) or ":" not in model:
            raise InputError("With --python, name the model as file.py:attr or module:attr.")
        with closing(RemoteModel(str(Path(python).expanduser()), model, timeout or DEFAULT_TIMEOUT)) as remote:
            yield UserModel(remote, model.rpartition(":")[2], remote.identity)
    elif is_folder(model):
        yield PredictionFolder.open(Path(model).expanduser().absolute(), plan, options or FolderOptions())
    else:
        yield _in_this_process(model)


def _in_this_process(model: Any) -> Model:
    if isinstance(model, Model):
        return model
    target = str(model) if isinstance(model, str | os.PathLike) else ""
    if target in FLAWS:
        return BuiltinModel(target)
    if target.lower().endswith(".py"):
        raise InputError(f"Name the model inside the file too, as in {target}:MyModel.")
    if target == LATENT or Path(target).expanduser().is_file():
        return LearnedModel(None if target == LATENT else Path(target).expanduser())
    if isinstance(model, str | os.PathLike) and ":" not in target:
        others = "For your own, give file.py:attr, module:attr, a checkpoint or a folder of predictions."
        raise InputError(f"{unknown('model', target, BUILT_IN)} {others}")
    with user_code("while being loaded"):
        instance = instantiate(import_attribute(target) if target else model)
        return UserModel(instance, target.rpartition(":")[2] or type(instance).__name__, identify(instance, target))
