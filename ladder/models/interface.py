"""The interface between wmladder and a user's model."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from wmladder.envs.core.arrays import Array, Floats, Frames
from wmladder.envs.core.errors import InputError, require_known
from wmladder.envs.tabletop.scene import ACTION_SIZE
from wmladder.scenarios.core import limits

INPUTS = ("camera", "goal", "needed", "objects", "positions", "prompt", "proprio")
MAX_BLOCK = 1024  # frames
ALL_FRAMES: Any = None  # the default context, whose length depends on the stride
MAX_BATCH = 4096  # rows


class ModelError(RuntimeError):
    """The user's model raised. Its own exception is the `__cause__`."""


@dataclass(frozen=True)
class Query:
    """All that a model may see. B rows each ask for one sample of K frames after C frames of context.

    The arrays are the model's own copies. Fields after `dt` are None unless the spec's `inputs` names them.
    """

    frames: Frames  # uint8 [B, C, H, W, 3]
    past_actions: Floats  # float32 [B, C - 1, A]
    actions: Floats  # float32 [B, K, A]; actions[:, 0] acts on frames[:, -1]
    seeds: Array  # int64 [B], below 2**31; paired branches share a seed
    horizon: int  # K
    dt: float  # seconds between frames
    camera: Floats | None = None  # float32 [B, 3, 4]; world metres to (column, row, 1) in `frames`
    objects: list[list[dict[str, Any] | None]] | None = None  # [B][O]: name, shape, size, color; None pads
    positions: Floats | None = None  # float32 [B, C, O, 3]; NaN while out of sight, and as padding
    proprio: Floats | None = None  # float32 [B, C, 4]; the pusher's x, y, vx, vy; or an outside task's qpos, qvel
    prompt: list[str] | None = None  # [B]; a sentence that names what is in view
    needed: Array | None = None  # int64 [N]; the predicted steps that will be read; the rest may be left blank
    goal: dict[str, Array] | None = None  # in planning: `body` int64 [B], `position` [B, 3], `image` [B, H, W, 3]

    def copy(self) -> Self:
        return deepcopy(self)


@dataclass(frozen=True)
class ModelSpec:
    """What a model needs. Set it, or a dict with the same keys, as the model's `spec`.

    Attributes:
        size: (height, width) of the frames that it takes and returns. Default: the suite's.
        context: How many of the latest frames it takes. Default: all, which is 16 at a stride of 1.
        stride: It sees every s-th frame, up to 8. A step's s actions are joined, so their last axis is s * A.
        block: It predicts just this many frames a call. Longer horizons are chained from its own frames.
        action_set: The only actions [N, 2] that it knows, with (0, 0) among them. It gets their int64
            indices in place of actions, and scenes are simulated with the nearest ones.
        max_batch: The most rows in one call.
        stochastic: Whether seeds change its output. If not, it is asked for one sample.
        uses_actions: If not, it is not judged on what only actions can tell.
        inputs: Extra query fields: any of camera, goal, needed, objects, positions, prompt and proprio.
    """

    size: tuple[int, int] | None = None
    context: int = ALL_FRAMES
    stride: int = 1
    block: int | None = None
    action_set: tuple[tuple[float, ...], ...] | None = None
    max_batch: int = 16
    stochastic: bool = True
    uses_actions: bool = True
    inputs: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        inputs = (self.inputs,) if isinstance(self.inputs, str) else self.inputs
        if not isinstance(inputs, tuple | list | set | frozenset):
            raise InputError(f"spec's inputs must be a list of names from {', '.join(INPUTS)}; got {inputs!r}.")
        require_known("input", inputs, INPUTS)
        stride = limits.whole_number("spec's stride", self.stride, (1, limits.MAX_STRIDE))
        most = 1 + (limits.CONTEXT - 1) // stride
        context = most if self.context is ALL_FRAMES else self.context
        checked = {
            "size": _size(self.size),
            "context": limits.whole_number(f"At a stride of {stride}, spec's context", context, (1, most)),
            "stride": stride,
            "block": None if self.block is None else limits.whole_number("spec's block", self.block, (1, MAX_BLOCK)),
            "action_set": _action_set(self.action_set),
            "max_batch": limits.whole_number("spec's max_batch", self.max_batch, (1, MAX_BATCH)),
            "stochastic": _switch("stochastic", self.stochastic),
            "uses_actions": _switch("uses_actions", self.uses_actions),
            "inputs": tuple(sorted(set(inputs))),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @classmethod
    def of(cls, model: object) -> Self:
        spec = getattr(model, "spec", None)
        return spec if isinstance(spec, cls) else cls.of_dict(spec)

    @classmethod
    def of_dict(cls, spec: Any) -> Self:
        if not isinstance(spec, Mapping | None):
            raise InputError(f"A model's spec must be a dict or a wmladder.ModelSpec; got {type(spec).__name__}.")
        require_known("spec key", spec or {}, [field.name for field in fields(cls)])
        return cls(**(spec or {}))


def _size(size: Any) -> tuple[int, int] | None:
    if size is None:
        return None
    sides = tuple(size) if isinstance(size, tuple | list | np.ndarray) else (size, size)
    if len(sides) != 2:
        raise InputError(f"spec's size must be (height, width); got {size!r}.")
    height, width = (limits.whole_number("Each side of spec's size", side, limits.MODEL_SIZE) for side in sides)
    return height, width


def _action_set(actions: Any) -> tuple[tuple[float, ...], ...] | None:
    if actions is None:
        return None
    try:
        array = np.array(actions, dtype=float)
    except (TypeError, ValueError):
        array = np.empty(0)
    if array.shape[1:] != (ACTION_SIZE,) or not (np.abs(array) <= 1).all() or array.any(axis=1).all():
        raise InputError(
            f"spec's action_set must list pairs within [-1, 1], with (0, 0) among them; got {actions!r:.80}."
        )
    return tuple(map(tuple, array.tolist()))


def _switch(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"spec's {name} must be True or False; got {value!r}.")
    return bool(value)
