"""Format 1 of results.json, to and from the records.

Keys are written in a fixed order, which is part of the format. A key that this release does not know is skipped,
except among the conditions, where it counts as one of the world's details.
"""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from wmladder.ladder.core.estimates import decode_estimate, encode_estimate
from wmladder.ladder.core.probe_report import decode_probe_report, encode_probe_report
from wmladder.ladder.results.records import (
    Cause,
    ComparedScenes,
    Conditions,
    Draws,
    Example,
    Figures,
    Metrics,
    ModelInfo,
    PlanningConditions,
    Rerun,
    RungResult,
    RunResult,
    SharedConditions,
    TrackResult,
)
from wmladder.ladder.rungs.verdict import FINDINGS, Check, Decision, Flag
from wmladder.scenarios.core.tags import GOAL, REWARD, decode_tags, encode_tags

FORMAT = 1  # of a run's whole folder

Json = Mapping[str, Any]

# The keys of `conditions` that do not come from a kind of world.
COMMON_CONDITIONS = frozenset(
    {
        "fingerprint",
        "model",
        "adapted",
        "missing",
        "probe",
        "suite",
        "rungs",
        "scenarios",
        "scenes",
        "first_scene",
        "horizon",
        "seed",
        "training_seed",
        "size",
        "dt",
        "context",
        "samples",
        "paired_samples",
        "budget",
        "episodes",
        "world",
        "objective",
        "readout",
        "readout_version",
        "method",
        "truth",
        "thresholds",
        "versions",
        "again",
    }
)


def encode_run(run: RunResult) -> dict[str, Any]:
    """The content of results.json, but for its own checksum."""
    data = {
        "format": FORMAT,
        "conditions": encode_conditions(run.conditions),
        "rungs": {str(number): encode_rung(result, number) for number, result in run.rungs.items()},
    }
    if run.diagnosis is not None:
        data["diagnosis"] = [_encode_cause(cause) for cause in run.diagnosis]
    if run.files:
        data["files"] = dict(run.files)
    return data


def decode_run(data: Json) -> RunResult:
    """Read the content of results.json."""
    return RunResult(
        conditions=_decode_conditions(data["conditions"]),
        rungs={int(number): _decode_rung(entry, int(number)) for number, entry in data["rungs"].items()},
        files=dict(data.get("files", {})),
        diagnosis=tuple(map(_decode_cause, data["diagnosis"])) if "diagnosis" in data else None,
    )


def _encode_cause(cause: Cause) -> dict[str, Any]:
    """One entry of `diagnosis`."""
    return {
        "cause": cause.cause,
        "kind": cause.kind,
        "title": cause.title,
        "rungs": list(cause.rungs),
        "text": cause.text,
        "next": cause.next,
        "scene": cause.scene,
        "scene_rung": cause.scene_rung,
        "clip": cause.clip,
    }


def _decode_cause(data: Json) -> Cause:
    return Cause(
        cause=data["cause"],
        kind=data["kind"],
        title=data["title"],
        rungs=tuple(data["rungs"]),
        text=data["text"],
        next=data["next"],
        scene=data["scene"],
        scene_rung=data["scene_rung"],
        clip=data["clip"],
    )


# Conditions


def encode_conditions(conditions: Conditions) -> dict[str, Any]:
    """The `conditions` of results.json."""
    return {
        "fingerprint": conditions.fingerprint,
        "model": encode_model(conditions.model),
        "adapted": list(conditions.adapted),
        "missing": conditions.missing,
        "probe": encode_probe_report(conditions.probe),
        **encode_shared(conditions.shared),
        "versions": dict(conditions.versions),
        "again": {"arguments": list(conditions.again.arguments), "scenarios": dict(conditions.again.scenarios)},
    }


def _decode_conditions(data: Json) -> Conditions:
    model = data["model"]
    again = data["again"]
    return Conditions(
        fingerprint=data["fingerprint"],
        model=ModelInfo(name=model["name"], privileged=model["privileged"], spec=model["spec"]),
        adapted=tuple(data["adapted"]),
        missing=data["missing"],
        probe=decode_probe_report(data["probe"]),
        shared=_decode_shared(data),
        versions=data["versions"],
        again=Rerun(arguments=tuple(again["arguments"]), scenarios=again["scenarios"]),
    )


def encode_model(model: ModelInfo) -> dict[str, Any]:
    """A model, as results.json and comparison.json describe it."""
    return {"name": model.name, "privileged": model.privileged, "spec": dict(model.spec)}


def encode_shared(shared: SharedConditions) -> dict[str, Any]:
    """The keys of `conditions` that must be equal for two runs to be compared."""
    planning = {}
    if shared.planning is not None:
        planning = {"budget": dict(shared.planning.budget), "episodes": shared.planning.episodes}
    return {
        "suite": shared.suite,
        "rungs": list(shared.rungs),
        "scenarios": list(shared.scenarios),
        "scenes": shared.scenes,
        "first_scene": shared.first_scene,
        "horizon": shared.horizon,
        "seed": shared.seed,
        "training_seed": shared.training_seed,
        "size": shared.size,
        "dt": shared.dt,
        "context": shared.context,
        "samples": shared.samples,
        "paired_samples": shared.paired_samples,
        **planning,
        "world": shared.world,
        "objective": shared.objective,
        **shared.world_details,
        "readout": shared.readout,
        "readout_version": shared.readout_version,
        "method": shared.method,
        "truth": shared.truth,
        "thresholds": dict(shared.thresholds),
    }


def _implied(conditions: Json) -> dict[str, Any]:
    """The values of the keys that format 1 may leave out."""
    if "task" in conditions:
        return {"world": "task", "objective": REWARD, "readout_version": 1}
    return {"world": "tabletop", "objective": GOAL, "readout": "hue", "readout_version": 1}


def encode_compared(shared: SharedConditions) -> dict[str, Any]:
    """The shared conditions without what is implied, so that stating it changes no fingerprint."""
    data = encode_shared(shared)
    for key, value in _implied(data).items():
        if data[key] == value:
            del data[key]
    return data


def _decode_shared(stated: Json) -> SharedConditions:
    data = {**_implied(stated), **stated}
    planning = None
    if "budget" in data:
        planning = PlanningConditions(budget=data["budget"], episodes=data["episodes"])
    return SharedConditions(
        suite=data["suite"],
        rungs=tuple(data["rungs"]),
        scenarios=tuple(data["scenarios"]),
        scenes=data["scenes"],
        first_scene=data["first_scene"],
        horizon=data["horizon"],
        seed=data["seed"],
        training_seed=data["training_seed"],
        size=tuple(data["size"]) if isinstance(data["size"], list) else data["size"],
        dt=data["dt"],
        context=data["context"],
        samples=data["samples"],
        paired_samples=data["paired_samples"],
        planning=planning,
        world=data["world"],
        objective=data["objective"],
        world_details={key: value for key, value in data.items() if key not in COMMON_CONDITIONS},
        readout=data["readout"],
        readout_version=data["readout_version"],
        method=data["method"],
        truth=data["truth"],
        thresholds=data["thresholds"],
    )


def fingerprint(shared: SharedConditions) -> str:
    """Sixteen hexadecimal digits that are equal for runs that can be compared on every rung."""
    text = json.dumps(encode_compared(shared), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


# Rungs


def encode_rung(result: RungResult, number: int) -> dict[str, Any]:
    """One entry of `rungs` in results.json. The main track's keys lie directly in it."""
    data = {"title": result.title, **_encode_track(result.main)}
    if result.track is not None:
        data["tracks"] = {name: _encode_track(track) for name, track in result.other_tracks.items()}
        data["draws"] = {stratum: _encode_draws(draws) for stratum, draws in result.draws.items()}
        for stratum, tags in result.tags.items():
            data["draws"][stratum] |= encode_tags(tags, stratum, number)
        data["truth"] = result.truth
    if result.compared_scenes is not None:
        data["fingerprint"] = result.fingerprint
        data["compared_scenes"] = _encode_compared_scenes(result.compared_scenes)
    if result.examples is not None:
        data["examples"] = [_encode_example(example) for example in result.examples]
    return data


def _decode_rung(data: Json, number: int) -> RungResult:
    main = _decode_track(data)
    examples = None
    if "examples" in data:
        examples = tuple(_decode_example(example) for example in data["examples"])
    result = RungResult(title=data["title"], main=main, examples=examples)
    if "compared_scenes" in data:
        scenes = _decode_compared_scenes(data["compared_scenes"])
        result = replace(result, fingerprint=data["fingerprint"], compared_scenes=scenes)
    if main.track is None:
        return result
    return replace(
        result,
        other_tracks={name: _decode_track(track) for name, track in data["tracks"].items()},
        draws={stratum: _decode_draws(draws) for stratum, draws in data["draws"].items()},
        tags={stratum: decode_tags(draws, stratum, number) for stratum, draws in data["draws"].items()},
        truth=data["truth"],
    )


def _encode_compared_scenes(scenes: ComparedScenes) -> dict[str, Any]:
    return {"scenarios": list(scenes.scenarios), "first": scenes.first, "truth": scenes.truth}


def _decode_compared_scenes(data: Json) -> ComparedScenes:
    return ComparedScenes(scenarios=tuple(data["scenarios"]), first=data["first"], truth=data["truth"])


def _encode_track(result: TrackResult) -> dict[str, Any]:
    if result.track is None:
        return {**_encode_decision(result.decision), "track": None, "metrics": {}}
    return {
        **_encode_decision(result.decision),
        "track": result.track,
        **_encode_figures(result.overall),
        "strata": {stratum: _encode_figures(figures) for stratum, figures in result.strata.items()},
        "objects": {body: encode_metrics(metrics) for body, metrics in result.objects.items()},
    }


def _decode_track(data: Json) -> TrackResult:
    decision = _decode_decision(data)
    if data["track"] is None:
        return TrackResult(track=None, decision=decision)
    return TrackResult(
        track=data["track"],
        decision=decision,
        overall=_decode_figures(data),
        strata={stratum: _decode_figures(figures) for stratum, figures in data["strata"].items()},
        objects={body: _decode_metrics(metrics) for body, metrics in data["objects"].items()},
    )


def _encode_draws(draws: Draws) -> dict[str, Any]:
    return {"kept": draws.kept, "share_kept": draws.share_kept, "rejected": dict(draws.rejected)}


def _decode_draws(data: Json) -> Draws:
    return Draws(kept=data["kept"], share_kept=data["share_kept"], rejected=data["rejected"])


def _encode_example(example: Example) -> dict[str, Any]:
    return {
        "label": example.label,
        "scene": example.scene,
        "value": example.value,
        "rank": example.rank,
        "of": example.of,
        "clip": example.clip,
    }


def _decode_example(data: Json) -> Example:
    return Example(
        label=data["label"],
        scene=data["scene"],
        value=data["value"],
        rank=data["rank"],
        of=data["of"],
        clip=data["clip"],
    )


# Decisions


def _encode_decision(decision: Decision) -> dict[str, Any]:
    return {
        "verdict": decision.verdict,
        "untested": list(decision.untested),
        "reason": decision.reason,
        **decision.findings,
        "flags": [encode_flag(flag) for flag in decision.flags],
        "checks": [_encode_check(check) for check in decision.checks],
        "notes": list(decision.notes),
    }


def _decode_decision(data: Json) -> Decision:
    return Decision(
        verdict=data["verdict"],
        reason=data["reason"],
        findings={key: value for key, value in data.items() if key in FINDINGS},
        flags=tuple(_decode_flag(flag) for flag in data["flags"]),
        checks=tuple(_decode_check(check) for check in data["checks"]),
        notes=tuple(data["notes"]),
        untested=tuple(data.get("untested", ())),
    )


def encode_flag(flag: Flag) -> dict[str, Any]:
    """A flag, as results.json and comparison.json hold it."""
    return {
        "name": flag.name,
        "subject": flag.subject or None,
        "against_model": flag.against_model,
        "p": flag.p,
        "text": flag.text,
    }


def _decode_flag(data: Json) -> Flag:
    return Flag(
        name=data["name"],
        subject=data["subject"] or "",
        against_model=data["against_model"],
        p=data["p"],
        text=data["text"],
    )


def _encode_check(check: Check) -> dict[str, Any]:
    return {"name": check.name, "bound": check.bound, "verdict": check.verdict, **encode_estimate(check.estimate)}


def _decode_check(data: Json) -> Check:
    return Check(name=data["name"], bound=data["bound"], verdict=data["verdict"], estimate=decode_estimate(data))


# Figures


def _encode_figures(figures: Figures) -> dict[str, Any]:
    return {
        "metrics": encode_metrics(figures.metrics),
        "baselines": {source: encode_metrics(metrics) for source, metrics in figures.baselines.items()},
    }


def _decode_figures(data: Json) -> Figures:
    return Figures(
        metrics=_decode_metrics(data["metrics"]),
        baselines={source: _decode_metrics(metrics) for source, metrics in data["baselines"].items()},
    )


def encode_metrics(metrics: Metrics) -> dict[str, Any]:
    """Estimates by name, as results.json and comparison.json hold them."""
    return {name: encode_estimate(estimate) for name, estimate in metrics.items()}


def _decode_metrics(data: Json) -> Metrics:
    return {name: decode_estimate(estimate) for name, estimate in data.items()}
