"""Find a scenario that a user names, in this process and again in each worker."""

import json
import sys
from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from wmladder.envs.errors import InputError
from wmladder.ladder.models.standalone import NotAModel, import_source
from wmladder.scenarios.registry import Scenario, add_variant, all_scenarios, get_scenario
from wmladder.scenarios.workers import Workers


class Choice(NamedTuple):
    """A scenario, as any process can find it."""

    target: str  # `name`, `file.py:name` or `module:name`
    rename: str = ""
    parameters: str = "{}"  # JSON

    def load(self) -> Scenario:
        source, _, name = self.target.rpartition(":")
        entry = _in_source(source, name) if source else get_scenario(name)
        if self.rename:
            add_variant(self.rename, entry.name, json.loads(self.parameters))
        return get_scenario(self.rename or entry.name)


def _in_source(source: str, name: str) -> Scenario:
    """By its registered name, or by its function's."""
    path = Path(source).expanduser()
    module = (
        _imported(str(path.resolve()), path.stat().st_mtime_ns)
        if path.suffix.lower() == ".py" and path.exists()
        else _imported(source, 0)
    )
    function = getattr(module, name, None)
    return next((entry for entry in all_scenarios() if entry.generate.func is function), None) or get_scenario(name)


@cache
def _imported(source: str, _edited: int) -> object:
    try:
        return import_source(source)
    except (NotAModel, InputError) as error:
        raise InputError(str(error)) from None
    except (Exception, SystemExit) as error:
        raise InputError(f"{source} failed to import: {type(error).__name__}: {error}") from error


def workers_for(choices: Iterable[Choice], count: int) -> Workers:
    """Workers that know these scenarios. One defined in a script or a notebook can run in this process alone."""
    remote = []
    for choice in choices:
        entry = choice.load()
        module = sys.modules.get(entry.generate.func.__module__)
        if ":" not in choice.target and not entry.built_in:
            if getattr(module, "__spec__", None) is None or "<locals>" in entry.generate.func.__qualname__:
                return Workers(1)
            choice = choice._replace(target=f"{_source_of(entry)}:{choice.target}")
        remote.append(choice)
    return Workers(count, partial(_load_all, tuple(remote)))


def _source_of(entry: Scenario) -> str:
    name = entry.generate.func.__module__
    return name if "." in name else entry.generate.func.__code__.co_filename


def _load_all(choices: tuple[Choice, ...]) -> None:
    for choice in choices:
        choice.load()
