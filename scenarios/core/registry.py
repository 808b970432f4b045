"""The registered scenarios, and making a case from its id."""

import importlib
import inspect
import pkgutil
import re
import traceback
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from importlib.metadata import entry_points
from typing import Any, TypeVar

from wmladder.envs.core.errors import InputError, SimulationError, require_known, unknown
from wmladder.envs.tasks.scene import TaskSpec
from wmladder.scenarios.core.case import Case, CaseId, Rejected
from wmladder.scenarios.core.seeds import Draw, Split, derive
from wmladder.scenarios.core.validity import validate
from wmladder.scenarios.tabletop import generators

MAX_DRAWS = 300  # for one valid case
ENTRY_POINTS = "wmladder.scenarios"

T = TypeVar("T")
G = TypeVar("G", bound=Callable[..., Case])


@dataclass(frozen=True)
class Scenario:
    """A generator of cases for one stratum of one rung."""

    name: str
    rung: int
    stratum: str
    summary: str
    generate: "partial[Case]"
    weight: int  # share of the training mix; 0 keeps it out
    scenes_of: str  # the scenario whose random stream it draws from; usually itself
    split: Split  # what a suite takes its scenes from
    built_in: bool  # only these are in the named suites and the default training mix
    rig: TaskSpec | None = None  # the outside task whose family it belongs to


_SCENARIOS: dict[str, Scenario] = {}


def scenario(
    name: str,
    *,
    rung: int,
    stratum: str,
    summary: str = "",
    weight: int = 1,
    scenes_of: str = "",
    split: Split = "test",
    **arguments: Any,
) -> Callable[[G], G]:
    """Register a function from a `Draw` to a `Case`. Stack the decorator to give it other `arguments`."""

    def decorate(function: G) -> G:
        text = summary or (function.__doc__ or "").strip().partition("\n")[0]
        ours = function.__module__.startswith(generators.__name__)
        if not ours:
            _import_generators()  # so that a clash is blamed on the newcomer
        register(
            Scenario(name, rung, stratum, text, partial(function, **arguments), weight, scenes_of or name, split, ours)
        )
        return function

    return decorate


def add_variant(name: str, base: str, parameters: Mapping[str, Any]) -> None:
    """Register a scenario again, under another name and with other arguments."""
    entry = get_scenario(base)
    _, *accepted = inspect.signature(entry.generate.func).parameters
    require_known(f"parameter of {base},", parameters, accepted)
    generate = partial(entry.generate, **parameters)
    register(replace(entry, name=name, stratum=name, generate=generate, built_in=False))


def register(entry: Scenario) -> Scenario:
    if not isinstance(entry.name, str) or not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", entry.name):
        raise InputError(f"A scenario's name must be lower-case letters, digits, - and _; got {entry.name!r}.")
    old = _SCENARIOS.get(entry.name)
    if old and (old.built_in or _origin(old) != _origin(entry)):  # running the same code again is no clash
        raise InputError(f"Two scenarios are called {entry.name!r}: {_origin(old)} and {_origin(entry)}. Rename one.")
    _SCENARIOS[entry.name] = entry
    return entry


def _origin(entry: Scenario) -> str:
    return f"{inspect.getfile(entry.generate.func)}:{entry.generate.func.__name__}"


@cache
def _import_generators() -> None:
    for module in pkgutil.iter_modules(generators.__path__):
        importlib.import_module(f"{generators.__name__}.{module.name}")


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
    _import_generators()
    return sorted(_SCENARIOS.values(), key=lambda entry: (entry.rung, entry.name))


def training_mix() -> dict[str, int]:
    return {entry.name: entry.weight for entry in all_scenarios() if entry.weight and entry.built_in}


def get_scenario(name: str) -> Scenario:
    _import_generators()
    failures = () if name in _SCENARIOS else load_installed()
    if name not in _SCENARIOS:
        raise InputError(
            " ".join([str(unknown("scenario", name, (entry.name for entry in all_scenarios()))), *failures])
        )
    return _SCENARIOS[name]


def make_case(case_id: CaseId) -> Case:
    entry = get_scenario(case_id.scenario)
    generate = entry.generate if entry.built_in else partial(guarded, entry)
    case, rejected = first_valid(generate, case_id, entry.scenes_of)
    return replace(case, id=case_id, rung=entry.rung, stratum=entry.stratum, rejected=rejected)


def guarded(entry: Scenario, rng: Draw) -> Case:
    """A generator that is not built in, held to its rung's conditions, with its failures named."""
    try:
        case = entry.generate(rng)
        if rng.split == "test" or not entry.generate.func.__module__.startswith("wmladder."):
            validate(case, entry.rung)
        if entry.rung == 3 and not case.subject:
            raise InputError('On rung 3, name the body that hides, as in rollout(scene, subject="ball").')
    except Rejected:
        raise
    except (InputError, SimulationError) as error:
        raise InputError(f"Scenario {entry.name!r}, scene {rng.index}: {error}") from None
    except Exception as error:
        own = [
            f for f in traceback.extract_tb(error.__traceback__) if f.filename == inspect.getfile(entry.generate.func)
        ]
        where = f" at {own[-1].filename}, line {own[-1].lineno}" if own else ""
        raise InputError(f"Scenario {entry.name!r} raised {type(error).__name__}{where}: {error}") from error
    return case


def first_valid(generate: Callable[[Draw], T], case_id: CaseId, stream: str) -> tuple[T, tuple[str, ...]]:
    """Draw until nothing is rejected, and keep the reasons for the draws that were."""
    rejected: list[str] = []
    for attempt in range(MAX_DRAWS):
        seed = derive(case_id.seed, case_id.split, stream, case_id.index, attempt)
        try:
            return generate(Draw(seed, case_id.split, case_id.index)), tuple(rejected)
        except Rejected as reason:
            rejected.append(str(reason))
    reasons = "; ".join(f"{reason} ({count})" for reason, count in Counter(rejected).most_common(3))
    raise InputError(f"Scenario {case_id.scenario!r} made no valid case in {MAX_DRAWS} draws: {reasons}.")
