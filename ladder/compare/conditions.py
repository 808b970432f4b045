"""Refuse to compare runs that were made under different conditions, and say what differs."""

from collections.abc import Iterator, Mapping, Sequence

from wmladder.envs.core.errors import InputError
from wmladder.ladder.compare.loading import StoredRun
from wmladder.ladder.compare.rescoring import how_to_rescore
from wmladder.ladder.results.codec import encode_shared, fingerprint
from wmladder.ladder.results.records import SharedConditions
from wmladder.scenarios.core.suites import suite_names

# Conditions whose values would tell a reader nothing, and what to call them instead.
NAMED_ONLY = {"truth": "the scenes", "scenarios": "the scenarios"}


def require_comparable(runs: Sequence[StoredRun]) -> None:
    """Raise InputError unless the runs have the same fingerprint."""
    _require_method(runs, max(run.result.conditions.shared.method for run in runs))
    first, *others = runs
    ours = first.result.conditions
    for run in others:
        theirs = run.result.conditions
        if theirs.fingerprint != ours.fingerprint:
            raise _refusal(f"{first.folder} and {run.folder} were run under different", ours.shared, theirs.shared)


def require_comparable_with(earlier: StoredRun, planned: SharedConditions) -> None:
    """Raise InputError unless a run that is yet to be made can be compared with an earlier one."""
    conditions = earlier.result.conditions
    suite = conditions.shared.suite
    advice = ""
    if suite != planned.suite and suite in suite_names():
        advice = f"{earlier.folder} has the scenes of {suite}, so give this run --suite {suite}.\n"
    _require_method([earlier], planned.method, advice)
    if conditions.fingerprint != fingerprint(planned):
        raise _refusal(f"{advice}{earlier.folder} and this run have different", conditions.shared, planned)


def _require_method(runs: Sequence[StoredRun], method: int, advice: str = "") -> None:
    """Raise InputError if any run was scored by an older method, with any `advice` and the command that rescores it."""
    paragraphs = []
    for run in runs:
        own = run.result.conditions.shared.method
        if own < method:
            paragraphs.append(
                f"{run.folder} was scored by an older method (version {own}), whose figures cannot be compared with "
                f"those of version {method}. {how_to_rescore(run, method)}"
            )
    if paragraphs:
        raise InputError(advice + "\n".join(paragraphs))


def _refusal(opening: str, ours: SharedConditions, theirs: SharedConditions) -> InputError:
    differences = "; ".join(_differences(encode_shared(ours), encode_shared(theirs)))
    return InputError(
        f"{opening} conditions: {differences}. Evaluate both with the same suite, rungs, scenes, size and seed, the "
        "same release, and your own scenarios unchanged."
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
