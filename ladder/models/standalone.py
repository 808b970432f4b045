"""Load a user's model, and serve it over pipes from another Python.

This file runs by itself, on Python 3.9 with NumPy and without wmladder: `python standalone.py TARGET`.
A message is a line of JSON, followed by the bytes of each array that it mentions.
"""

from __future__ import annotations

import dataclasses
import faulthandler
import hashlib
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
from types import SimpleNamespace
from typing import IO, Any

import numpy as np

METHODS = ("predict", "encode", "log_prob", "cost")
NUMERIC_KINDS = "biuf"  # NumPy's codes for bool, int, unsigned int and float
MAX_REPR_LENGTH = 60  # characters sent in place of a value that is not numeric

DIGEST_LENGTH = 16  # hexadecimal digits
HASHED_VALUES = 65_536  # values hashed from one array, evenly spread
HASHED_DEPTH = 4  # levels of attributes within attributes
MIN_TIMESTAMP = 1e9  # s since 1970; a float this large is taken for a time, which differs in every run

STDIN = 0
STDOUT = 1
STDERR = 2


def _load_by_path(name: str, path: Path) -> Any:
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None and spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


if __package__:
    from wmladder.scenarios.loading import imports
else:  # run as a script, by a Python that may not have wmladder
    imports = _load_by_path("_wmladder_imports", Path(__file__).resolve().parents[2] / "scenarios/loading/imports.py")


def instantiate(candidate: Any) -> Any:
    """Return a model: an instance as it is, or what a class or a factory builds from no arguments."""
    is_factory = inspect.isclass(candidate) or (callable(candidate) and not hasattr(candidate, "predict"))
    if is_factory:
        _require_no_arguments(candidate)
        model = candidate()
    else:
        model = candidate
    if not callable(getattr(model, "predict", None)):
        raise imports.BadTarget(f"A model needs a predict(query) method, and this {type(model).__name__} has none.")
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
            "Name an object with predict(query), or a class or function that builds one from no arguments."
        ) from None


def to_numpy(value: Any) -> Any:
    """Convert an array of any library, on any device, to a NumPy array."""
    is_torch_tensor = hasattr(value, "detach")
    if not is_torch_tensor:
        return np.asarray(value)
    tensor = value.detach().cpu()
    if tensor.is_floating_point():
        tensor = tensor.float()  # NumPy has no bfloat16
    return tensor.numpy()


def identify(model: Any, target: str = "") -> str:
    """Return a digest of a model's source files, arrays and floats, by which a changed model is noticed."""
    digest = hashlib.sha256()
    for file in _source_files(model, target):
        with suppress(OSError):
            digest.update(Path(file).expanduser().read_bytes())
    for array in _parameters(model, HASHED_DEPTH):
        digest.update(array.tobytes())
    return digest.hexdigest()[:DIGEST_LENGTH]


def _source_files(model: Any, target: str) -> list[str]:
    """List the file that the target names and the one that defines `predict`. Either may not exist."""
    source, _, _ = target.rpartition(":")
    files = [source]
    owner = type(model) if hasattr(type(model), "predict") else model
    with suppress(TypeError, OSError):
        files.append(inspect.getfile(owner.predict))
    return files


def _parameters(value: Any, depth: int) -> Iterator[Any]:
    """Yield the floats that a value holds and a sample of each of its arrays, down to `depth` levels."""
    if isinstance(value, float):
        if abs(value) < MIN_TIMESTAMP:
            yield np.float64(value)
    elif inspect.isclass(value) or inspect.ismodule(value):
        return
    elif hasattr(value, "dtype") and hasattr(value, "reshape"):
        with suppress(Exception):  # a sparse, quantised or sharded array may not convert
            flat = value.reshape(-1)
            stride = len(flat) // HASHED_VALUES + 1
            sample = to_numpy(flat[::stride])
            if sample.dtype.kind != "O":
                yield sample
    elif depth > 0:
        for child in _children(value):
            yield from _parameters(child, depth - 1)


def _children(value: Any) -> list[Any]:
    """List what a value holds: a network's state, a container's items or an object's attributes."""
    if callable(getattr(value, "state_dict", None)):
        with suppress(Exception):  # it may want arguments
            value = value.state_dict()
    if not isinstance(value, (Mapping, list, tuple)):
        value = getattr(value, "__dict__", {})
    if isinstance(value, Mapping):
        return list(value.values())
    return list(value)


def send(pipe: IO[bytes], message: Any) -> None:
    """Write one message, which may hold arrays anywhere within it."""
    arrays = []

    def describe(value: Any) -> Any:
        if isinstance(value, (set, frozenset)):
            return sorted(value)
        array = to_numpy(value)
        if array.dtype.kind not in NUMERIC_KINDS:
            return repr(value)[:MAX_REPR_LENGTH]
        if array.ndim == 0:
            return array.item()
        arrays.append(np.ascontiguousarray(array))
        return {"$array": array.dtype.str, "shape": array.shape}

    header = json.dumps(message, default=describe)
    pipe.write(header.encode() + b"\n")
    for array in arrays:
        pipe.write(_byte_view(array).data)
    pipe.flush()


def receive(pipe: Any) -> Any:
    """Read one message. Raises EOFError once the other end has gone."""

    def read_array(entry: dict[str, Any]) -> Any:
        if "$array" not in entry:
            return entry
        array = np.empty(entry["shape"], entry["$array"])
        if array.dtype.kind not in NUMERIC_KINDS:
            raise EOFError
        bytes_read = pipe.readinto(_byte_view(array))
        if bytes_read != array.nbytes:
            raise EOFError
        return array

    header = pipe.readline()
    if not header.endswith(b"\n"):
        raise EOFError
    return json.loads(header, object_hook=read_array)


def _byte_view(array: Any) -> Any:
    """View a contiguous array's memory as uint8 [bytes]."""
    return array.reshape(-1).view(np.uint8)


def _as_query(fields: dict[str, Any]) -> SimpleNamespace:
    """Rebuild a query from its fields, with the tuples that JSON turned into lists."""
    for row in fields["objects"] or ():
        for item in row:
            if item:
                item["size"] = tuple(item["size"])
                item["color"] = tuple(item["color"])
    return SimpleNamespace(**fields)


def _describe_model(model: Any, target: str) -> dict[str, Any]:
    spec: Any = getattr(model, "spec", None)
    if dataclasses.is_dataclass(spec):
        spec = vars(spec)
    methods = [name for name in METHODS if callable(getattr(model, name, None))]
    return {"spec": spec, "methods": methods, "identity": identify(model, target)}


def serve(target: str, replies: IO[bytes], requests: IO[bytes]) -> None:
    """Load a model, describe it, and answer calls of its methods until the requests end."""
    try:
        model = instantiate(imports.import_attribute(target))
    except imports.BadTarget as error:
        send(replies, {"refused": str(error)})
        return
    send(replies, {"result": _describe_model(model, target)})
    while True:
        try:
            method, *values = receive(requests)
        except EOFError:
            return
        arguments = [_as_query(value) if isinstance(value, dict) else value for value in values]
        result = getattr(model, method)(*arguments)
        if isinstance(result, Mapping):
            result = dict(result)
        send(replies, {"result": result})


def _take_standard_streams() -> tuple[IO[bytes], IO[bytes]]:
    """Move the pipes for replies and requests off standard output and input, and return them.

    Whatever the model then prints or reads, even from C, cannot disturb them.
    """
    replies = os.fdopen(os.dup(STDOUT), "wb")
    requests = os.fdopen(os.dup(STDIN), "rb")
    os.dup2(STDERR, STDOUT)
    os.dup2(os.open(os.devnull, os.O_RDONLY), STDIN)
    sys.stdout = sys.stderr
    return replies, requests


def main() -> None:
    """Serve the model that the command line names."""
    del sys.path[0]  # this file's neighbours must not shadow the user's modules
    replies, requests = _take_standard_streams()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    faulthandler.enable()
    if hasattr(signal, "SIGUSR1"):
        faulthandler.register(signal.SIGUSR1)  # the parent sends it to ask where a hung model is
    try:
        serve(sys.argv[1], replies, requests)
    except BaseException:
        traceback.print_exc()
        os._exit(1)  # sys.exit would wait for the model's threads


if __name__ == "__main__":
    main()
