"""The interface between wmladder and a user's model."""

import json
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from wmladder.envs.core.actions import ActionSet
from wmladder.envs.core.arrays import Array, Floats, Frames
from wmladder.envs.core.codec import pick
from wmladder.envs.core.errors import InputError, require_known
from wmladder.ladder.models.standalone import declared_spec
from wmladder.scenarios.core import limits

INPUTS = ("camera", "goal", "latents", "needed", "objects", "positions", "prompt", "proprio")
STORED_SPEC_KEYS = (
    "size",
    "context",
    "stride",
    "block",
    "action_set",
    "max_batch",
    "stochastic",
    "uses_actions",
    "inputs",
)
MAX_BLOCK = 1024  # frames
ALL_FRAMES: Any = None  # the default context, whose length depends on the stride
MAX_BATCH = 4096  # rows
SET_ACTION_SIZE = 2  # numbers in each action of an action set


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
    latents: Floats | None = None  # float32 [B, C, ...]; what the model's `encode` gives for the context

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
        inputs: Extra query fields: any of camera, goal, latents, needed, objects, positions, prompt and proprio.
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
        inputs = _inputs(self.inputs)
        stride = limits.whole_number("spec's stride", self.stride, (1, limits.MAX_STRIDE))
        most = frames_in_context(limits.MAX_CONTEXT, stride)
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
            "inputs": inputs,
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @classmethod
    def of(cls, model: object) -> Self:
        """A model's spec, checked."""
        spec = declared_spec(model)
        return spec if isinstance(spec, cls) else cls.of_dict(spec)

    @classmethod
    def of_dict(cls, spec: Any) -> Self:
        if not isinstance(spec, Mapping | None):
            raise InputError(f"A model's spec must be a dict or a wmladder.ModelSpec; got {type(spec).__name__}.")
        require_known("spec key", spec or {}, [field.name for field in fields(cls)])
        return cls(**(spec or {}))


def frames_in_context(context: int, stride: int) -> int:
    """How many of a scene's `context` frames a model with this stride can get."""
    return 1 + (context - 1) // stride


def _inputs(inputs: Any) -> tuple[str, ...]:
    names = (inputs,) if isinstance(inputs, str) else inputs
    if not isinstance(names, tuple | list | set | frozenset) or not all(isinstance(name, str) for name in names):
        raise InputError(f"spec's inputs must be a list of names from {', '.join(INPUTS)}; got {inputs!r}.")
    require_known("input", names, INPUTS)
    return tuple(sorted(set(names)))


def _size(size: Any) -> tuple[int, int] | None:
    if size is None:
        return None
    given = size.tolist() if isinstance(size, np.ndarray) else size
    sides = given if isinstance(given, tuple | list) else (given, given)
    if len(sides) != 2:
        raise InputError(f"spec's size must be (height, width); got {size!r}.")
    height, width = (limits.whole_number("Each side of spec's size", side, limits.MODEL_SIZE) for side in sides)
    return height, width


def _action_set(actions: Any) -> ActionSet | None:
    if actions is None:
        return None
    try:
        array = np.array(actions, dtype=float)
    except (TypeError, ValueError, OverflowError):
        array = np.empty(0)
    are_pairs = array.shape[1:] == (SET_ACTION_SIZE,)
    if not are_pairs or not (np.abs(array) <= 1).all() or not (array == 0).all(axis=1).any():
        raise InputError(
            f"spec's action_set must list pairs within [-1, 1], with (0, 0) among them; got {actions!r:.80}."
        )
    return tuple(map(tuple, array.tolist()))


def _switch(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"spec's {name} must be True or False; got {value!r}.")
    return bool(value)


def encode_spec(spec: ModelSpec) -> dict[str, Any]:
    """A spec as results and folders of predictions store it, in JSON's own types."""
    return dict(json.loads(json.dumps(pick(spec, STORED_SPEC_KEYS))))
