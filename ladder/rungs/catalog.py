"""The rungs by number."""

from wmladder.ladder.rungs import one_step, rollout

RUNGS = {module.RUNG.number: module.RUNG for module in (one_step, rollout)}
