"""Find a user's model from `module:attr` or `file.py:attr`, and get an instance of it."""

import importlib
import importlib.machinery
import importlib.util
import inspect
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from wmladder.envs.errors import InputError, unknown
from wmladder.ladder.models.interface import ModelError


@contextmanager
def user_code(doing: str) -> Iterator[None]:
    """Mark whatever is raised inside as the model's fault. Even `sys.exit(0)` must not pass for success."""
    try:
        yield
    except (Exception, SystemExit) as error:
        raise ModelError(f"The model raised {type(error).__name__} {doing}: {error}") from error


def import_attribute(target: str) -> Any:
    source, _, attribute = target.rpartition(":")
    found = _import_file(Path(source).expanduser()) if source.lower().endswith(".py") else _import_module(source)
    for name in attribute.split("."):
        if not hasattr(found, name):
            raise unknown(f"name in {source},", name, (key for key in dir(found) if not key.startswith("_")))
        found = getattr(found, name)
    return found


def instantiate(thing: Any) -> Any:
    """Take an instance as it is, and call a class or a factory."""
    if inspect.isclass(thing) or (callable(thing) and not hasattr(thing, "predict")):
        try:
            inspect.signature(thing).bind()
        except TypeError as error:
            raise InputError(
                f"{getattr(thing, '__name__', type(thing).__name__)} cannot be called without arguments ({error}). "
                "Name an object with predict(query), or a class or function that builds one from no arguments."
            ) from None
        except ValueError:
            pass  # a built-in, whose signature cannot be read
        with user_code("while being built"):
            thing = thing()
    if not callable(getattr(thing, "predict", None)):
        raise InputError(f"A model needs a predict(query) method, and this {type(thing).__name__} has none.")
    return thing


def _make_importable(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))


def _import_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError(f"There is no file {path}. Give its path from {Path.cwd()}.")
    _make_importable(Path.cwd())
    _make_importable(path.resolve().parent)  # as when the file is run, its neighbours can be imported
    # A name of our own, so that a file called random.py or model.py replaces nothing.
    spec = importlib.util.spec_from_loader(
        f"_wmladder_user_{path.stem}",
        importlib.machinery.SourceFileLoader(f"_wmladder_user_{path.stem}", str(path)),
    )
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    with user_code(f"while {path} was imported"):
        spec.loader.exec_module(module)
    return module


def _import_module(name: str) -> ModuleType:
    _make_importable(Path.cwd())
    if all(part.isidentifier() for part in name.split(".")):
        with user_code(f"while {name} was imported"):
            try:
                return importlib.import_module(name)
            except ModuleNotFoundError as error:
                if not f"{name}.".startswith(f"{error.name}."):
                    raise  # the module is there, and one of its own imports is not
    raise InputError(f"There is no module {name!r}. Install it, run from its folder, or use path/to/file.py:attr.")
