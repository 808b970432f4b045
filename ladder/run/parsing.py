"""Scenarios and rungs as users type them."""

import re
from collections.abc import Iterable

from wmladder.envs.core.errors import InputError, unknown
from wmladder.ladder.rungs.catalog import RUNGS


def parse_scenarios(scenarios: str | Iterable[str] | None) -> tuple[list[str], int | None]:
    """The scenarios, and the index if they are one scene's id, such as `pushing/17`."""
    targets = [scenarios] if isinstance(scenarios, str) else list(scenarios or ())
    scenes = [found for target in targets if (found := re.fullmatch(r"(.+)/([0-9]{1,8})", target))]
    if scenes and len(targets) > 1:
        raise InputError(f"{scenes[0][0]} is one scene, and cannot be given with other scenarios.")
    return ([scenes[0][1]], int(scenes[0][2])) if scenes else (targets, None)


def parse_rungs(rungs: str | int | Iterable[int] | None) -> tuple[int, ...]:
    """Take numbers, or text such as "1,2" or "1-4". None means all."""
    if rungs is None:
        return tuple(RUNGS)
    words = rungs.replace(",", " ").split() if isinstance(rungs, str) else rungs
    chosen: set[int] = set()
    for word in words if isinstance(words, Iterable) else [words]:
        first, dash, last = str(word).partition("-")
        ends = (first, last) if dash else (first, first)
        if not all(end in map(str, RUNGS) for end in ends) or ends[0] > ends[1]:
            raise unknown("rung", str(word), map(str, RUNGS))
        chosen.update(number for number in RUNGS if int(ends[0]) <= number <= int(ends[1]))
    if not chosen:
        raise InputError(f"No rung is chosen. Choose from: {', '.join(map(str, RUNGS))}.")
    return tuple(sorted(chosen))
