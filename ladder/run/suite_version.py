"""Choose the version that a suite's bare name means: the newest, or the one that a folder of predictions answers."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from wmladder.envs.core.sizes import GivenSize
from wmladder.ladder.models.predictions import layout
from wmladder.ladder.models.predictions.folder import PredictionFolder
from wmladder.ladder.models.registry import predictor_class
from wmladder.ladder.run.choosing import Rungs, make_plan, with_planning
from wmladder.ladder.run.plan import Plan
from wmladder.ladder.run.preparing import prepare, target_for
from wmladder.ladder.run.training_set import with_training_set
from wmladder.scenarios.core.suites import NEWEST, versions_of


def plan_for(
    model: Any,
    suite: str | os.PathLike[str],
    rungs: Rungs,
    scenes: int | None,
    size: GivenSize,
    seed: int | None,
    scenarios: str | Iterable[str] | None,
    planner: str | None = None,
    episodes: int | None = None,
    train_data: str | os.PathLike[str] | None = None,
    world: str | None = None,
) -> Plan:
    """The plan for these arguments of `evaluate`."""
    rungs = list(rungs) if isinstance(rungs, Iterator) else rungs  # they are read once for each version
    scenarios = list(scenarios) if isinstance(scenarios, Iterator) else scenarios

    def plan_of(version: int) -> Plan:
        plan = make_plan(suite, rungs, scenes, size, seed, scenarios, version, world)
        return with_training_set(with_planning(plan, planner, episodes), train_data)

    newest = plan_of(NEWEST)
    target = target_for(model, newest)
    if not PredictionFolder.claims(target) or predictor_class(target) is not PredictionFolder:
        return newest
    for version in versions_of(newest.world.kind)[1:]:
        older = plan_of(version)
        if older.suite != newest.suite and _was_made_for(target.path, older, newest):
            note = f"The predictions were made for version {version} of the suite {suite}, so that version is used."
            return replace(older, notes=(note, *older.notes))
    return newest


def _was_made_for(folder: Path, older: Plan, newest: Plan) -> bool:
    """Whether a folder answers queries that only the older plan asks, and none that only the newest asks."""
    answered = _answered(folder, newest)
    if all(answered.values()):
        return False
    in_newest = {query for query, found in answered.items() if found}
    in_older = {query for query, found in _answered(folder, older).items() if found}
    return in_older > in_newest


def _answered(folder: Path, plan: Plan) -> dict[str, bool]:
    """For the id of each query in each stratum's first scene, whether the folder answers it."""
    listing = layout.Listing.of(folder)
    answered = {}
    for case_id in replace(plan, scenes=1, live=False).all_case_ids():
        for request in prepare(plan, plan.default_spec, case_id).requests:
            query = layout.query_id(case_id, request.name)
            samples = listing.files(query).samples
            answered[query] = samples == 1 or samples >= request.samples  # a deterministic model gives one
    return answered
