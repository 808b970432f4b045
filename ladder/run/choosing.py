"""Check a user's choices of scenes, and make a plan of them."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from wmladder.envs.core.errors import InputError, require_known
from wmladder.envs.core.paths import user_path
from wmladder.ladder.readout.base import get_readout
from wmladder.ladder.run.parsing import parse_rungs, parse_scenarios
from wmladder.ladder.run.plan import Plan
from wmladder.scenarios.core import limits
from wmladder.scenarios.core.family import Family, family_of
from wmladder.scenarios.core.registry import get_scenario
from wmladder.scenarios.core.scenario import Scenario
from wmladder.scenarios.core.suites import PLANNERS, Suite, get_suite, suite_names
from wmladder.scenarios.loading.plugins import Choice, expand_tasks, family_for
from wmladder.scenarios.loading.suite_file import read_suite
from wmladder.scenarios.store.manifest import SUITE, TRAINING, read_manifest
from wmladder.scenarios.store.settings import Stratum, decode_selection

Rungs = str | int | Iterable[int] | None


def make_plan(
    suite: str | os.PathLike[str] = "quick",
    rungs: Rungs = None,
    scenes: int | None = None,
    size: int | None = None,
    seed: int | None = None,
    scenarios: str | Iterable[str] | None = None,
) -> Plan:
    """Fill in whatever is None. `suite` is a name, a TOML file or a frozen suite's folder."""
    path = user_path(suite)
    targets, scene = parse_scenarios(scenarios)
    if scene is not None:
        scenes = 1
    if path.suffix.lower() == ".toml":
        plan = _fresh_plan(*read_suite(path), targets, rungs, scenes, size, seed)
    elif suite not in suite_names() and (path.exists() or len(path.parts) > 1):
        plan = _frozen_plan(path, targets, rungs, scenes, size, seed)
    else:
        plan = _fresh_plan(get_suite(str(suite)), [], targets, rungs, scenes, size, seed)
    return replace(plan, first=scene or 0)


def _fresh_plan(
    suite: Suite,
    listed: Sequence[Choice],
    targets: Sequence[str],
    rungs: Rungs,
    scenes: int | None,
    size: int | None,
    seed: int | None,
) -> Plan:
    """The scenarios are those in `targets`, or else those that a suite file `listed`, or else the suite's own."""
    renamed = {choice.rename: choice for choice in listed}
    named = [renamed.get(target, Choice(target)) for target in targets]
    choices = expand_tasks(named or listed)
    entries = [choice.load() for choice in choices] or [get_scenario(name) for name in suite.scenarios]
    numbers = parse_rungs(rungs)
    entries = [entry for entry in entries if entry.rung in numbers]
    problem = "Name each scenario once, and at least one that is on the chosen --rungs."
    if not entries:
        raise InputError(problem)
    family = family_for(entries)
    if len({entry.name for entry in entries}) < len(entries):
        raise InputError(problem)
    return Plan(
        suite=suite,
        scenes=limits.number_or_default("scenes", scenes, suite.scenes, limits.SCENES),
        size=limits.number_or_default("size", size, family.default_size, limits.SIZE),
        seed=limits.number_or_default("seed", seed, 0, limits.SEED),
        world=family.world,
        readout=get_readout(family.readout),
        choices=tuple(choices),
        strata=tuple(_stratum(family, entry) for entry in entries),  # last, since it may take a while
    )


def _stratum(family: Family[Any], entry: Scenario) -> Stratum:
    reason = family.skip_reason(entry)
    if reason:
        return Stratum(entry.name, entry.rung, entry.split, most=0, skip_reason=reason)
    return Stratum(entry.name, entry.rung, entry.split)


def _frozen_plan(
    folder: Path, names: Sequence[str], rungs: Rungs, scenes: int | None, size: int | None, seed: int | None
) -> Plan:
    frozen = decode_selection(read_manifest(folder, SUITE)["settings"])
    for option, stored, asked in (("size", frozen.size, size), ("seed", frozen.seed, seed)):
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


def with_training_set(plan: Plan, folder: str | os.PathLike[str] | None) -> Plan:
    """Count the scenes of this training set as seen, in place of the default seed's. None changes nothing."""
    if folder is None:
        return plan
    manifest = read_manifest(user_path(folder), TRAINING)
    held = manifest["splits"]["train"]["scenarios"]
    strata = []
    for stratum in plan.strata:
        if stratum.split == "train" and not stratum.skip_reason:
            source = get_scenario(stratum.scenario).scenes_of
            stratum = stratum._replace(most=held[source]["episodes"] if source in held else 0)
        strata.append(stratum)
    return replace(plan, strata=tuple(strata), training_seed=manifest["settings"]["seed"], fresh_splits=("train",))
