"""Check a user's choices of scenes, and make a plan of them."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from wmladder.envs.core.acting import USUAL_HORIZON
from wmladder.envs.core.errors import InputError, require_known
from wmladder.envs.core.paths import user_path
from wmladder.envs.core.sizes import GivenSize, size_text
from wmladder.ladder.readout.base import get_readout
from wmladder.ladder.run.parsing import parse_rungs, parse_scenarios
from wmladder.ladder.run.plan import Plan
from wmladder.ladder.rungs.catalog import RUNGS
from wmladder.scenarios.core import limits
from wmladder.scenarios.core.family import Family, family_of
from wmladder.scenarios.core.registry import get_scenario
from wmladder.scenarios.core.scenario import Scenario
from wmladder.scenarios.core.suites import NEWEST, PLANNERS, TABLETOP, WORLDS, Suite, get_suite, suite_names
from wmladder.scenarios.loading.plugins import Choice, expand_tasks, family_for, require_world
from wmladder.scenarios.loading.suite_file import read_suite
from wmladder.scenarios.store.frozen import read_selection
from wmladder.scenarios.store.settings import Stratum

Rungs = str | int | Iterable[int] | None


def make_plan(
    suite: str | os.PathLike[str] = "quick",
    rungs: Rungs = None,
    scenes: int | None = None,
    size: GivenSize = None,
    seed: int | None = None,
    scenarios: str | Iterable[str] | None = None,
    version: int = NEWEST,
    world: str | None = None,
) -> Plan:
    """Fill in whatever is None. `suite` is a name, a TOML file or a frozen suite's folder.

    A bare name, also as a file's base, means `version`. By default the world is that of the scenarios or of the
    frozen suite, and else the tabletop.
    """
    require_known("world", [TABLETOP if world is None else world], WORLDS)
    path = user_path(suite)
    targets, scene = parse_scenarios(scenarios)
    if scene is not None:
        scenes = 1

    def fresh_plan(kind: str) -> Plan:
        is_file = path.suffix.lower() == ".toml"
        chosen = read_suite(path, version, kind) if is_file else (get_suite(str(suite), version, kind), [])
        return _fresh_plan(*chosen, targets, rungs, scenes, size, seed)

    if path.suffix.lower() != ".toml" and suite not in suite_names() and (path.exists() or len(path.parts) > 1):
        plan = _frozen_plan(path, targets, rungs, scenes, size, seed)
    else:
        plan = fresh_plan(world or TABLETOP)
        if world is None and plan.world.kind in WORLDS.keys() - {TABLETOP}:  # it has suites of its own
            plan = fresh_plan(plan.world.kind)
    require_world(plan.family, world)
    if any(RUNGS[number].closed_loop for number in plan.rungs):
        plan.suite.budget.require_affordable(str(suite))
    return replace(plan, first=scene or 0)


def _fresh_plan(
    suite: Suite,
    listed: Sequence[Choice],
    targets: Sequence[str],
    rungs: Rungs,
    scenes: int | None,
    size: GivenSize,
    seed: int | None,
) -> Plan:
    """The scenarios are those in `targets`, or else those that a suite file `listed`, or else the suite's own."""
    renamed = {choice.rename: choice for choice in listed}
    named = [renamed.get(target, Choice(target)) for target in targets]
    chosen = named or listed
    if suite.horizon > USUAL_HORIZON:
        chosen = [choice.with_horizon(suite.horizon) for choice in chosen]
    choices = expand_tasks(chosen)
    entries = [choice.load() for choice in choices] or [get_scenario(name) for name in suite.scenarios]
    numbers = parse_rungs(rungs)
    entries = [entry for entry in entries if entry.rung in numbers]
    problem = "Name each scenario once, and at least one that is on the chosen --rungs."
    if not entries:
        raise InputError(problem)
    family = family_for(entries)
    if len({entry.name for entry in entries}) < len(entries):
        raise InputError(problem)
    _require_distinct_strata(entries)
    return Plan(
        suite=_with_horizon(suite, family),
        scenes=limits.number_or_default("scenes", scenes, suite.scenes, limits.SCENES),
        size=limits.frame_size(size, family.default_size),
        seed=limits.number_or_default("seed", seed, 0, limits.SEED),
        world=family.world,
        readout=get_readout(family.readout),
        choices=tuple(choices),
        strata=tuple(_stratum(family, entry) for entry in entries),  # last, since it may take a while
    )


def _with_horizon(suite: Suite, family: Family[Any]) -> Suite:
    """A task's own horizon counts unless the suite asks for another."""
    longest = family.world.horizon
    if suite.horizon > max(longest, USUAL_HORIZON):
        raise InputError(
            f"The suite asks for a horizon of {suite.horizon} frames, and the scenes of {family.label} have {longest}. "
            "Lower horizon: only an outside task's scenes can be longer."
        )
    return replace(suite, horizon=max(longest, USUAL_HORIZON)) if suite.horizon == USUAL_HORIZON else suite


def _require_distinct_strata(entries: Sequence[Scenario]) -> None:
    """Refuse two scenarios whose scenes would be pooled under one name, such as two versions of one."""
    first_of: dict[tuple[int, str], str] = {}
    for entry in entries:
        first = first_of.setdefault((entry.rung, entry.stratum), entry.name)
        if first != entry.name:
            raise InputError(
                f"{first} and {entry.name} are both the stratum {entry.stratum!r} of rung {entry.rung}. "
                "Choose one, or give each a run of its own."
            )


def _stratum(family: Family[Any], entry: Scenario) -> Stratum:
    reason = family.skip_reason(entry)
    if reason:
        return Stratum(entry.name, entry.rung, entry.split, most=0, skip_reason=reason)
    return Stratum(entry.name, entry.rung, entry.split)


def _frozen_plan(
    folder: Path, names: Sequence[str], rungs: Rungs, scenes: int | None, size: GivenSize, seed: int | None
) -> Plan:
    frozen = read_selection(folder)
    asked_size = None if size is None else size_text(limits.frame_size(size))
    for option, stored, asked in (("size", size_text(frozen.size), asked_size), ("seed", frozen.seed, seed)):
        if asked not in (None, stored):
            raise InputError(f"{folder} was frozen with {option} {stored}, not {asked}. Leave --{option} out.")
    plan = Plan(**vars(frozen), readout=get_readout(family_of(frozen.world).readout), store=folder.absolute())
    numbers = plan.rungs if rungs is None else parse_rungs(rungs)
    for number in numbers:
        if number not in plan.rungs:
            raise InputError(f"{folder} has no rung {number}. Choose from: {', '.join(map(str, plan.rungs))}.")
    count = limits.number_or_default(f"scenes from {folder}", scenes, frozen.scenes, (1, frozen.scenes))
    held = {stratum.scenario: stratum for stratum in frozen.strata if stratum.rung in numbers}
    require_known(f"scenario in {plan.store},", names, held)
    return replace(plan, strata=tuple(held[name] for name in names or held), scenes=count)


def with_planning(plan: Plan, planner: str | None, episodes: int | None) -> Plan:
    """Apply a user's choices for rung 7."""
    budget = plan.suite.budget
    if planner is not None:
        require_known("planner", [planner], PLANNERS)
        budget = replace(budget, planner=planner)
    played = limits.number_or_default("episodes", episodes, plan.scenes, (0, limits.SCENES[1]))
    return replace(plan, suite=replace(plan.suite, budget=budget), played=played)
