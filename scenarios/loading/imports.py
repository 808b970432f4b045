"""Import what a user names as `file.py`, `module`, `file.py:attr` or `module:attr`.

A model's own Python loads this file by its path, without wmladder. It must therefore import only the standard
library, and run on Python 3.9.
"""

from __future__ import annotations

import difflib
import importlib.machinery
import importlib.util
import inspect
import sys
from pathlib import Path
from types import ModuleType
from typing import Any


class BadTarget(Exception):
    """The file, module or object that a user named cannot be used. The message names the cause and the fix."""


def import_attribute(target: str) -> Any:
    """Import `file.py:attr` or `module:attr`. The attribute may be dotted, as in `nets.small`."""
    source, _, attribute = target.rpartition(":")
    found = import_source(source)
    for name in attribute.split("."):
        if not hasattr(found, name):
            raise _missing_attribute(source, found, name)
        found = getattr(found, name)
    return found


def import_source(source: str) -> ModuleType:
    """Import `file.py` or `a.module`.

    The working directory joins `sys.path`, and so does a file's own folder, as when a script is run.
    """
    path = Path(source).expanduser()
    is_file = source.lower().endswith(".py")
    if is_file and not path.is_file():
        raise BadTarget(f"There is no file {path}. Give its path from {Path.cwd()}.")
    _add_to_search_path(Path.cwd())
    if is_file:
        _add_to_search_path(path.resolve().parent)
        return _import_file(path)
    return _import_module(source)


def _add_to_search_path(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))


def _import_file(path: Path) -> ModuleType:
    # The prefix keeps a file called random.py or model.py from replacing the module of that name.
    name = f"_wmladder_user_{path.stem}"
    loader = importlib.machinery.SourceFileLoader(name, str(path))
    spec = importlib.util.spec_from_loader(name, loader)
    assert spec is not None
    module = importlib.util.module_from_spec(spec)
    sys.modules[name] = module
    loader.exec_module(module)
    return module


def _import_module(name: str) -> ModuleType:
    if all(part.isidentifier() for part in name.split(".")):
        try:
            return importlib.import_module(name)
        except ModuleNotFoundError as error:
            module_is_missing = f"{name}.".startswith(f"{error.name}.")
            if not module_is_missing:
                raise  # one of the module's own imports failed, which its traceback shows best
    raise BadTarget(f"There is no module {name!r}. Install it, run from its folder, or use path/to/file.py:attr.")


def _missing_attribute(source: str, owner: object, name: str) -> BadTarget:
    """Build the error for a name that `owner` lacks, which lists its public names."""
    public_names = [key for key in dir(owner) if not key.startswith("_")]
    choices = [key for key in public_names if not inspect.ismodule(getattr(owner, key, None))]
    matches = difflib.get_close_matches(name, choices, n=1)
    hint = f" Did you mean {matches[0]!r}?" if matches else ""
    return BadTarget(f"{source} has no {name!r}.{hint} Choose from: {', '.join(choices)}.")
