"""The conditions of a run: all that is needed to repeat it, or to tell whether two runs compare."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from wmladder.envs.tasks.scene import OutsideScene
from wmladder.ladder.core.thresholds import THRESHOLDS
from wmladder.ladder.models.interface import ModelSpec
from wmladder.ladder.models.resolve import Model
from wmladder.ladder.readout.filmed import Reference
from wmladder.ladder.results.codec import fingerprint
from wmladder.ladder.results.records import (
    GOAL,
    REWARD,
    TABLETOP,
    TASK,
    Conditions,
    ModelInfo,
    PlanningConditions,
    Rerun,
    SharedConditions,
)
from wmladder.ladder.run.collect import MISSING
from wmladder.ladder.run.folder_check import describe_notes
from wmladder.ladder.run.plan import Plan
from wmladder.ladder.rungs.catalog import RUNGS
from wmladder.scenarios.core.case import CONTEXT
from wmladder.scenarios.core.suites import suite_names
from wmladder.scenarios.runtime.provenance import versions

METHOD = 1  # raise it when a change to the readout or to a metric moves the numbers


def compared(plan: Plan, firsts: Sequence[Reference]) -> SharedConditions:
    """What must be equal for two runs to be compared. It does not depend on the model."""
    planning = PlanningConditions(asdict(plan.suite.budget), min(plan.played, plan.scenes))
    return SharedConditions(
        suite=plan.suite.name,
        rungs=tuple(plan.rungs),
        scenarios=tuple(stratum.scenario for stratum in plan.strata),
        scenes=plan.scenes,
        first_scene=plan.first,
        horizon=plan.suite.horizon,
        seed=plan.seed,
        training_seed=plan.training_seed,
        size=plan.size,
        dt=plan.world.dt,
        context=CONTEXT,
        samples=plan.suite.samples,
        paired_samples=plan.suite.paired_samples,
        planning=planning if any(RUNGS[number].closed_loop for number in plan.rungs) else None,
        world=TASK if plan.outside else TABLETOP,
        objective=REWARD if plan.outside else GOAL,
        world_details=_task(plan.outside) if plan.outside else {"renderer": "raycast"},
        method=METHOD,
        truth=hashlib.sha256("".join(first.digest for first in firsts).encode()).hexdigest()[:16],
        thresholds=asdict(THRESHOLDS.scaled(plan.world.scale)),
    )


def _task(scene: OutsideScene) -> dict[str, Any]:
    rig = scene.rig
    return {
        "task": rig.label,
        "action_repeat": rig.action_repeat,
        "camera": rig.camera or "default",
        "scale": scene.scale,
        "renderer": "opengl, draft quality" if rig.draft else "opengl",
        "readout": "keypoints",
    }


def describe_run(
    model: Model, name: str, plan: Plan, shared: SharedConditions, notes: Counter[str], again: Rerun
) -> Conditions:
    return Conditions(
        fingerprint=fingerprint(shared),
        model=ModelInfo(name, model.privileged, json.loads(json.dumps(asdict(model.spec)))),
        adapted=(*_adaptations(model.spec, plan), *describe_notes(notes)),
        missing=notes[MISSING],
        probe=model.probe_report,
        shared=shared,
        versions=versions(),
        again=again,
    )


def how_to_repeat(model: object, suite: object, plan: Plan, **options: object) -> Rerun:
    """The arguments of `wmladder eval` that score these scenes again, and where its own scenarios come from."""
    arguments = [str(model) if isinstance(model, str | os.PathLike) else "MODEL"]
    options = {
        "suite": plan.suite.name if suite in suite_names() else suite,
        "size": plan.size,
        "seed": plan.seed,
    } | options
    for name, value in options.items():
        arguments += [] if value is None else [f"--{name.replace('_', '-')}", str(value)]
    return Rerun(tuple(arguments), {x.load().name: x.rename or x.target for x in plan.choices})


def _adaptations(spec: ModelSpec, plan: Plan) -> Iterator[str]:
    if plan.outside:
        yield (
            f"{plan.outside.rig.label} was drawn by MuJoCo's own renderer, {plan.outside.dt:g} s a frame. "
            "Any frames were read by a keypoint network, whose error is the floor. Positions are from the camera."
        )
    elif plan.choices:
        yield f"These are not the suite's usual scenarios: {', '.join(stratum.scenario for stratum in plan.strata)}."
    if spec.size and spec.size != (plan.size, plan.size):
        yield (
            f"Frames were resized from {plan.size}x{plan.size} to {spec.size[0]}x{spec.size[1]} for the model, "
            "and so were those of the baselines and the floor."
        )
    if spec.stride > 1:
        yield (
            f"The model and the baselines stepped {spec.stride} frames at a time, with each step's actions joined. "
            "Frames in between, and any left over at the end, were not scored, and a plan's cost was read at the step "
            "nearest its deadline."
        )
    if spec.context < (most := ModelSpec(stride=spec.stride).context):
        yield f"The model got the last {spec.context} of {most} context frames; the baselines got all."
    if spec.block:
        yield f"Blocks of {spec.block} frames were chained from the model's own output, and cut to the horizon."
    if spec.action_set:
        yield f"Scenes were simulated again with the nearest of the model's {len(spec.action_set)} actions."
    if not spec.stochastic:
        yield "The model counts as deterministic: it gave one sample a query."
    for stratum in plan.strata:
        if stratum.most < plan.scenes and not stratum.obstacle:
            yield f"The training set holds only {stratum.most} scenes for {stratum.scenario}."
