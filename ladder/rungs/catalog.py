"""The rungs by number."""

from collections.abc import Mapping
from dataclasses import replace

from wmladder.ladder.rungs import action, calibration, intervention, occlusion, one_step, planning, rollout
from wmladder.ladder.rungs.rung import Rung
from wmladder.scenarios.core.tags import GOAL

OPEN_LOOP = (one_step.RUNG, rollout.RUNG, occlusion.RUNG, action.RUNG, intervention.RUNG, calibration.RUNG)


def rungs_for(objective: str, about: Mapping[int, Mapping[str, str]]) -> dict[int, Rung]:
    """The ladder of a family: with its objective for rung 7, and its own words for its scenes."""
    ladder = {}
    for rung in (*OPEN_LOOP, planning.rung_for(objective)):
        words = about.get(rung.number, {})
        ladder[rung.number] = replace(rung, about=replace(rung.about, **words))
    return ladder


RUNGS = rungs_for(GOAL, {})  # for what is the same in every family, such as a rung's title
