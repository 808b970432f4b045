"""The rungs by number."""

from wmladder.ladder.rungs import one_step, rollout

RUNGS = {rung.number: rung for rung in (one_step.RUNG, rollout.RUNG)}
