"""Reach any horizon with a model that predicts a fixed block of frames."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from wmladder.envs.core.arrays import Array
from wmladder.envs.core.errors import InputError
from wmladder.envs.core.kinds import kind_of
from wmladder.envs.core.scene import Scene
from wmladder.ladder.models.interface import ModelSpec, Query
from wmladder.ladder.models.outputs import Output
from wmladder.ladder.models.queries import as_given
from wmladder.scenarios.core.seeds import derive


def chain(predict: Callable[[Query], Output], query: Query, spec: ModelSpec, scenes: Sequence[Scene]) -> Output:
    """Predict block after block, each from the model's own last frames. The last is filled with rest, and then cut."""
    block = spec.block
    assert block is not None
    horizon = query.horizon
    past = query.past_actions.shape[1]
    padding = np.stack([_rest(scene, own, spec) for scene, own in zip(scenes, query.actions, strict=True)])
    actions = np.concatenate([query.past_actions, query.actions, padding], axis=1)
    outputs: list[Output] = []
    for start in range(0, horizon, block):
        if outputs:
            query = _continued(query, outputs[-1], scenes)
        step = replace(
            query,
            past_actions=actions[:, start : start + past],
            actions=actions[:, start + past : start + past + block],
            horizon=block,
            needed=None if query.needed is None else np.arange(block),
        )
        # Both are copied: a model may edit its query, and reuse its output buffer.
        output = predict(step.copy())
        outputs.append({name: array.copy() for name, array in output.items()})
    return {name: np.concatenate([output[name] for output in outputs], axis=1)[:, :horizon] for name in outputs[0]}


def _rest(scene: Scene, actions: Array, spec: ModelSpec) -> Array:
    """The resting actions that fill the last block after one row's actions, in the model's own form."""
    assert spec.block is not None
    after = actions if spec.action_set is None else None  # indices are no targets to hold
    return as_given(scene.action_space.resting(-len(actions) % spec.block, spec.stride, after), spec)


def _continued(query: Query, output: Output, scenes: Sequence[Scene]) -> Query:
    """The next query. It is made of the model's own output, and so holds nothing of the true future."""
    wants_state = query.positions is not None or query.proprio is not None
    wants_latents = query.latents is not None
    lacks_positions = "positions" not in output and (wants_state or ("frames" not in output and not wants_latents))
    if lacks_positions or (wants_latents and "latents" not in output):
        raise InputError(
            "Blocks are chained from what the model returns, so it must return frames, and positions too if its inputs "
            "hold positions or proprio. To chain latents, return them and name them among the inputs. Otherwise leave "
            "block out, and roll forward inside predict."
        )
    fields: dict[str, Any] = {}
    if query.latents is not None:
        fields["latents"] = _latest(query.latents, output["latents"])
    if "frames" in output:
        fields["frames"] = _latest(query.frames, output["frames"])
    if query.positions is not None:
        fields["positions"] = _latest(query.positions, output["positions"])
    if query.proprio is not None:
        rows = zip(scenes, query.proprio[:, -1], output["positions"], strict=True)
        proprio = [kind_of(scene).next_proprio(scene, last, positions, query.dt) for scene, last, positions in rows]
        fields["proprio"] = _latest(query.proprio, np.stack(proprio))
    seeds = np.array([derive(seed, "next block") >> 32 for seed in query.seeds], np.int64)
    return replace(query, seeds=seeds, **fields)


def _latest(context: Array, predicted: Array) -> Array:
    """As many of the latest frames as a context [B, C, ...] has, in its type."""
    joined: Array = np.concatenate([context, predicted], axis=1, dtype=context.dtype)
    return joined[:, -context.shape[1] :]
