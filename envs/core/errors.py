"""The errors that wmladder raises on purpose."""

import importlib.util
from collections.abc import Collection, Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Something that the user gave cannot be used. The message names the cause and the fix."""


class SimulationError(RuntimeError):
    """The simulator warned while stepping, so its state is not ground truth."""


def unknown(kind: str, name: object, valid: Iterable[str]) -> InputError:
    """Build the error for a name that is not among `valid`, with the nearest one as a hint."""
    choices = list(valid)
    near = get_close_matches(str(name), choices, n=1, cutoff=0.7)
    hint = f" Did you mean {near[0]!r}?" if near else ""
    return InputError(f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(choices)}.")


def require_known(kind: str, names: Iterable[object], valid: Collection[str]) -> None:
    """Refuse the first name that is not among `valid`."""
    for name in names:
        if name not in valid:
            raise unknown(kind, name, valid)


def need_extra(module: str, extra: str) -> None:
    """Say what to install if an optional library is absent."""
    if importlib.util.find_spec(module) is None:
        raise InputError(f"This needs {module}. In wmladder's folder, run: pip install '.[{extra}]'")
