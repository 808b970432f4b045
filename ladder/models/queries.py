"""Build queries. This is the only place where anything passes from a case to a user's model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from wmladder.envs.arrays import Array, Floats
from wmladder.envs.scene import FRAME_DT, Body
from wmladder.ladder.exchange import POSITIONS, Request
from wmladder.ladder.models.interface import ModelSpec, Query
from wmladder.ladder.reference import Reference
from wmladder.ladder.resize import resize


@dataclass(frozen=True)
class Prompt:
    """What a model may know about one request: the past, the actions and the seeds."""

    name: str
    fields: Mapping[str, Array]  # `Query`'s arrays, without the batch axis
    seeds: Array
    objects: Sequence[Mapping[str, Any]]
    outcomes: Floats | None = None  # true futures [R, K, O, 3], for `log_prob` alone and never in a query


def make_prompt(reference: Reference, request: Request, spec: ModelSpec) -> Prompt:
    truth = reference.case.branches[request.branch]
    recent = slice(truth.context - spec.context, truth.context)
    fields: dict[str, Array] = {
        "frames": resize(reference.past(request.branch).frames[recent], reference.model_size),
        "past_actions": truth.actions[recent][:-1],
        "actions": request.actions(reference.case),
    }
    if "camera" in spec.inputs:
        fields["camera"] = truth.scene.look.camera.matrix(reference.model_size)
    if "positions" in spec.inputs:
        fields["positions"] = reference.history(request.branch, POSITIONS).positions[recent]
    if "proprio" in spec.inputs:
        fields["proprio"] = np.hstack([truth.past.poses[0, recent, 0, :2], truth.past.velocities[0, recent, 0, :2]])
    objects = [_describe(body) for body in truth.scene.bodies]
    outcomes = truth.positions[: request.outcomes] if request.outcomes else None
    return Prompt(request.name, fields, request.seeds(reference.case), objects, outcomes)


def _describe(body: Body) -> dict[str, Any]:
    """Only what can be seen: mass and friction are for the model to infer."""
    return {"name": body.name, "shape": body.shape, "size": body.size, "color": body.color}


def make_query(rows: Sequence[tuple[Prompt, int]], spec: ModelSpec) -> Query:
    """Stack pairs of a prompt and a sample's number into fresh arrays, which the model may edit freely."""
    prompts = [prompt for prompt, _ in rows]
    bodies = max(len(prompt.objects) for prompt in prompts)
    fields: dict[str, Any] = {}
    for name in prompts[0].fields:
        arrays = [pad_bodies(p.fields[name], bodies) if name == "positions" else p.fields[name] for p in prompts]
        fields[name] = np.stack(arrays, dtype=np.uint8 if name == "frames" else np.float32)
    if "objects" in spec.inputs:
        fields["objects"] = [[*map(dict, p.objects), *[None] * (bodies - len(p.objects))] for p in prompts]
    seeds = np.array([prompt.seeds[sample] for prompt, sample in rows], np.int64)
    return Query(**fields, seeds=seeds, horizon=fields["actions"].shape[1], dt=FRAME_DT)


def pad_bodies(positions: Floats, bodies: int) -> Floats:
    """Lengthen the O axis of [T, O, 3] with NaN."""
    return np.pad(positions, ((0, 0), (0, bodies - positions.shape[1]), (0, 0)), constant_values=np.nan)
