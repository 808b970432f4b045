"""A body goes out of sight in one of four ways, briefly or for long, and comes back."""

import numpy as np

from wmladder.envs.tabletop.scene import GRAVITY
from wmladder.scenarios.core.case import Case, require
from wmladder.scenarios.core.ids import MAIN
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.core.simulate import play
from wmladder.scenarios.tabletop.builder import PUCK_FRICTIONS, Lane, Tabletop
from wmladder.scenarios.tabletop.generating import CONTEXT, idle, tabletop_scenario
from wmladder.scenarios.tabletop.occluders import HIDDEN_FRAMES, HIDING, HORIZON, RADIUS, Timing, require_hidden

RESTITUTION = 0.86
BALL, PUCK = (RADIUS,) * 3, (RADIUS, RADIUS, 0.015)


def stationary(table: Tabletop, lane: Lane, timing: Timing) -> str:
    """A roof glides over a resting puck"""
    speed = table.rng.uniform(0.11, 0.13)
    start, half = -speed * 2.35, speed * (timing.exit - timing.entry) / 2 + HIDING
    where = start + speed * (timing.entry + timing.exit) / 2
    table.add("puck", lane.at(where), size=PUCK)
    size = (half, 0.13 if timing.length == "short" else 0.08, 0.003)  # oblong, so that its yaw can be read
    table.add("roof", lane.at(start), size=size, clearance=0.034, yaw=lane.heading, velocity=lane.vector(speed))
    table.keep_clear(lane.at(start), lane.at(-start + half), size[1] + 0.025)
    return "puck"


def _through(table: Tabletop, lane: Lane, timing: Timing, speed: float, slowing: float) -> float:
    """Put a corridor where a body with this motion should hide, and return where it starts."""
    entry, leave, end = (speed * t - slowing * t * t / 2 for t in (timing.entry, timing.exit, timing.exit + 0.8))
    start = -end / 2
    table.add_corridor(lane, start + entry - HIDING, start + leave + HIDING)
    table.keep_clear(lane.at(start), lane.at(0.7), RADIUS)
    return start


def constant(table: Tabletop, lane: Lane, timing: Timing) -> str:
    """A ball glides through a corridor"""
    speed = table.rng.uniform(0.16, 0.22)
    table.add("ball", lane.at(_through(table, lane, timing, speed, 0.0)), size=BALL, velocity=lane.vector(speed))
    return "ball"


def slowing(table: Tabletop, lane: Lane, timing: Timing) -> str:
    """A puck slows down through a corridor"""
    friction = table.rng.uniform(PUCK_FRICTIONS[0], 0.01)
    speed = table.rng.uniform(0.13, 0.17) + friction * GRAVITY * timing.exit
    start = _through(table, lane, timing, speed, friction * GRAVITY)
    table.add("puck", lane.at(start), size=PUCK, velocity=lane.vector(speed), friction=friction)
    return "puck"


def rebound(table: Tabletop, lane: Lane, timing: Timing) -> str:
    """A ball bounces off a corridor's closed end"""
    speed = table.rng.uniform(0.18, 0.25)
    depth = speed * (timing.exit - timing.entry) / (1 + 1 / RESTITUTION)
    start = -(speed * timing.entry + depth + RADIUS) / 2
    table.add_corridor(lane, start + speed * timing.entry - HIDING, -start, closed=True)
    table.keep_clear(lane.at(-0.7), lane.at(-start), RADIUS)
    table.add("ball", lane.at(start), size=BALL, velocity=lane.vector(speed))
    return "ball"


REGIMES = {regime.__name__: regime for regime in (stationary, constant, slowing, rebound)}


def occlusion(rng: Draw, regime: str, length: str) -> Case:
    table, timing = Tabletop(rng), Timing.draw(rng, length)
    subject = REGIMES[regime](table, table.lane(), timing)
    if rng.random() < 0.5:
        table.add_distractor()
    branch = play(table.scene(), idle(CONTEXT - 1 + HORIZON))
    last = require_hidden(branch, subject, timing)
    steps = np.diff(branch.clip.positions[: last + 1, branch.scene.index(subject), :2], axis=0)
    reversed_course = (steps @ steps[0] < -1e-9).any()
    bent = np.abs(steps @ (-steps[0, 1], steps[0, 0])).max() > 1e-7
    require(not bent and reversed_course == (regime == "rebound"), "the subject hits something else")
    return Case({MAIN: branch}, subject)


for _regime, _layout in REGIMES.items():
    for _length, (_fewest, _most) in HIDDEN_FRAMES.items():
        _name, _summary = f"{_regime}-{_length}", f"{_layout.__doc__}, hidden for {_fewest} to {_most} frames."
        tabletop_scenario(
            f"hidden-{_name}",
            rung=3,
            stratum=_name,
            summary=_summary,
            group=_regime,
            arguments={"regime": _regime, "length": _length},
        )(occlusion)
