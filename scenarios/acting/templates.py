"""Generators that suit any task, and how one becomes a scenario of a particular task."""

import re
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial, wraps
from typing import Any, TypeVar

from wmladder.envs.core.errors import SimulationError
from wmladder.envs.core.scene import Scene
from wmladder.scenarios.core.case import Case, Rejected
from wmladder.scenarios.core.drawing import draw_checked, list_reasons
from wmladder.scenarios.core.family import Family
from wmladder.scenarios.core.registry import get_scenario, register, register_generator
from wmladder.scenarios.core.scenario import Scenario
from wmladder.scenarios.core.seeds import Draw, derive
from wmladder.scenarios.runtime.memo import remembered

T = TypeVar("T")
G = TypeVar("G", bound=Callable[..., Case])

SHORT_HORIZON = 20  # frames
STEM_LENGTH = 36  # characters of a task's name in its scenarios'
TRIALS = 40  # draws that show whether a scenario suits a task
LEAST_VALID = 3  # of those


def template(prefix: str, stratum: str, *, rung: int, **options: Any) -> Callable[[G], G]:
    """Register a generator that takes a task's blank scene as `world`. The options are `register_generator`'s.

    Its name is `prefix:stratum`, which no user's scenario can have.
    """
    options.setdefault("scenes_of", stratum)
    add = register_generator(f"{prefix}:{stratum}", rung=rung, stratum=stratum, built_in=True, template=True, **options)

    def decorate(generate: G) -> G:
        add(rejecting_unstable(generate))
        return generate

    return decorate


def rejecting_unstable(generate: Callable[..., T]) -> Callable[..., T]:
    """A random start or action can be too much for a sound model. Such a draw is counted, and another is made."""

    @wraps(generate)
    def generate_stable(*arguments: Any, **options: Any) -> T:
        try:
            return generate(*arguments, **options)
        except SimulationError as error:
            raise Rejected(str(error).removesuffix(".")) from None

    return generate_stable


def stem_of(label: str) -> str:
    """The beginning of the names of a task's scenarios."""
    return "-".join(re.findall(r"[a-z0-9_]+", label.lower().removesuffix(".xml")))[:STEM_LENGTH]


def register_for(world: Scene, stem: str, name: str) -> Scenario:
    """Register the template of this name as a scenario of one task."""
    general = get_scenario(name)
    entry = replace(
        general,
        name=f"{stem}-{general.stratum}",
        scenes_of=f"{stem}-{general.scenes_of}",
        generate=partial(general.generate, world=world),
        built_in=False,
        world=world,
        template=False,
    )
    return register(entry)


def too_rare(family: Family[Any], entry: Scenario) -> str:
    """Why a task's scenario is left out, or nothing if enough trial draws are valid."""
    found = remembered("suits", (family.world, entry.stratum), family.modules, lambda: {"reason": _try_draws(entry)})
    return str(found["reason"])


def _try_draws(entry: Scenario) -> str:
    if entry.rung == 5:  # only these take long
        print(f"Checking whether this task suits {entry.name}. This is done only once.", file=sys.stderr)
    reasons = Counter[str]()
    for index in range(TRIALS):
        try:
            draw_checked(entry, Draw(derive("trial", index), "test", index))
        except Rejected as reason:
            reasons[str(reason)] += 1
        if index + 1 - reasons.total() == LEAST_VALID:
            return ""
    listed = list_reasons(reasons)
    return f"The {entry.stratum} scenes are left out. Too many of {TRIALS} random ones were rejected: {listed}."
