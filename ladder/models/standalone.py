"""Load a user's model, and serve it over pipes from another Python.

This file runs by itself, on Python 3.9 with NumPy and without wmladder: `python standalone.py TARGET`.
"""

from __future__ import annotations

import dataclasses
import importlib.util
import inspect
import re
import sys
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any

METHODS = ("predict", "encode", "log_prob", "cost")
WITH_CHECKPOINT = re.compile(r"((?:.+?\.py|[\w.]+):[\w.]+)@(.+)", re.IGNORECASE)


def _load_by_path(name: str, path: Path) -> Any:
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None and spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


if __package__:
    from wmladder.envs.core import imports, pipes
    from wmladder.ladder.models import identity
else:  # run as a script, by a Python that may not have wmladder
    imports = _load_by_path("_wmladder_imports", Path(__file__).resolve().parents[2] / "envs/core/imports.py")
    pipes = _load_by_path("_wmladder_pipes", Path(__file__).resolve().parents[2] / "envs/core/pipes.py")
    identity = _load_by_path("_wmladder_identity", Path(__file__).resolve().with_name("identity.py"))

identify = identity.identify
to_numpy = identity.to_numpy
send = partial(pipes.send, to_numpy=to_numpy)


def split_checkpoint(target: str) -> tuple[str, str]:
    """Split `file.py:attr@checkpoint` at its `@`. Any other target has no checkpoint."""
    match = WITH_CHECKPOINT.fullmatch(target)
    return (match[1], match[2]) if match else (target, "")


def model_name(target: str) -> str:
    """What results call a model: its attribute, with any checkpoint."""
    source, checkpoint = split_checkpoint(target)
    attribute = source.rpartition(":")[2]
    return f"{attribute}@{checkpoint}" if checkpoint else attribute


def load(target: str) -> tuple[Any, str]:
    """Return the model that a target names, and its `file.py:attr` in a form that holds in any working folder."""
    source, checkpoint = split_checkpoint(target)
    source = imports.with_absolute_path(source)
    if not checkpoint:
        return instantiate(imports.import_attribute(source)), source
    path = Path(checkpoint).expanduser().absolute()
    if not path.exists():
        raise imports.BadTarget(f"There is no checkpoint {checkpoint}. Give its path from {Path.cwd()}.")
    factory = imports.import_attribute(source)
    try:
        inspect.signature(factory).bind(str(path))
    except TypeError as error:
        raise imports.BadTarget(
            f"{model_name(source)} cannot be called with a checkpoint's path ({error}). "
            "Name a class or a function that takes the path, and builds the model."
        ) from None
    return instantiate(factory(str(path))), source


def instantiate(candidate: Any) -> Any:
    """Return a model: an instance as it is, or what a class or a factory builds from no arguments."""
    is_network = hasattr(candidate, "state_dict") and not inspect.isclass(candidate)
    is_factory = inspect.isclass(candidate) or (callable(candidate) and not hasattr(candidate, "predict"))
    if is_factory and not is_network:
        _require_no_arguments(candidate)
        model = candidate()
    else:
        model = candidate
    if not callable(getattr(model, "predict", None)):
        problem = f"A model needs a predict(query) method, and this {type(model).__name__} has none."
        fix = " Wrap a torch network as wmladder.TorchModel(network)." if hasattr(model, "state_dict") else ""
        raise imports.BadTarget(problem + fix)
    return model


def _require_no_arguments(factory: Any) -> None:
    try:
        inspect.signature(factory).bind()
    except ValueError:
        pass  # a built-in's signature cannot be read
    except TypeError as error:
        name = getattr(factory, "__name__", type(factory).__name__)
        raise imports.BadTarget(
            f"{name} cannot be called without arguments ({error}). "
            "Name an object with predict(query), or a class or function that builds one from no arguments. "
            f"To give it a checkpoint's path, write {name}@PATH."
        ) from None


def declared_spec(model: Any) -> Any:
    """Return a model's `spec`, or None if it has none. What a property raises is not taken for having none."""
    declared = inspect.getattr_static(model, "spec", None)
    if declared is None or inspect.ismemberdescriptor(declared):
        return getattr(model, "spec", None)
    return model.spec


def _as_query(fields: dict[str, Any]) -> SimpleNamespace:
    """Rebuild a query from its fields, with the tuples that JSON turned into lists."""
    for row in fields["objects"] or ():
        for item in row:
            if item:
                item["size"] = tuple(item["size"])
                item["color"] = tuple(item["color"])
    return SimpleNamespace(**fields)


def _describe_model(model: Any, target: str) -> dict[str, Any]:
    spec: Any = declared_spec(model)
    if dataclasses.is_dataclass(spec):
        spec = vars(spec)
    methods = [name for name in METHODS if callable(getattr(model, name, None))]
    return {
        "spec": spec,
        "methods": methods,
        "identity": identify(model, target),
        "settings_digest": identity.digest_settings(model),
    }


def serve(target: str, replies: IO[bytes], requests: IO[bytes]) -> None:
    """Load a model, describe it, and answer calls of its methods until the requests end."""
    try:
        model, target = load(target)
    except imports.BadTarget as error:
        send(replies, {"refused": str(error)})
        return
    send(replies, {"result": _describe_model(model, target)})
    while True:
        try:
            method, *values = pipes.receive(requests)
        except EOFError:
            return
        arguments = [_as_query(value) if isinstance(value, dict) else value for value in values]
        result = getattr(model, method)(*arguments)
        if isinstance(result, Mapping):
            result = dict(result)
        send(replies, {"result": result})


def main() -> None:
    """Serve the model that the command line names."""
    del sys.path[0]  # this file's neighbours must not shadow the user's modules
    pipes.run_as_child(partial(serve, sys.argv[1]))


if __name__ == "__main__":
    main()
