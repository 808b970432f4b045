"""Paths as users write them."""

import os
from pathlib import Path

from wmladder.envs.core.errors import InputError


def user_path(given: str | os.PathLike[str]) -> Path:
    """A path that a user wrote, with a home folder in place of a leading `~`."""
    text = os.fspath(given)
    if "\0" in text:
        raise InputError(f"The path {text!r} holds a NUL character. Remove it.")
    try:
        return Path(text).expanduser()
    except RuntimeError:
        raise InputError(f"The path {text!r} starts with a home folder that does not exist. Give it in full.") from None
