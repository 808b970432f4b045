"""Load a user's model, and serve it over pipes from another Python.

This file runs by itself, on Python 3.9 with NumPy and without wmladder: `python standalone.py TARGET`.
A message is a line of JSON, followed by the bytes of each array that it mentions.
"""

from __future__ import annotations

import dataclasses
import difflib
import faulthandler
import hashlib
import importlib.machinery
import importlib.util
import inspect
import json
import os
import signal
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import IO, Any

import numpy as np

METHODS = ("predict", "encode", "log_prob", "cost")
HASHED_VALUES = 65_536  # of one array, evenly spread
HASHED_DEPTH = 4  # of attributes within attributes


class NotAModel(Exception):
    """The target cannot be used. The message names the cause and the fix."""


def import_attribute(target: str) -> Any:
    source, _, attribute = target.rpartition(":")
    found = import_source(source)
    for name in attribute.split("."):
        if not hasattr(found, name):
            names = [key for key in dir(found) if key[0] != "_" and not inspect.ismodule(getattr(found, key, None))]
            hint = "".join(f" Did you mean {near!r}?" for near in difflib.get_close_matches(name, names, n=1))
            raise NotAModel(f"{source} has no {name!r}.{hint} Choose from: {', '.join(names)}.")
        found = getattr(found, name)
    return found


def import_source(source: str) -> ModuleType:
    """Import `file.py` or `a.module`. As when a script is run, its neighbours can be imported."""
    path, is_file = Path(source).expanduser(), source.lower().endswith(".py")
    if is_file and not path.is_file():
        raise NotAModel(f"There is no file {path}. Give its path from {Path.cwd()}.")
    for folder in [Path.cwd(), path.resolve().parent][: 1 + is_file]:
        if str(folder) not in sys.path:
            sys.path.insert(0, str(folder))
    if is_file:
        # A name of our own, so that a file called random.py or model.py replaces nothing.
        loader = importlib.machinery.SourceFileLoader(f"_wmladder_user_{path.stem}", str(path))
        spec = importlib.util.spec_from_loader(loader.name, loader)
        assert spec is not None
        module = sys.modules[loader.name] = importlib.util.module_from_spec(spec)
        loader.exec_module(module)
        return module
    if all(part.isidentifier() for part in source.split(".")):
        try:
            return importlib.import_module(source)
        except ModuleNotFoundError as error:
            if not f"{source}.".startswith(f"{error.name}."):
                raise  # the module is there, and one of its own imports is not
    raise NotAModel(f"There is no module {source!r}. Install it, run from its folder, or use path/to/file.py:attr.")


def instantiate(thing: Any) -> Any:
    """Take an instance as it is, and call a class or a factory."""
    if inspect.isclass(thing) or (callable(thing) and not hasattr(thing, "predict")):
        try:
            with suppress(ValueError):  # a built-in, whose signature cannot be read
                inspect.signature(thing).bind()
        except TypeError as error:
            raise NotAModel(
                f"{getattr(thing, '__name__', type(thing).__name__)} cannot be called without arguments ({error}). "
                "Name an object with predict(query), or a class or function that builds one from no arguments."
            ) from None
        thing = thing()
    if not callable(getattr(thing, "predict", None)):
        raise NotAModel(f"A model needs a predict(query) method, and this {type(thing).__name__} has none.")
    return thing


def to_numpy(value: Any) -> Any:
    """Take an array of any library's, on any device."""
    if hasattr(value, "detach"):  # a torch tensor; NumPy has no bfloat16
        value = value.detach().cpu()
        return (value.float() if value.is_floating_point() else value).numpy()
    return np.asarray(value)


def identify(model: Any, target: str = "") -> str:
    """A digest of the model's source files, and of the arrays and floats that it holds, to notice a changed one."""
    digest, files = hashlib.sha256(), [target.rpartition(":")[0]]
    with suppress(TypeError, OSError):
        files.append(inspect.getfile(type(model).predict if hasattr(type(model), "predict") else model.predict))
    for file in files:
        with suppress(OSError):
            digest.update(Path(file).expanduser().read_bytes())
    for array in _numbers(model, HASHED_DEPTH):
        digest.update(array.tobytes())
    return digest.hexdigest()[:16]


def _numbers(value: Any, depth: int) -> Iterator[Any]:
    if isinstance(value, float):
        if abs(value) < 1e9:  # else it is a time of day
            yield np.float64(value)
    elif inspect.isclass(value) or inspect.ismodule(value):
        return
    elif hasattr(value, "dtype") and hasattr(value, "reshape"):
        with suppress(Exception):  # a sparse, quantised or sharded array may not convert
            flat = value.reshape(-1)
            if (array := to_numpy(flat[:: len(flat) // HASHED_VALUES + 1])).dtype.kind != "O":
                yield array
    elif depth:
        if callable(getattr(value, "state_dict", None)):
            with suppress(Exception):  # it may want arguments
                value = value.state_dict()
        inner = value if isinstance(value, (Mapping, list, tuple)) else getattr(value, "__dict__", {})
        for item in list(inner.values()) if isinstance(inner, Mapping) else inner:
            yield from _numbers(item, depth - 1)


def send(pipe: IO[bytes], message: Any) -> None:
    arrays = []

    def describe(value: Any) -> Any:
        if isinstance(value, (set, frozenset)):
            return sorted(value)
        array = to_numpy(value)
        if array.dtype.kind not in "biuf":
            return repr(value)[:60]
        if not array.ndim:
            return array.item()
        arrays.append(np.ascontiguousarray(array))
        return {"$array": array.dtype.str, "shape": array.shape}

    pipe.write(json.dumps(message, default=describe).encode() + b"\n")
    for array in arrays:
        pipe.write(array.reshape(-1).view(np.uint8).data)
    pipe.flush()


def receive(pipe: Any) -> Any:
    """Raises EOFError once the other end has gone."""

    def fill(entry: dict[str, Any]) -> Any:
        if "$array" not in entry:
            return entry
        array = np.empty(entry["shape"], entry["$array"])
        if array.dtype.kind not in "biuf" or pipe.readinto(array.reshape(-1).view(np.uint8)) != array.nbytes:
            raise EOFError
        return array

    line = pipe.readline()
    if not line.endswith(b"\n"):
        raise EOFError
    return json.loads(line, object_hook=fill)


def _as_query(fields: dict[str, Any]) -> SimpleNamespace:
    for item in (item for row in fields["objects"] or () for item in row if item):
        item.update(size=tuple(item["size"]), color=tuple(item["color"]))
    return SimpleNamespace(**fields)


def serve(target: str, replies: IO[bytes], requests: IO[bytes]) -> None:
    try:
        model = instantiate(import_attribute(target))
    except NotAModel as error:
        return send(replies, {"refused": str(error)})
    spec: Any = getattr(model, "spec", None)
    spec = vars(spec) if dataclasses.is_dataclass(spec) else spec
    methods = [name for name in METHODS if callable(getattr(model, name, None))]
    send(replies, {"result": {"spec": spec, "methods": methods, "identity": identify(model, target)}})
    while True:
        try:
            method, *arguments = receive(requests)
        except EOFError:
            return None
        result = getattr(model, method)(*(_as_query(x) if isinstance(x, dict) else x for x in arguments))
        send(replies, {"result": dict(result) if isinstance(result, Mapping) else result})


def main() -> None:
    del sys.path[0]  # this file's neighbours must not shadow the user's modules
    # The pipes move out of reach, so that whatever the model prints or reads, even from C, cannot disturb them.
    replies, requests = os.fdopen(os.dup(1), "wb"), os.fdopen(os.dup(0), "rb")
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    sys.stdout = sys.stderr
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    faulthandler.enable()
    if hasattr(signal, "SIGUSR1"):
        faulthandler.register(signal.SIGUSR1)  # the parent asks where a hung model is
    try:
        serve(sys.argv[1], replies, requests)
    except BaseException:
        traceback.print_exc()
        os._exit(1)  # without waiting for the model's threads


if __name__ == "__main__":
    main()
