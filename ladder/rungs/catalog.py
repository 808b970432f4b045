"""The rungs by number."""

from wmladder.ladder.rungs import action, calibration, intervention, occlusion, one_step, planning, rollout
from wmladder.ladder.rungs.rung import Rung

RUNGS: dict[int, Rung] = {
    m.RUNG.number: m.RUNG for m in (one_step, rollout, occlusion, action, intervention, calibration, planning)
}
