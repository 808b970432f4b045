"""Refuse to compare runs that were made under different conditions, and say what differs."""

from collections.abc import Iterator, Mapping

from wmladder.envs.core.errors import InputError
from wmladder.ladder.compare.loading import StoredRun
from wmladder.ladder.results.codec import encode_shared

# Conditions whose values would tell a reader nothing, and what to call them instead.
NAMED_ONLY = {"truth": "the scenes", "scenarios": "the scenarios"}


def require_comparable(first: StoredRun, second: StoredRun) -> None:
    """Raise InputError unless the two runs have the same fingerprint."""
    ours = first.result.conditions
    theirs = second.result.conditions
    if ours.fingerprint == theirs.fingerprint:
        return
    differences = "; ".join(_differences(encode_shared(ours.shared), encode_shared(theirs.shared)))
    raise InputError(
        f"{first.folder} and {second.folder} were run under different conditions: {differences}. Evaluate both with "
        "the same suite, rungs, scenes, size and seed, the same release, and your own scenarios unchanged."
    )


def _differences(ours: Mapping[str, object], theirs: Mapping[str, object]) -> Iterator[str]:
    """A phrase for each key whose values differ, at any depth."""
    for key in dict.fromkeys([*ours, *theirs]):
        our_value = ours.get(key)
        their_value = theirs.get(key)
        if isinstance(our_value, Mapping) and isinstance(their_value, Mapping):
            yield from _differences(our_value, their_value)
        elif our_value != their_value:
            yield NAMED_ONLY.get(key, f"{key} {our_value} and {their_value}")
