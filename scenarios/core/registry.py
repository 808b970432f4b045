"""The one registry of scenarios."""

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, partial
from importlib.metadata import entry_points
from typing import Any, TypeVar

from wmladder.envs.core.errors import InputError, require_known, unknown
from wmladder.envs.core.scene import Scene
from wmladder.scenarios.core.case import Case
from wmladder.scenarios.core.family import import_built_in_families
from wmladder.scenarios.core.scenario import Scenario
from wmladder.scenarios.core.seeds import Split
from wmladder.scenarios.core.tags import MISS, SHIFTED, Tags, tags_from_name

ENTRY_POINTS = "wmladder.scenarios"
NAME_PATTERN = r"[a-z0-9][a-z0-9_-]{0,63}"

G = TypeVar("G", bound=Callable[..., Case])

_SCENARIOS: dict[str, Scenario] = {}


def register_generator(
    name: str,
    *,
    rung: int,
    stratum: str = "",
    role: str = "",
    group: str = "",
    summary: str = "",
    weight: int = 1,
    scenes_of: str = "",
    split: Split = "test",
    built_in: bool = False,
    world: Scene | None = None,
    template: bool = False,
    arguments: Mapping[str, Any] | None = None,
) -> Callable[[G], G]:
    """A decorator that registers a function from a `Draw` to a `Case`. Stack it to give other `arguments`.

    The options are the fields of `Scenario` and `Tags`. The stratum and the random stream are by default the name,
    and the summary is the first line of the function's docstring.
    """

    def decorate(function: G) -> G:
        first_line = (function.__doc__ or "").strip().partition("\n")[0]
        entry = Scenario(
            name=name,
            rung=rung,
            stratum=stratum or name,
            tags=Tags(role, group),
            summary=summary or first_line,
            generate=partial(function, **(arguments or {})),
            weight=weight,
            scenes_of=scenes_of or name,
            split=split,
            built_in=built_in,
            world=world,
            template=template,
        )
        register(entry)
        return function

    return decorate


def register(entry: Scenario) -> Scenario:
    """Add a scenario. Running the same code again replaces it, and any other use of its name is refused."""
    if not entry.built_in:
        import_built_in_families()  # so that a clash is blamed on the newcomer
        require_scenario_name(entry.name)
    old = _SCENARIOS.get(entry.name)
    if old and (old.built_in or _origin(old) != _origin(entry)):
        raise InputError(f"Two scenarios are called {entry.name!r}: {_origin(old)} and {_origin(entry)}. Rename one.")
    _SCENARIOS[entry.name] = entry
    return entry


def require_scenario_name(name: object) -> None:
    if not isinstance(name, str) or not re.fullmatch(NAME_PATTERN, name):
        raise InputError(f"A scenario's name must be lower-case letters, digits, - and _; got {name!r}.")


def _origin(entry: Scenario) -> str:
    return f"{inspect.getfile(entry.generate.func)}:{entry.generate.func.__name__}"


def add_variant(name: str, base: str, parameters: Mapping[str, Any]) -> None:
    """Register a scenario again, under another name and with other arguments."""
    require_scenario_name(name)
    entry = get_scenario(base)
    _, *accepted = inspect.signature(entry.generate.func).parameters
    require_known(f"parameter of {base},", parameters, accepted)
    generate = partial(entry.generate, **parameters)
    tags = entry.tags if entry.tags.role in (MISS, SHIFTED) else tags_from_name(name, entry.rung)
    register(replace(entry, name=name, stratum=name, tags=tags, generate=generate, built_in=False))


@cache
def load_installed() -> tuple[str, ...]:
    """Import the scenarios that other packages offer. Returns a sentence for each package that failed."""
    failures = []
    for point in entry_points(group=ENTRY_POINTS):
        try:
            point.load()
        except (Exception, SystemExit) as error:
            failures.append(
                f"The plug-in {point.name} ({point.value}) failed to import: {type(error).__name__}: {error}"
            )
    return tuple(failures)


def all_scenarios() -> list[Scenario]:
    """The scenarios that can make cases, by rung and name."""
    import_built_in_families()
    entries = [entry for entry in _SCENARIOS.values() if not entry.template]
    return sorted(entries, key=lambda entry: (entry.rung, entry.name))


def get_scenario(name: str) -> Scenario:
    """A scenario by name. Installed plug-ins are imported only if no other has it."""
    import_built_in_families()
    failures = () if name in _SCENARIOS else load_installed()
    if name not in _SCENARIOS:
        problem = unknown("scenario", name, (entry.name for entry in all_scenarios()))
        raise InputError(" ".join([str(problem), *failures]))
    return _SCENARIOS[name]
