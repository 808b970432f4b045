"""The flag `unreadable`: too many of the bodies that a stratum judges cannot be read.

Conditions come from readable frames, so this is what keeps a model from passing by erasing its mistakes. The share is
therefore held to its bound as it stands, without the benefit of an interval.
"""

from collections.abc import Mapping

from wmladder.ladder.core.table import FLOOR, ScoreTable
from wmladder.ladder.core.thresholds import THRESHOLDS
from wmladder.ladder.rungs.verdict import Flag

UNREADABLE = "unreadable"
UNREAD = "unread"  # the measure: a share of one scene's sightings, by a subject that completes "12% of the ..."


def unreadable_flag(judged: Mapping[str, ScoreTable]) -> Flag | None:
    """The flag for the worst of the judged strata, which are given by name, if any is over the bound.

    What the readout loses in true frames is not held against the model. Where that alone is over the bound, the flag
    does not stand against the model at all.
    """
    bound = THRESHOLDS.unreadable_share
    found = []
    for stratum, scenes in judged.items():
        for bodies in scenes.subjects_as_measured(UNREAD):
            share = float(scenes.values(UNREAD, bodies).mean())
            floors = scenes.of(FLOOR).values(UNREAD, bodies)
            floor = float(floors.mean()) if len(floors) else 0.0
            where = f"in {stratum} scenes, {share:.1%} of the {_in_words(bodies)} cannot be read"
            if floor > bound and share > bound:
                text = f"The readout cannot judge these frames: {where}, and {floor:.1%} even in true frames."
                found.append((False, share, text))
            elif share - floor > bound:
                text = f"Predicted bodies go missing or appear twice: {where} (limit {bound:.0%})."
                found.append((True, share, text))
    if not found:
        return None
    against_model, _, text = max(found, key=lambda entry: entry[:2])
    return Flag(name=UNREADABLE, subject="", against_model=against_model, p=0.0, text=text)


def _in_words(subject: str) -> str:
    """A subject of the measure, as a reader would say it."""
    if subject.startswith("response of"):
        return subject.replace("response of", "positions of", 1) + " (weighted by how far apart the two futures are)"
    return subject.replace("sightings of", "positions of", 1).replace("last quarter", "rollout's last quarter")
