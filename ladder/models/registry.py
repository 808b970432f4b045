"""The kinds of predictor, and opening whatever a user gave as MODEL."""

import copy
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from wmladder.envs.core.errors import InputError, unknown
from wmladder.ladder.models.builtin import BuiltinModel
from wmladder.ladder.models.encoded import EncodedModel
from wmladder.ladder.models.fitting import fitted_spec
from wmladder.ladder.models.learned import LearnedModel
from wmladder.ladder.models.observer.model import Observer
from wmladder.ladder.models.predictions.folder import PredictionFolder
from wmladder.ladder.models.predictor import FolderOptions, Predictor, Target
from wmladder.ladder.models.spoiled import SpoiledModel
from wmladder.ladder.models.user_model import RemoteUserModel, UserModel
from wmladder.scenarios.core.family import Family

MAX_TIMEOUT = 1e7  # s

# The first that claims a target opens it.
_PREDICTORS: list[type[Predictor]] = [
    RemoteUserModel,
    SpoiledModel,
    BuiltinModel,
    Observer,
    EncodedModel,
    LearnedModel,
    PredictionFolder,
    UserModel,
]


def register_predictor(predictor: type[Predictor]) -> None:
    """Add a kind of predictor. It is asked before the built-in ones whether it claims a target."""
    _PREDICTORS.insert(0, predictor)


def all_predictors() -> list[type[Predictor]]:
    return list(_PREDICTORS)


def built_in_models() -> dict[str, str]:
    """Every built-in model's name, with a sentence on what it does."""
    models: dict[str, str] = {}
    for predictor in reversed(_PREDICTORS):
        models.update(predictor.built_in_names())
    return models


def predictor_class(target: Target) -> type[Predictor]:
    """The class that opens a target."""
    if isinstance(target.model, Predictor):
        return type(target.model)
    for predictor in _PREDICTORS:
        if predictor.claims(target):
            return predictor
    if target.text.lower().endswith(".py"):
        raise InputError(f"Name the model inside the file too, as in {target.text}:MyModel.")
    others = "For your own, give file.py:attr, module:attr, a checkpoint or a folder of predictions."
    raise InputError(f"{unknown('model', target.text, built_in_models())} {others}")


@contextmanager
def open_predictor(target: Target) -> Iterator[Predictor]:
    """Open a target, and fit it to the run's world."""
    opener = predictor_class(target)
    if target.options != FolderOptions() and opener.live:
        raise InputError("--fps, --skip-frames and --allow-missing are for a folder of predictions. Leave them out.")
    if target.timeout is not None and (target.python is None or not 0 < target.timeout < MAX_TIMEOUT):
        raise InputError("--timeout must be a positive number of seconds, and goes with --python.")
    with ExitStack() as stack:
        predictor = target.model if isinstance(target.model, Predictor) else opener.open(target, stack)
        yield fitted_to(predictor, target.family)


def fitted_to(predictor: Predictor, family: Family[Any]) -> Predictor:
    """The predictor with no more context than the world's scenes have, unless it cannot act in that world."""
    if not predictor.suits(family.world):
        kinds = " and the ".join(predictor.made_for)
        raise InputError(f"{predictor.name} is made for the {kinds}, and not for {family.label}. Choose another model.")
    spec = fitted_spec(predictor.spec, family)
    if spec == predictor.spec:
        return predictor
    fitted = copy.copy(predictor)
    fitted.spec = spec
    return fitted
