"""Find a scenario that a user names, in this process and again in each worker."""

import json
import sys
from collections.abc import Iterable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from wmladder.envs.core.errors import InputError
from wmladder.envs.core.imports import BadTarget, import_source
from wmladder.envs.core.paths import user_path
from wmladder.envs.core.scene import Scene
from wmladder.envs.replay.definition import TASKS, Task
from wmladder.envs.replay.host import GYM_PREFIX
from wmladder.scenarios.acting.options import join_options, options_from_folder, split_options
from wmladder.scenarios.core.drawing import make_case
from wmladder.scenarios.core.family import Family, family_of
from wmladder.scenarios.core.ids import CaseId
from wmladder.scenarios.core.own_folder import MODULE_FOLDERS, OwnFolder
from wmladder.scenarios.core.registry import add_variant, all_scenarios, get_scenario
from wmladder.scenarios.core.scenario import Scenario
from wmladder.scenarios.replay.names import replay_scenario, replay_targets
from wmladder.scenarios.runtime.workers import Workers, open_workers
from wmladder.scenarios.tasks.names import is_task, task_scenario, task_targets

MJCF_PREFIX = "mjcf:"


class Choice(NamedTuple):
    """A scenario, as any process can find it."""

    target: str  # `name`, `file.py:name`, `module:name`, or one scenario of a task
    rename: str = ""
    parameters: str = "{}"  # JSON

    def load(self) -> Scenario:
        """Import and register the scenario."""
        source, _, name = self.target.rpartition(":")
        if _is_users_task(self.target):
            entry = replay_scenario(self.target)
        elif is_task(self.target):
            entry = task_scenario(self.target)
        elif source:
            entry = _find_in_source(source, name)
        else:
            entry = get_scenario(name)
        if not self.rename:
            return entry
        add_variant(self.rename, entry.name, json.loads(self.parameters))
        return get_scenario(self.rename)

    def from_folder(self, folder: Path) -> "Choice":
        """The same choice, with any file that it names as an absolute path."""
        head, options = split_options(self.target)
        source, _, name = head.rpartition(":")
        if head.startswith(MJCF_PREFIX):
            head = f"{MJCF_PREFIX}{folder.resolve() / user_path(head.removeprefix(MJCF_PREFIX))}"
        elif source.lower().endswith(".py"):
            head = f"{(folder / user_path(source)).resolve()}:{name}"
        return self._replace(target=join_options(head, options_from_folder(options, folder)))

    def with_horizon(self, horizon: int) -> "Choice":
        """The same choice, whose rollouts are this long if it is a task that gives no horizon of its own."""
        head, options = split_options(self.target)
        if not (_is_users_task(self.target) or is_task(self.target)):
            return self
        return self._replace(target=join_options(head, {"horizon": str(horizon)} | options))


def name_of(scenario: Any) -> Any:
    """The name of what `wmladder.task` returned. Anything else stays as it is."""
    return scenario.name if isinstance(scenario, Task) else scenario


def expand_tasks(choices: Iterable[Choice]) -> list[Choice]:
    """Replace each task by a choice for each of its scenarios."""
    return [choice._replace(target=target) for choice in choices for target in _targets(choice.target)]


def _targets(target: str) -> list[str]:
    if _is_users_task(target):
        return replay_targets(target)
    return task_targets(target) if is_task(target) else [target]


def _is_users_task(target: str) -> bool:
    """Whether a target names a `wmladder.task`, or a Gymnasium environment in another Python."""
    head, options = split_options(target)
    if is_task(target):
        return "python" in options and head.startswith(GYM_PREFIX)
    if "python" in options:  # only that Python may be able to import it
        return True
    source, _, name = head.rpartition(":")
    found = getattr(_import(source), name, None) if source else None
    return isinstance(found, Task) or (name in TASKS and not callable(found))


def family_for(entries: Sequence[Scenario]) -> Family[Any]:
    """The family of some scenarios. They must share one, since one model cannot act in two worlds."""
    names = {family_of(_example_scene(entry)): entry.name for entry in entries}
    if len(names) > 1:
        first, second, *_ = names.values()
        raise InputError(f"{first} and {second} are set in different worlds. Give each a run of its own.")
    return next(iter(names))


def require_world(family: Family[Any], world: str | None) -> None:
    """Refuse scenes of another world than the one that a user has named, if any."""
    if world not in (None, family.kind):
        raise InputError(
            f"These scenes are set in {family.label}, and --world names the {world}. One run has one world: "
            "leave --world out, or give each world a run of its own."
        )


def _example_scene(entry: Scenario) -> Scene:
    if entry.world is not None:
        return entry.world
    return make_case(CaseId(entry.name, 0, split="train")).first.scene


def _find_in_source(source: str, name: str) -> Scenario:
    """The scenario of a file or module, by its function's name or by its registered one."""
    function = getattr(_import(source), name, None)
    for entry in all_scenarios():
        if entry.generate.func is function:
            return entry
    return get_scenario(name)


def _import(source: str) -> object:
    path = user_path(source)
    if path.suffix.lower() == ".py" and path.exists():
        return _imported(str(path.resolve()), path.stat().st_mtime_ns)
    return _imported(source, 0)


@cache
def _imported(source: str, _edited: int) -> object:
    folder = OwnFolder()
    try:
        with folder:
            module = import_source(source)
    except (BadTarget, InputError) as error:
        raise InputError(str(error)) from None
    except (Exception, SystemExit) as error:
        raise InputError(f"{source} failed to import: {type(error).__name__}: {error}") from error
    MODULE_FOLDERS[module.__name__] = folder
    return module


def workers_for(choices: Iterable[Choice], count: int, scheduler: str | None = None) -> Workers:
    """Workers that know these scenarios. One defined in a script or a notebook can run in this process alone."""
    importable = []
    for choice in choices:
        entry = choice.load()
        if ":" not in split_options(choice.target)[0] and not entry.built_in:
            source = None if entry.world else _importable_source(entry)
            if source is None and scheduler is None:
                return Workers()
            if source is None:
                raise InputError(
                    f"A cluster cannot import {entry.name}. Move it to a file, and name it as file.py:name."
                )
            choice = choice._replace(target=f"{source}:{choice.target}")
        importable.append(choice.from_folder(Path.cwd()))
    return open_workers(count, partial(_load_all, tuple(importable)), scheduler)


def _importable_source(entry: Scenario) -> str | None:
    """The module or file from which another process can import a scenario, if there is one."""
    function = entry.generate.func
    module = sys.modules.get(function.__module__)
    if getattr(module, "__spec__", None) is None or "<locals>" in function.__qualname__:
        return None
    return function.__module__ if "." in function.__module__ else function.__code__.co_filename


def _load_all(choices: tuple[Choice, ...]) -> None:
    for choice in choices:
        choice.load()
