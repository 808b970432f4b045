"""The registered scenarios, and making a case from its id."""

import importlib
import pkgutil
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, TypeVar

from wmladder.envs.errors import InputError, unknown
from wmladder.scenarios import generators
from wmladder.scenarios.case import Case, CaseId, Rejected
from wmladder.scenarios.seeds import Draw, Split, derive

MAX_DRAWS = 300  # for one valid case

T = TypeVar("T")
G = TypeVar("G", bound=Callable[..., Case])


@dataclass(frozen=True)
class Scenario:
    """A generator of cases for one stratum of one rung."""

    name: str
    rung: int
    stratum: str
    summary: str
    generate: Callable[[Draw], Case]
    weight: int  # share of the training mix; 0 keeps it out
    scenes_of: str  # the scenario whose random stream it draws from; usually itself
    split: Split  # what a suite takes its scenes from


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

    def register(function: G) -> G:
        if name in _SCENARIOS:
            raise InputError(f"Two scenarios are called {name!r}. Rename one.")
        text = summary or (function.__doc__ or "").strip().partition("\n")[0]
        generate = partial(function, **arguments)
        _SCENARIOS[name] = Scenario(name, rung, stratum, text, generate, weight, scenes_of or name, split)
        return function

    return register


@cache
def _import_generators() -> None:
    for module in pkgutil.iter_modules(generators.__path__):
        importlib.import_module(f"{generators.__name__}.{module.name}")


def all_scenarios() -> list[Scenario]:
    _import_generators()
    return sorted(_SCENARIOS.values(), key=lambda entry: (entry.rung, entry.name))


def training_mix() -> dict[str, int]:
    return {entry.name: entry.weight for entry in all_scenarios() if entry.weight}


def get_scenario(name: str) -> Scenario:
    _import_generators()
    if name not in _SCENARIOS:
        raise unknown("scenario", name, (entry.name for entry in all_scenarios()))
    return _SCENARIOS[name]


def make_case(case_id: CaseId) -> Case:
    entry = get_scenario(case_id.scenario)
    case, rejected = first_valid(entry.generate, case_id, entry.scenes_of)
    return replace(case, id=case_id, rung=entry.rung, stratum=entry.stratum, rejected=rejected)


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
