"""The stated limits on what a user may ask for, and checking a number against one."""

import operator
from typing import Any

from wmladder.envs.core.errors import InputError

CONTEXT = 16  # frames of history
MAX_STRIDE = 8  # frames in one step of a model
SIZE = (32, 1024)  # px a side
MODEL_SIZE = (32, 2048)  # px a side
SCENES = (1, 10_000)  # a stratum
HORIZON = (8, 40)  # frames, of rung 2
SAMPLES = (2, 256)
PAIRED_SAMPLES = (1, 6)
ACTION_REPEAT = (1, 1000)
EPISODES = (1, 100_000_000)
SEED = (0, 2**63 - 1)
WORKERS = (1, 256)


def whole_number(name: str, value: Any, limits: tuple[int, int]) -> int:
    """Return `value` as an int, or say why it cannot be `name`."""
    if isinstance(value, bool) or not hasattr(value, "__index__") or not limits[0] <= value <= limits[1]:
        raise InputError(f"{name} must be a whole number from {limits[0]:,} to {limits[1]:,}; got {value!r}.")
    return operator.index(value)


def image_size(size: int | None, outside: bool) -> int:
    """By default an outside task is drawn at the size that most of its agents learn at."""
    return whole_number("size", (64 if outside else 128) if size is None else size, SIZE)
