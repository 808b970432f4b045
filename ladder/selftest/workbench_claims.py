"""What the built-in models' and the shortcuts' results must show on the workbench, where that differs."""

from wmladder.ladder.core.table import OBSERVER
from wmladder.ladder.rungs.catalog import RUNGS
from wmladder.ladder.rungs.verdict import FAIL, PASS
from wmladder.ladder.selftest.claims import (
    EXPECTATIONS,
    ORACLE,
    Expectation,
    above_floor,
    any_flag,
    fails_on,
    flag,
    near,
    verdict,
    worse,
)
from wmladder.ladder.selftest.shortcut_claims import stopped
from wmladder.ladder.selftest.shortcuts import workbench

CHANGES = ("mass", "friction", "bounce", "base", "container")

WORKBENCH_EXPECTATIONS = EXPECTATIONS | {
    ORACLE: Expectation(
        must=tuple(verdict(rung, PASS) for rung in RUNGS),
        must_not=(*(any_flag(rung) for rung in RUNGS), flag(7, "task_too_easy")),
    ),
    OBSERVER: Expectation(  # it plans about half as well as the simulator, which is rung 7's bound
        must=tuple(verdict(rung, PASS) for rung in RUNGS if rung != 7),
        must_not=(*(any_flag(rung) for rung in RUNGS), verdict(7, FAIL)),
    ),
    "frozen-object": Expectation(
        must=(flag(2, "frozen_object"),),
        must_not=(flag(2, "frozen_object", "left-finger"), flag(2, "lost_object")),
    ),
    "forgetful": Expectation(must=(flag(3, "forgets_hidden"),)),  # the arm hides bodies on rung 2 too
    "extrapolating": Expectation(
        must=(fails_on(3, "rebound"), fails_on(3, "cup")),
        must_not=(fails_on(3, "constant"),),
    ),
    "action-blind": Expectation(
        must=(flag(4, "action_blind"), verdict(7, FAIL)),
        must_not=(worse(2, "error", "roll"),),
    ),
    "weak-action": Expectation(
        must=(verdict(4, FAIL), near(4, "driven_gain", 0.3, 0.1)),
        must_not=(flag(4, "action_blind"),),
    ),
    "no-contact": Expectation(
        must=(fails_on(4, "objects"),),
        must_not=(fails_on(4, "driven"),),
    ),
    "fixed-physics": Expectation(
        must=tuple(flag(5, "ignores_intervention", change) for change in CHANGES),
        must_not=(flag(5, "spurious_response"), verdict(4, FAIL)),
    ),
    "wrong-odds": Expectation(
        must=(verdict(6, FAIL), flag(6, "miscalibrated", "ridge")),
        must_not=(flag(6, "over_dispersed"),),
    ),
    "phantom-gap": Expectation(
        must=(fails_on(3, "rebound"), verdict(6, FAIL)),
        must_not=(verdict(1, FAIL),),
    ),
    "no-gravity": Expectation(
        must=(verdict(4, FAIL), above_floor(2, "hovering")),
        must_not=(fails_on(4, "driven"),),
    ),
    "sure-grasp": Expectation(
        must=(flag(4, "invented_contact", "near-miss"), above_floor(4, "false_grasp")),
        must_not=(fails_on(4, "driven"),),
    ),
    "steady-stack": Expectation(
        must=(fails_on(4, "objects in overhang"),),
        must_not=(fails_on(4, "grip"), verdict(1, FAIL)),
    ),
}

WORKBENCH_SHORTCUTS = {
    "arm-only": stopped(workbench.ArmOnly, 1, verdict(1, FAIL)),
    "straight-on": stopped(workbench.StraightOn, 2, verdict(2, FAIL)),
    "flat-world": stopped(workbench.FlatWorld, 2),
    "no-barrier": stopped(workbench.FlatWorld, 3, verdict(3, FAIL)),
    "timed-barrier": stopped(workbench.TimedBarrier, 3),
    "sticky-gripper": stopped(workbench.StickyGripper, 4, flag(4, "invented_contact")),
    "no-tipping": stopped(workbench.FlatWorld, 4),
    "last-frame-only": stopped(workbench.LastFrameOnly, 5),
    "coin-toss": stopped(workbench.CoinToss, 6),
    "empty-bench": stopped(workbench.FlatWorld, 7),
}
