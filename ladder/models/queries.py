"""Build queries. This is the only place where anything passes from a case to a user's model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from wmladder.envs.core.arrays import Array, Floats
from wmladder.envs.tabletop.hues import HUES, hue_slots
from wmladder.envs.tabletop.scene import Body, Scene
from wmladder.envs.tasks.scene import STATE, OutsideScene
from wmladder.ladder.core.exchange import POSITIONS, Request
from wmladder.ladder.core.resize import resize
from wmladder.ladder.core.views import nearest
from wmladder.ladder.models.interface import ModelSpec, Query
from wmladder.ladder.readout.filmed import Reference
from wmladder.scenarios.core.case import Branch


@dataclass(frozen=True)
class Prompt:
    """One request: what a model may know about it, and what only the harness may."""

    name: str
    fields: Mapping[str, Array]  # `Query`'s arrays, without the batch axis; a planner's actions keep it
    seeds: Array
    steps: Array  # that are read
    scene: Scene  # of which a query gets no more than can be seen
    goal: Mapping[str, Array] | None = None
    outcomes: Floats | None = None  # true futures [R, K, O, 3], for `log_prob` alone and never in a query


def make_prompt(reference: Reference, request: Request, spec: ModelSpec, *, goal: bool = False) -> Prompt:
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
        fields["proprio"] = _proprio(truth)[recent]
    wanted = _goal(reference) if goal or "goal" in spec.inputs else None
    outcomes = truth.positions[: request.outcomes] if request.outcomes else None
    return Prompt(
        request.name, fields, request.seeds(reference.case), request.steps(truth.horizon), truth.scene, wanted, outcomes
    )


def _proprio(truth: Branch) -> Floats:
    """An outside task's whole state would give away what a screen hides, so it is NaN then."""
    poses = truth.past.poses[0]
    if isinstance(truth.scene, OutsideScene):
        return np.where(truth.scene.sight(poses)[1][:, :1], np.nan, poses[:, 0, STATE:])
    return np.hstack([poses[:, 0, :2], truth.past.velocities[0, :, 0, :2]])


def _goal(reference: Reference) -> dict[str, Array] | None:
    task, truth = reference.case.task, reference.case.first
    if task is None:
        return None
    # The other bodies are drawn where they are now, and left out if they cannot be seen there.
    now = np.where(
        reference.past(next(iter(reference.case.branches))).visible[-1, :, None] > 0, truth.past.poses[0, -1], np.nan
    )
    poses = task.solved(now)
    return {
        "body": np.array(task.body, np.int64),
        "position": truth.scene.positions(poses)[task.body].astype(np.float32),
        "image": resize(reference.draw(truth.scene, poses[None, None])[0, 0], reference.model_size),
    }


def _describe(body: Body) -> dict[str, Any]:
    """Only what can be seen: mass and friction are for the model to infer."""
    return {"name": body.name, "shape": body.shape, "size": body.size, "color": body.color}


def _caption(scene: Scene) -> str:
    if isinstance(scene, OutsideScene):
        return f"A MuJoCo simulation of {scene.rig.label.partition(':')[2]}."
    things = sorted(
        f"a {list(HUES)[slot]} {body.shape}" for slot, body in zip(hue_slots(scene), scene.bodies, strict=True)
    )
    return f"A fixed camera looks down on a walled table with {', '.join(things)}. They slide and collide."


def as_given(actions: Floats, spec: ModelSpec) -> Array:
    """A copy of actions in the model's own form."""
    return actions.astype(np.float32) if spec.action_set is None else nearest(actions, spec.action_set)


def make_query(rows: Sequence[tuple[Prompt, int]], spec: ModelSpec) -> Query:
    """Stack pairs of a prompt and a sample's number into fresh arrays, which the model may edit freely."""
    prompts = [prompt for prompt, _ in rows]
    bodies, planning = max(len(prompt.scene.bodies) for prompt in prompts), prompts[0].fields["actions"].ndim == 3
    fields: dict[str, Any] = {}
    for name in prompts[0].fields:
        arrays = [p.fields[name][sample] if planning and name == "actions" else p.fields[name] for p, sample in rows]
        arrays = [_pad_bodies(array, bodies) for array in arrays] if name == "positions" else arrays
        stacked: Array = np.stack(arrays, dtype=np.uint8 if name == "frames" else np.float32)
        fields[name] = as_given(stacked, spec) if name.endswith("actions") else stacked
    horizon = fields["actions"].shape[1]
    if "objects" in spec.inputs:
        fields["objects"] = [
            [*map(_describe, p.scene.bodies), *[None] * (bodies - len(p.scene.bodies))] for p in prompts
        ]
    if "prompt" in spec.inputs:
        fields["prompt"] = [_caption(prompt.scene) for prompt in prompts]
    if "needed" in spec.inputs:
        fields["needed"] = prompts[0].steps.copy()
    if goals := [prompt.goal for prompt in prompts if prompt.goal]:
        fields["goal"] = {key: np.stack([goal[key] for goal in goals]) for key in goals[0]}
    seeds = np.array([prompt.seeds[sample] for prompt, sample in rows], np.int64)
    return Query(**fields, seeds=seeds, horizon=horizon, dt=round(prompts[0].scene.dt * spec.stride, 9))


def _pad_bodies(positions: Floats, bodies: int) -> Floats:
    """Lengthen the O axis of [T, O, 3] with NaN."""
    return np.pad(positions, ((0, 0), (0, bodies - positions.shape[1]), (0, 0)), constant_values=np.nan)
