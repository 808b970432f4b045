"""The shortcuts that the self-test runs, and what their results must show."""

from typing import NamedTuple

from wmladder.ladder.rungs.verdict import FAIL, PASS
from wmladder.ladder.selftest.claims import Claim, Expectation, flag, verdict
from wmladder.ladder.selftest.shortcuts import action, calibration, intervention, occlusion, one_step, planning, rollout


class Entry(NamedTuple):
    model: type  # it takes what any user's model does
    expected: Expectation


def stopped(model: type, rung: int, *must: Claim) -> Entry:
    """A shortcut that must never pass its rung."""
    return Entry(model, Expectation(must, must_not=(verdict(rung, PASS),)))


SHORTCUTS = {
    "backward-objects": stopped(one_step.BackwardObjects, 1, verdict(1, FAIL)),
    "balls-only": stopped(one_step.BallsOnly, 1),
    "fastest-object-only": stopped(one_step.FastestObjectOnly, 1),
    "constant-velocity": stopped(rollout.ConstantVelocity, 2, verdict(2, FAIL)),
    "outer-walls-only": stopped(rollout.OuterWallsOnly, 2),
    "hedge": stopped(rollout.Hedge, 2),
    "no-obstacles": stopped(rollout.NoObstacles, 2),
    "hedged-no-obstacles": stopped(rollout.HedgedNoObstacles, 2),
    "no-corridor": stopped(occlusion.NoCorridor, 3, verdict(3, FAIL)),
    "timed-rebound": stopped(occlusion.TimedRebound, 3),
    "typical-speed": stopped(occlusion.TypicalSpeed, 3),
    "timed-slide": stopped(action.TimedSlide, 4, flag(4, "invented_contact")),
    "along-pusher": stopped(action.AlongPusher, 4),
    "cone": stopped(action.Cone, 4),
    "stored-outcomes": stopped(intervention.StoredOutcomes, 5),
    "first-frame-layout": stopped(intervention.FirstFrameLayout, 5),
    "blind-pegs": stopped(calibration.BlindPegs, 6),
    "even-odds": stopped(calibration.EvenOdds, 6, flag(6, "miscalibrated", "fork")),
    "fixed-odds": stopped(calibration.FixedOdds, 6),
    "quota": stopped(calibration.Quota, 6, flag(6, "dependent_samples", "fork")),
    "gusts-everywhere": stopped(calibration.GustsEverywhere, 6, flag(6, "over_dispersed")),
    "empty-table": stopped(planning.EmptyTable, 7),
    "wishful-slide": stopped(planning.WishfulSlide, 7),
}
