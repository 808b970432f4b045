"""Copy a frozen description with the values that a user gives."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from wmladder.envs.core.errors import InputError, require_known
from wmladder.envs.core.scene import body_words

T = TypeVar("T")


def with_fields(body: T, name: str, changes: Mapping[str, Any]) -> T:
    """Copy a body's dataclass with some fields replaced by values of their own form. Lists and arrays become tuples."""
    require_known("field of a body,", changes, vars(body))
    plain: dict[str, Any] = {}
    for key, value in changes.items():
        own = getattr(body, key)
        if np.shape(value) != np.shape(own):
            raise InputError(f"The {key} of {body_words(name)} must have the form of {own!r}; got {value!r:.60}.")
        plain[key] = tuple(map(float, value)) if np.ndim(value) else value
    return replace(body, **plain)  # type: ignore[type-var]
