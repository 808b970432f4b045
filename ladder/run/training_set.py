"""Fit a plan to the training set that a model learned from, and say what that set lacks."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace

from wmladder.envs.core.errors import InputError
from wmladder.envs.core.paths import user_path
from wmladder.ladder.core.wording import counted
from wmladder.ladder.run.plan import Plan
from wmladder.scenarios.core.registry import all_scenarios, get_scenario
from wmladder.scenarios.core.suites import WORLDS, other_versions
from wmladder.scenarios.store.manifest import TRAINING, read_manifest
from wmladder.scenarios.store.settings import kind_of_settings

Held = Mapping[str, int]  # a set's training episodes by scenario, for those that have any


def with_training_set(plan: Plan, folder: str | os.PathLike[str] | None) -> Plan:
    """Count the scenes of this training set as seen, in place of the default seed's. None changes nothing."""
    if folder is None:
        return plan
    manifest = read_manifest(user_path(folder), TRAINING)
    kinds = {kind_of_settings(manifest["settings"]), plan.world.kind}
    if len(kinds & WORLDS.keys()) > 1:
        raise InputError(
            f"{folder} is a training set of another world than {plan.family.label}. One run has one world: "
            "check --world, or leave --train-data out."
        )
    scenarios = manifest["splits"]["train"]["scenarios"]
    held = {name: entry["episodes"] for name, entry in scenarios.items() if entry["episodes"]}
    strata = []
    for stratum in plan.strata:
        if stratum.split == "train" and not stratum.skip_reason:
            stratum = stratum._replace(most=held.get(get_scenario(stratum.scenario).scenes_of, 0))
        strata.append(stratum)
    plan = replace(plan, strata=tuple(strata), training_seed=manifest["settings"]["seed"], fresh_splits=("train",))
    notes = [*_about_seen_scenes(plan, held), *_about_lacking_scenarios(plan, held)]
    if notes:
        notes += _about_matching_suite(plan, held)
    return replace(plan, notes=(*plan.notes, *notes))


def _about_seen_scenes(plan: Plan, held: Held) -> Iterator[str]:
    for stratum in plan.strata:
        if stratum.split != "train" or stratum.skip_reason:
            continue
        source = get_scenario(stratum.scenario).scenes_of
        if source not in held:
            yield f"The training set holds no scenes of {source}, so memorising (seen_gap) cannot be tested with it."
        elif stratum.most < plan.scenes:
            yield f"The training set holds only {counted(stratum.most, 'scene')} for {stratum.scenario}."


def _about_lacking_scenarios(plan: Plan, held: Held) -> Iterator[str]:
    """Scenarios without a training weight are left out, since no training set is meant to hold them."""
    known = {entry.name: entry for entry in all_scenarios()}  # a frozen suite may have others
    lacking = []
    for stratum in plan.strata:
        entry = known.get(stratum.scenario)
        if entry is None or not entry.weight or stratum.skip_reason:
            continue
        if entry.name not in held and entry.scenes_of not in held:
            lacking.append(entry.name)
    if lacking:
        yield (
            f"The training set lacks these kinds of scene: {', '.join(lacking)}. A failure on them may come from the "
            "data, and not from the model."
        )


def _about_matching_suite(plan: Plan, held: Held) -> Iterator[str]:
    """Name another version of the suite, if it has more of the set's scenarios than this one."""
    if plan.choices:
        return
    shared = held.keys() & set(plan.suite.scenarios)
    for suite in other_versions(plan.suite, plan.world.kind):
        if len(held.keys() & set(suite.scenarios)) > len(shared):
            yield f"The suite that matches this training set is {suite.name}."
            return
