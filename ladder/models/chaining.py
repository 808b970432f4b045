"""Reach any horizon with a model that predicts a fixed block of frames."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from wmladder.envs.core.arrays import Array
from wmladder.envs.core.errors import InputError
from wmladder.ladder.models.interface import Query
from wmladder.ladder.models.outputs import Output
from wmladder.scenarios.core.seeds import derive


def chain(predict: Callable[[Query], Output], query: Query, block: int, idle: Array) -> Output:
    """Each block continues from the last frame of the one before. `idle` actions fill the last, whose excess is cut."""
    horizon, context = query.horizon, query.frames.shape[1]
    padding = np.broadcast_to(idle, (len(query.actions), -horizon % block, len(idle)))
    actions, parts = np.concatenate([query.past_actions, query.actions, padding], axis=1), list[Output]()
    for start in range(0, horizon, block):
        if parts:
            query = _continued(query, parts[-1])
        step = replace(
            query,
            past_actions=actions[:, start : start + context - 1],
            actions=actions[:, start + context - 1 : start + context - 1 + block],
            horizon=block,
            needed=None if query.needed is None else np.arange(block),
        )
        # Both are copied: a model may edit its query, and reuse its output buffer.
        parts.append({name: array.copy() for name, array in predict(step.copy()).items()})
    return {name: np.concatenate([part[name] for part in parts], axis=1)[:, :horizon] for name in parts[0]}


def _continued(query: Query, output: Output) -> Query:
    """The next query is made of the model's own output, and so holds nothing of the true future."""
    wants_state = query.positions is not None or query.proprio is not None
    if "positions" not in output and (wants_state or "frames" not in output):
        raise InputError(
            "Blocks are chained from what the model returns, so it must return frames, and positions too if its inputs "
            "hold positions or proprio. Otherwise leave block out, and roll forward inside predict."
        )
    later = {"frames": output.get("frames"), "positions": output.get("positions")}
    if query.proprio is not None:
        pusher = np.concatenate([query.proprio[:, -1:, :2], output["positions"][:, :, 0, :2]], axis=1)
        later["proprio"] = np.concatenate([pusher[:, 1:], np.diff(pusher, axis=1) / query.dt], axis=-1)
    fields: dict[str, Any] = {
        name: np.concatenate([old, new], axis=1, dtype=old.dtype)[:, -old.shape[1] :]
        for name, new in later.items()
        if new is not None and (old := getattr(query, name)) is not None
    }
    seeds = np.array([derive(seed, "next block") >> 32 for seed in query.seeds], np.int64)
    return replace(query, seeds=seeds, **fields)
