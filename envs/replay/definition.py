"""`wmladder.task`."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

from wmladder.envs.core.errors import InputError

HOLD = "hold"  # as a resting action: repeat the last one
NAME_PATTERN = r"[a-z0-9][a-z0-9_-]{0,35}"

Points = Mapping[str, Any]


@dataclass(frozen=True)
class Task:
    """The arguments of `task`."""

    name: str
    make: Callable[[], Any]
    points: Callable[[Any], Points]
    driven: tuple[str, ...]
    unit: float
    dt: float | None
    render: Callable[[Any], Any] | None
    rest: Any
    policy: Any
    success: Callable[[Points, Points], bool] | None
    visible: Callable[[Any], Mapping[str, float]] | None
    changes: Mapping[str, Callable[[Any], None]]
    action_noise: float


TASKS: dict[str, Task] = {}  # by name, as far as they have been defined in this process


def task(
    name: str,
    make: Callable[[], Any],
    points: Callable[[Any], Points],
    driven: Sequence[str] | str,
    unit: float = 1.0,
    *,
    dt: float | None = None,
    render: Callable[[Any], Any] | None = None,
    rest: Any = None,
    policy: Any = None,
    success: Callable[[Points, Points], bool] | None = None,
    visible: Callable[[Any], Mapping[str, float]] | None = None,
    changes: Mapping[str, Callable[[Any], None]] | None = None,
    action_noise: float = 0.0,
) -> Task:
    """Describe your own Gymnasium environment, so that `--scenario file.py:name` can score a model on it.

    The same seed and actions must always give the same episode. Its actions are a bounded `Box`, or `Discrete`, which
    a model gets as one whole number. Below, `env` is what `make` returned. Rungs 3, 5 and 6 each need one optional
    argument, and are `not_applicable` without it.

    Args:
        name: Up to 36 lower-case letters, digits, `-` and `_`.
        make: A function that builds the environment, with `render_mode="rgb_array"`.
        points: A function from `env` to the current positions of the points to track, as a dict by name. There may be
            up to 64, all (x, y) or all (x, y, z). Give a long body two points, so that its rotation counts.
        driven: The names of the points that actions move directly.
        unit: The metres in one unit of the points.
        dt: The seconds in one step. Default: from the environment's `render_fps`, or else 0.1.
        render: A function from `env` to a frame, uint8 [H, W, 3], which is resized to the run's size. Default:
            `env.render()`.
        rest: The action that does nothing, or `"hold"` if doing nothing means repeating the last action. Default:
            found by trying both.
        policy: The task's expert, a function from the observation (and optionally `env`) to an action. Scenes then
            follow it. Default: random actions.
        success: For rung 7: a function of the current points and the goal's points that says whether the goal is
            reached. Default: plan for the environment's reward.
        visible: For rung 3: a function from `env` to the visible share of each point's body, from 0 to 1, by name.
        changes: For rung 5: a dict of named functions that visibly change `env`. One is called just before the last
            frame of the context is rendered.
        action_noise: For rung 6: the standard deviation of hidden noise on the actions, as a share of half their range.

    Raises:
        InputError: An argument cannot be used.
    """
    changes = {} if changes is None else changes
    if not isinstance(changes, Mapping):
        raise InputError(f"A task's changes must be a dict of functions, by name; got {changes!r:.60}.")
    for word in (name, *changes):
        if not isinstance(word, str) or not re.fullmatch(NAME_PATTERN, word):
            raise InputError(
                f"Name a task or a change with up to 36 lower-case letters, digits, - and _; got {word!r}."
            )
    hooks = {"render": render, "policy": policy, "success": success, "visible": visible}
    given = {key: hook for key, hook in hooks.items() if hook is not None}
    for key, hook in (("make", make), ("points", points), *given.items(), *changes.items()):
        if not callable(hook):
            raise InputError(f"Task {name!r}: {key} must be a function; got {hook!r:.60}. Put `lambda` before it.")
    _require_positive(name, "unit", unit)
    if dt is not None:
        _require_positive(name, "dt", dt)
    if action_noise:
        _require_positive(name, "action_noise", action_noise)
    names = tuple(driven) if isinstance(driven, (list, tuple)) else (driven,)
    TASKS[name] = Task(
        name, make, points, names, unit, dt, render, rest, policy, success, visible, dict(changes), action_noise
    )
    return TASKS[name]


def _require_positive(name: str, key: str, value: Any) -> None:
    if not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise InputError(f"Task {name!r}: {key} must be a number above zero; got {value!r}.")
