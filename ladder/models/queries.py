"""Build what a user's model is given. This is the only place where anything passes from a case to one."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from wmladder.envs.core.actions import nearest_actions
from wmladder.envs.core.arrays import Array, Floats, Frames
from wmladder.envs.core.kinds import kind_of, shared_renderer
from wmladder.envs.core.resize import resize
from wmladder.envs.core.scene import Scene
from wmladder.envs.core.sizes import FrameSize, sides
from wmladder.ladder.core.exchange import POSITIONS
from wmladder.ladder.core.thresholds import THRESHOLDS
from wmladder.ladder.models.interface import ModelSpec, Query
from wmladder.ladder.models.question import Prompt, Question
from wmladder.ladder.readout.probe.probe import ProbeClips
from wmladder.scenarios.core.family import Family
from wmladder.scenarios.core.views import under_action_set, with_stride

PROBE_FRAMES = 16  # of a scene, at least, from which a probe learns
OCCLUSION = 3  # the rung whose subject hides

PromptRow = tuple[Prompt, int]  # a prompt, and a sample's number


def make_prompt(question: Question, spec: ModelSpec, *, goal: bool = False) -> Prompt:
    """All of a question that a model with this spec may know. With `goal` it gets the goal even if it did not ask."""
    filmed = question.filmed
    name = question.request.branch
    branch = question.branch
    recent = slice(branch.context - spec.context, branch.context)
    fields: dict[str, Array] = {
        "frames": resize(filmed.latest_frames(name, spec.context), filmed.model_size),
        "past_actions": branch.actions[recent][:-1],
        "actions": question.actions,
    }
    if "camera" in spec.inputs:
        fields["camera"] = filmed.camera(name)
    if "positions" in spec.inputs:
        fields["positions"] = filmed.history(name, POSITIONS).positions[recent]
    if "proprio" in spec.inputs:
        fields["proprio"] = _proprio(question)[recent]
    outcomes = question.request.outcomes
    return Prompt(
        fields=fields,
        seeds=question.seeds,
        steps=question.steps,
        scene=branch.scene,
        halved=question.request.halved,
        goal=goal_of(question) if goal or "goal" in spec.inputs else None,
        outcomes=branch.positions[:outcomes] if outcomes else None,
    )


def _proprio(question: Question) -> Floats:
    """What the agent senses, [C, P]. Where that is the whole state, it must not give away a body that is to hide."""
    branch = question.branch
    kind = kind_of(branch.scene)
    proprio = kind.proprio(branch.scene, branch.past)
    if kind.proprio_follows_positions or question.case.rung != OCCLUSION:
        return proprio
    hidden = question.filmed.past_sight(question.request.branch).hidden[:, question.case.subject_index]
    return np.where(hidden[:, None], np.nan, proprio)


def goal_of(question: Question) -> dict[str, Array] | None:
    """The goal, with a picture of it in which the other bodies are where they are now, if they can be seen there."""
    goal = question.case.goal
    if goal is None:
        return None
    filmed = question.filmed
    scene = question.branch.scene
    unseen = filmed.past_sight(question.request.branch).visible[-1:] == 0
    reached = goal.reached(scene, question.branch.past[-1:].without(unseen))
    return {
        "body": np.array(goal.body, np.int64),
        "position": reached.positions[0, goal.body].astype(np.float32),
        "image": resize(filmed.renderer(scene).frames(reached)[0], filmed.model_size),
    }


def make_query(rows: Sequence[PromptRow], spec: ModelSpec) -> Query:
    """Stack rows into fresh arrays, which the model may edit freely."""
    prompts = [prompt for prompt, _ in rows]
    first = prompts[0]
    bodies = max(len(prompt.scene.bodies) for prompt in prompts)
    fields: dict[str, Any] = {}
    for name in first.fields:
        arrays = [_row_of(prompt, name, sample, bodies) for prompt, sample in rows]
        fields[name] = np.stack(arrays, dtype=np.uint8 if name == "frames" else np.float32)
    for name in ("past_actions", "actions"):
        fields[name] = as_given(fields[name], spec)
    if "objects" in spec.inputs:
        fields["objects"] = [_objects(prompt.scene, bodies) for prompt in prompts]
    if "prompt" in spec.inputs:
        fields["prompt"] = [kind_of(prompt.scene).caption(prompt.scene) for prompt in prompts]
    if "needed" in spec.inputs:
        fields["needed"] = first.steps.copy()
    goals = [prompt.goal for prompt in prompts if prompt.goal]
    if goals:
        fields["goal"] = {key: np.stack([goal[key] for goal in goals]) for key in goals[0]}
    seeds = np.array([prompt.seeds[sample] for prompt, sample in rows], np.int64)
    horizon = fields["actions"].shape[1]
    return Query(**fields, seeds=seeds, horizon=horizon, dt=round(first.scene.dt * spec.stride, 9))


def _row_of(prompt: Prompt, name: str, sample: int, bodies: int) -> Array:
    """One field of one row. Positions are padded with NaN to `bodies`."""
    array = prompt.fields[name]
    if name == "actions" and array.ndim == 3:  # a planner's candidates
        return np.asarray(array[sample])
    if name == "positions":
        return np.pad(array, ((0, 0), (0, bodies - array.shape[1]), (0, 0)), constant_values=np.nan)
    return array


def _objects(scene: Scene, bodies: int) -> list[dict[str, Any] | None]:
    """What can be seen of each body, padded with None. Mass and friction are for the model to infer."""
    described: list[dict[str, Any] | None] = []
    for body in scene.bodies:
        described.append({"name": body.name, "shape": body.shape, "size": body.size, "color": body.color})
    return described + [None] * (bodies - len(described))


def as_given(actions: Floats, spec: ModelSpec) -> Array:
    """A copy of actions in the model's own form: float32, or indices of its action set."""
    if spec.action_set is None:
        return actions.astype(np.float32)
    return nearest_actions(actions, spec.action_set)


def encode_arguments(frames: Frames, actions: Floats, spec: ModelSpec) -> tuple[Frames, Array]:
    """What `encode` is given for frames [B, T, H, W, 3] and the actions between them."""
    return frames.copy(), as_given(actions, spec)


def log_prob_arguments(prompt: Prompt, runs: slice, spec: ModelSpec) -> tuple[Query, Floats]:
    """What `log_prob` is given: the query, and some true futures. It is asked only once all predictions are made."""
    assert prompt.outcomes is not None
    positions = prompt.outcomes[runs].astype(np.float32)
    return make_query([(prompt, 0)] * len(positions), spec), positions


def make_probe_clips(family: Family[Any], size: FrameSize, seed: int, spec: ModelSpec, index: int) -> ProbeClips:
    """Evenly spread windows of one of the family's scenes for a probe."""
    case = family.probe_case(seed, index)
    if spec.action_set:
        case = under_action_set(case, spec.action_set)
    branch = with_stride(case, spec.stride).first
    whole = branch.clip
    windows = min(math.ceil(PROBE_FRAMES / spec.context), len(whole) // spec.context)
    starts = np.linspace(0, len(whole) - spec.context, windows).astype(int)
    times = starts[:, None] + np.arange(spec.context)
    clip = whole[times.ravel()]
    footage = shared_renderer(branch.scene, sides(size)).film(clip)
    frames = resize(footage.frames, spec.size or sides(size))
    return ProbeClips(
        scene=branch.scene,
        frames=frames.reshape(*times.shape, *frames.shape[1:]),
        actions=branch.actions[times[:, :-1]],
        positions=clip.positions,
        shown=footage.visible >= THRESHOLDS.min_visible,
    )
