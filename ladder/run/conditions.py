"""The conditions of a run: all that is needed to repeat it, or to tell whether two runs compare."""

import hashlib
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from wmladder.envs.scene import FRAME_DT
from wmladder.ladder.models.resolve import Model
from wmladder.ladder.predictions.check import describe_notes
from wmladder.ladder.run.plan import Plan
from wmladder.ladder.rungs.sheet import Row
from wmladder.ladder.rungs.thresholds import THRESHOLDS
from wmladder.scenarios.case import CONTEXT
from wmladder.scenarios.provenance import versions

METHOD = 1  # raise it when a change to the readout or to a metric moves the numbers
MISSING = "frames were missing or unusable, and were scored at the cap"


def describe_run(
    model: Model, name: str, plan: Plan, rows: Mapping[int, Sequence[Row]], notes: Counter[str]
) -> dict[str, Any]:
    truth = hashlib.sha256("".join(row.digest for rung in rows.values() for row in rung).encode())
    compared = {
        "suite": plan.suite.name,
        "rungs": list(plan.rungs),
        "scenes": plan.scenes,
        "seed": plan.seed,
        "training_seed": plan.training_seed,
        "size": plan.size,
        "dt": FRAME_DT,
        "context": CONTEXT,
        "samples": plan.suite.samples,
        "paired_samples": plan.suite.paired_samples,
        "renderer": "raycast",
        "method": METHOD,
        "truth": truth.hexdigest()[:16],
        "thresholds": asdict(THRESHOLDS),
    }
    return {
        "fingerprint": hashlib.sha256(json.dumps(compared, sort_keys=True).encode()).hexdigest()[:16],
        "model": {
            "name": name,
            "privileged": model.privileged,
            "spec": json.loads(json.dumps(asdict(model.spec))),
        },
        "adapted": _adaptations(model, plan) + describe_notes(notes),
        "missing": notes[MISSING],
        **compared,
        "versions": versions(),
    }


def _adaptations(model: Model, plan: Plan) -> list[str]:
    spec, notes = model.spec, []
    if spec.size and spec.size != (plan.size, plan.size):
        notes.append(
            f"Frames were resized from {plan.size}x{plan.size} to {spec.size[0]}x{spec.size[1]} for the model, "
            "and so were those of the baselines and the floor."
        )
    if spec.context < CONTEXT:
        notes.append(f"The model got the last {spec.context} of {CONTEXT} context frames; the baselines got all.")
    if not spec.stochastic:
        notes.append("The model counts as deterministic: it gave one sample a query.")
    for stratum in plan.strata:
        if stratum.most < plan.scenes:
            notes.append(f"The training set holds only {stratum.most} scenes for {stratum.scenario}.")
    return notes
