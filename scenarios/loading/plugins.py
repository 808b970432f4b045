"""Find a scenario that a user names, in this process and again in each worker."""

import json
import sys
from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from wmladder.envs.core.errors import InputError
from wmladder.envs.tasks.scene import OutsideScene, TaskSpec
from wmladder.envs.tasks.shared import shared_simulator
from wmladder.scenarios.core.case import CaseId
from wmladder.scenarios.core.registry import Scenario, add_variant, all_scenarios, get_scenario, make_case
from wmladder.scenarios.loading.imports import BadTarget, import_source
from wmladder.scenarios.runtime.workers import Workers, open_workers
from wmladder.scenarios.tasks.names import is_task, members, task_scenario


class Choice(NamedTuple):
    """A scenario, as any process can find it."""

    target: str  # `name`, `file.py:name`, `module:name`, or one scenario of an outside task
    rename: str = ""
    parameters: str = "{}"  # JSON

    def load(self) -> Scenario:
        source, _, name = self.target.rpartition(":")
        if is_task(self.target):
            entry = task_scenario(self.target)
        else:
            entry = _in_source(source, name) if source else get_scenario(name)
        if self.rename:
            add_variant(self.rename, entry.name, json.loads(self.parameters))
        return get_scenario(self.rename or entry.name)

    def from_folder(self, folder: Path) -> "Choice":
        """With any file that it names as an absolute path."""
        source, _, name = self.target.rpartition(":")
        if self.target.startswith("mjcf:"):
            return self._replace(target=f"mjcf:{folder.resolve() / Path(self.target[5:]).expanduser()}")
        is_file = source.lower().endswith(".py")
        return self._replace(target=f"{(folder / Path(source).expanduser()).resolve()}:{name}") if is_file else self


def spelt_out(choices: Iterable[Choice]) -> list[Choice]:
    """With each outside task replaced by its family."""
    return [
        choice._replace(target=target)
        for choice in choices
        for target in (members(choice.target) if is_task(choice.target) else [choice.target])
    ]


def outside_scene(entries: Iterable[Scenario]) -> OutsideScene | None:
    """What all the scenarios' scenes are made from, unless they are tabletops. One model cannot act in two worlds."""
    rigs = {entry.name: entry.rig or _rig_of(entry) for entry in entries}
    if len(set(rigs.values())) > 1:
        first, second = list({rig: name for name, rig in rigs.items()}.values())[:2]
        raise InputError(f"{first} and {second} are set in different worlds. Give each a run of its own.")
    rig = next(iter(rigs.values()), None)
    return shared_simulator(rig).blank if rig else None


def _rig_of(entry: Scenario) -> TaskSpec | None:
    scene = None if entry.built_in else make_case(CaseId(entry.name, 0, split="train")).first.scene
    return scene.rig if isinstance(scene, OutsideScene) else None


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
    except (BadTarget, InputError) as error:
        raise InputError(str(error)) from None
    except (Exception, SystemExit) as error:
        raise InputError(f"{source} failed to import: {type(error).__name__}: {error}") from error


def workers_for(choices: Iterable[Choice], count: int, scheduler: str | None = None) -> Workers:
    """Workers that know these scenarios. One defined in a script or a notebook can run in this process alone."""
    remote = []
    for choice in choices:
        entry = choice.load()
        module = sys.modules.get(entry.generate.func.__module__)
        if ":" not in choice.target and not entry.built_in:
            if getattr(module, "__spec__", None) is None or "<locals>" in entry.generate.func.__qualname__:
                if scheduler is not None:
                    raise InputError(
                        f"A cluster cannot import {entry.name}. Move it to a file, and name it as file.py:name."
                    )
                return Workers()
            choice = choice._replace(target=f"{_source_of(entry)}:{choice.target}")
        remote.append(choice.from_folder(Path.cwd()))
    return open_workers(count, partial(_load_all, tuple(remote)), scheduler)


def _source_of(entry: Scenario) -> str:
    name = entry.generate.func.__module__
    return name if "." in name else entry.generate.func.__code__.co_filename


def _load_all(choices: tuple[Choice, ...]) -> None:
    for choice in choices:
        choice.load()
