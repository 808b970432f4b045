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
    """Your model raised an exception, crashed or timed out. If it raised one here, that is the `__cause__`."""


@dataclass(frozen=True)
class Query:
    """The input to a model's `predict`: a batch of B requests, each for one sample of the next K frames.

    In the shapes, C counts context frames, A the numbers in one action, and O the bodies. The model may change the
    arrays, which are copies. The fields after `dt` are None unless the model lists them in its spec's `inputs`.

    Attributes:
        frames: The context, uint8 RGB [B, C, H, W, 3].
        past_actions: The actions between the context's frames, float32 [B, C - 1, A].
        actions: The future actions, float32 [B, K, A]. `actions[:, 0]` acts on `frames[:, -1]`.
        seeds: One seed for each row, int64 [B], below 2**31. Draw a row's noise from its seed alone. Two branches
            of one scene get the same seed, so that only their actions differ.
        horizon: K, the number of frames to predict.
        dt: Seconds between frames.
        camera: The projection from world metres to (column, row, 1) in `frames`, float32 [B, 3, 4].
        objects: For each row and body, a dict with `name`, `shape`, `size` and `color`, or None as padding.
        positions: The bodies' positions in metres, float32 [B, C, O, 3]. NaN marks a hidden body, or padding.
        proprio: The agent's own state, float32 [B, C, P]. On the tabletop it is the pusher's x, y, vx and vy. On the
            workbench it is the gripper's x, y, z, yaw and opening. On a MuJoCo task it is qpos and then qvel.
        prompt: For each row, a sentence that describes what is in view.
        needed: The predicted steps that will be scored, int64 [N]. The model may leave the others blank.
        goal: In planning, a dict with `body` (int64 [B]), `position` [B, 3] and `image` [B, H, W, 3].
        latents: What the model's own `encode` returns for the context, float32 [B, C, ...].
    """

    frames: Frames
    past_actions: Floats
    actions: Floats
    seeds: Array
    horizon: int
    dt: float
    camera: Floats | None = None
    objects: list[list[dict[str, Any] | None]] | None = None
    positions: Floats | None = None
    proprio: Floats | None = None
    prompt: list[str] | None = None
    needed: Array | None = None
    goal: dict[str, Array] | None = None
    latents: Floats | None = None

    def copy(self) -> Self:
        """Return a copy that shares no arrays with this query."""
        return deepcopy(self)


@dataclass(frozen=True)
class ModelSpec:
    """How a model wants to be called. Set the model's `spec` to one of these, or to a dict with the same keys.

    Attributes:
        size: The (height, width) in pixels of the frames that the model takes and returns. Default: the run's size.
        context: How many of the latest frames it takes. Default: all, which is 1 + 15 // `stride`.
        stride: It sees every s-th frame, for s from 1 to 8. The s actions of one step are concatenated, so their last
            axis has s * A numbers.
        block: It predicts exactly this many frames in a call. For a longer horizon, its own frames are fed back to
            it. Default: it predicts any horizon in one call.
        action_set: For a model with discrete actions on the tabletop: the actions [N, 2] that it knows, which must
            include (0, 0). It gets int64 indices into this list, and scenes are simulated with the nearest actions.
        max_batch: The largest number of rows in one call.
        stochastic: Whether its output depends on the seed. If False, it is asked for one sample only.
        uses_actions: If False, the tests that need actions are skipped.
        inputs: The optional fields of the query that it needs: any of `camera`, `goal`, `latents`, `needed`,
            `objects`, `positions`, `prompt` and `proprio`.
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
        """Read and check a model's spec.

        Args:
            model: Any model. One without a `spec` gets the defaults.
        """
        spec = declared_spec(model)
        return spec if isinstance(spec, cls) else cls.of_dict(spec)

    @classmethod
    def of_dict(cls, spec: Any) -> Self:
        """Build and check a spec from a dict.

        Args:
            spec: A dict whose keys are fields of this class, or None for the defaults.
        """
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
