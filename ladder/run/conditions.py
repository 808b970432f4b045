"""The conditions of a run: all that is needed to repeat it, or to tell whether two runs compare."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace

from wmladder.envs.core.codec import pick
from wmladder.envs.core.sizes import size_text
from wmladder.ladder.compare.conditions import PlannedRun
from wmladder.ladder.core.table import Row
from wmladder.ladder.core.thresholds import THRESHOLDS
from wmladder.ladder.core.wording import counted
from wmladder.ladder.models.interface import ModelSpec, encode_spec, frames_in_context
from wmladder.ladder.models.predictor import Predictor, Target
from wmladder.ladder.results.codec import fingerprint
from wmladder.ladder.results.fingerprints import is_training_scene, rung_fingerprint
from wmladder.ladder.results.records import (
    UNNAMED_MODEL,
    ComparedScenes,
    Conditions,
    ModelInfo,
    PlanningConditions,
    Rerun,
    RunResult,
    SharedConditions,
)
from wmladder.ladder.run.collect import MISSING_NOTE
from wmladder.ladder.run.frame_notes import describe_frames
from wmladder.ladder.run.further_scenes import describe_further_scenes
from wmladder.ladder.run.plan import Plan
from wmladder.ladder.run.preparing import Prepared, first_cases
from wmladder.ladder.run.stored_answers import describe_notes
from wmladder.ladder.rungs.catalog import RUNGS
from wmladder.scenarios.core.suites import TABLETOP, WORLDS, suite_names
from wmladder.scenarios.runtime.provenance import versions
from wmladder.scenarios.store.settings import BUDGET_KEYS

METHOD = 3  # raise it when a change to a metric moves the numbers


def shared_conditions(plan: Plan, firsts: Sequence[Prepared]) -> SharedConditions:
    """What must be equal for two runs to be compared, given each stratum's first scene. None of it is the model's."""
    planning = None
    if any(RUNGS[number].closed_loop for number in plan.rungs):
        planning = PlanningConditions(pick(plan.suite.budget, BUDGET_KEYS), plan.episodes)
    return SharedConditions(
        suite=plan.suite.name,
        rungs=plan.rungs,
        scenarios=tuple(stratum.scenario for stratum in plan.strata),
        scenes=plan.scenes,
        first_scene=plan.first,
        horizon=plan.horizon,
        seed=plan.seed,
        training_seed=plan.training_seed,
        size=plan.size,
        dt=plan.world.dt,
        context=plan.world.context,
        samples=plan.suite.samples,
        paired_samples=plan.suite.paired_samples,
        planning=planning,
        world=plan.family.kind,
        objective=plan.family.objective,
        world_details=plan.family.conditions(),
        readout=plan.readout.name,
        readout_version=plan.readout.version,
        method=METHOD,
        truth=_joined(first.digest for first in firsts),
        thresholds=asdict(THRESHOLDS.scaled(plan.world.scale)),
    )


def _joined(digests: Iterable[str]) -> str:
    return hashlib.sha256("".join(digests).encode()).hexdigest()[:16]


def planned_conditions(plan: Plan) -> PlannedRun:
    """What is known of a run of this plan, without opening any model."""
    firsts = first_cases(plan)
    shared = shared_conditions(plan, firsts)
    return PlannedRun(shared, {number: _compared_scenes(shared, number, firsts, rows=[]) for number in plan.rungs})


def with_fingerprints(run: RunResult, firsts: Sequence[Prepared], rows: Mapping[int, Sequence[Row]]) -> RunResult:
    """Give each rung its own fingerprint, from each stratum's first scene and the rows that were scored."""
    shared = run.conditions.shared
    rungs = {}
    for number, result in run.rungs.items():
        scenes = _compared_scenes(shared, number, firsts, rows[number])
        rungs[number] = replace(result, fingerprint=rung_fingerprint(shared, number, scenes), compared_scenes=scenes)
    return replace(run, rungs=rungs)


def _compared_scenes(
    shared: SharedConditions, number: int, firsts: Sequence[Prepared], rows: Sequence[Row]
) -> ComparedScenes:
    """Training scenes count only where a rung has no others. Further scenes depend on the model, and never do."""
    own = [first for first in firsts if first.case.rung == number]
    held_out = [first for first in own if not is_training_scene(number, first.case.tags)]
    first_digests = {first.case.id.scenario: first.digest for first in held_out or own}
    scenarios = tuple(sorted(first_digests))
    end = shared.first_scene + shared.scenes
    digests = {row.id: row.digest for row in rows if row.id.scenario in first_digests and row.id.index < end}
    return ComparedScenes(
        scenarios=scenarios,
        first=_joined(first_digests[name] for name in scenarios),
        truth=_joined(digests[case_id] for case_id in sorted(digests)) if digests else None,
    )


def describe_run(
    predictor: Predictor,
    name: str,
    plan: Plan,
    shared: SharedConditions,
    rows: Mapping[int, Sequence[Row]],
    notes: Counter[str],
    again: Rerun,
) -> Conditions:
    return Conditions(
        fingerprint=fingerprint(shared),
        model=ModelInfo(name, predictor.privileged, encode_spec(predictor.spec)),
        adapted=(
            *_adaptations(predictor.spec, plan),
            *describe_further_scenes(plan, rows),
            *describe_notes(notes),
            *describe_frames(rows),
        ),
        missing=notes[MISSING_NOTE],
        probe=predictor.probe_report,
        shared=shared,
        versions=versions(),
        again=again,
    )


def how_to_repeat(target: Target, suite: object, plan: Plan, planner: str | None) -> Rerun:
    """The arguments of `wmladder eval` that score these scenes again, and where its own scenarios come from."""
    options = {
        "--suite": plan.suite.name if suite in suite_names() else suite,
        "--world": plan.world.kind if plan.world.kind in WORLDS.keys() - {TABLETOP} else None,
        "--size": size_text(plan.size),
        "--seed": plan.seed,
        "--planner": planner,
        "--python": target.python,
        "--fps": target.options.fps,
        "--skip-frames": target.options.skip_frames,
    }
    arguments = [target.text or UNNAMED_MODEL]
    for option, value in options.items():
        if value is not None:
            arguments += [option, str(value)]
    return Rerun(tuple(arguments), {choice.load().name: choice.rename or choice.target for choice in plan.choices})


def _adaptations(spec: ModelSpec, plan: Plan) -> Iterator[str]:
    """A sentence for each way in which the run differs from the usual one."""
    if plan.family.run_note():
        yield plan.family.run_note()
    elif plan.choices:
        yield f"These are not the suite's usual scenarios: {', '.join(stratum.scenario for stratum in plan.strata)}."
    if spec.size and spec.size != plan.sides:
        yield (
            f"Frames were resized from {plan.sides[0]}x{plan.sides[1]} to {spec.size[0]}x{spec.size[1]} for the model, "
            "and so were those of the baselines and the floor."
        )
    if spec.stride > 1:
        yield (
            f"The model and the baselines stepped {spec.stride} frames at a time, with each step's actions joined. "
            "Frames in between, and any left over at the end, were not scored, and a plan's cost was read at the step "
            "nearest its deadline."
        )
    available = frames_in_context(plan.world.context, spec.stride)
    if spec.context < available:
        yield f"The model got the last {spec.context} of {available} context frames; the baselines got all."
    if spec.block:
        yield f"The model predicted {counted(spec.block, 'frame')} a call, and was fed its own output to go on."
    if spec.action_set:
        yield f"Scenes were simulated again with the nearest of the model's {counted(len(spec.action_set), 'action')}."
    if not spec.stochastic:
        yield "The model counts as deterministic: it gave one sample a query."
    yield from plan.notes
