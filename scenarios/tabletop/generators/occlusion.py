"""A body goes out of sight in one of four ways, briefly or for long, and comes back."""

import numpy as np

from wmladder.envs.tabletop.scene import GRAVITY
from wmladder.scenarios.core.case import Branch, Case, require
from wmladder.scenarios.core.ids import MAIN
from wmladder.scenarios.core.layout import Lane
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.core.simulate import play
from wmladder.scenarios.tabletop.builder import FRICTION, PUCK_FRICTIONS, PUCK_HALF_HEIGHT, Tabletop
from wmladder.scenarios.tabletop.generating import CONTEXT, idle, tabletop_scenario
from wmladder.scenarios.tabletop.occluders import HIDDEN_FRAMES, HIDING_DEPTH, HORIZON, RADIUS, Timing, require_hidden

RESTITUTION = 0.86  # a ball's speed after it meets a wall, over its speed before
BALL_SIZE = (RADIUS, RADIUS, RADIUS)  # m
PUCK_SIZE = (RADIUS, RADIUS, PUCK_HALF_HEIGHT)  # m
ROOF_CENTRED_AT = 2.35  # s at which the gliding roof passes the lane's origin
ROOF_CLEARANCE = 0.034  # m
RUN_OUT = 0.8  # s of travel after a corridor that must fit on the table
DISTRACTOR_PROBABILITY = 0.5
REVERSAL_TOLERANCE = 1e-9  # m^2, on the dot product of two steps
BEND_TOLERANCE = 1e-7  # m^2, on their cross product

# Each regime lays out a table and returns the name of the body that hides. Its docstring starts the scenario's summary.


def stationary(table: Tabletop, lane: Lane, timing: Timing) -> str:
    """A roof glides over a resting puck"""
    speed = table.rng.uniform(0.11, 0.13)
    start = -speed * ROOF_CENTRED_AT
    puck_along = start + speed * (timing.entry + timing.exit) / 2
    table.add("puck", lane.at(puck_along), size=PUCK_SIZE)
    half_length = speed * (timing.exit - timing.entry) / 2 + HIDING_DEPTH
    half_width = 0.13 if timing.length == "short" else 0.08  # oblong, so that the roof's yaw can be read
    size = (half_length, half_width, 0.003)
    velocity = lane.vector(speed)
    table.add("roof", lane.at(start), size=size, clearance=ROOF_CLEARANCE, yaw=lane.heading, velocity=velocity)
    table.keep_clear(lane.at(start), lane.at(-start + half_length), half_width + 0.025)
    return "puck"


def add_open_corridor(table: Tabletop, lane: Lane, timing: Timing, speed: float, deceleration: float) -> float:
    """Put a corridor where a body with this motion should hide, and return its start in metres along the lane."""

    def travelled(seconds: float) -> float:
        return speed * seconds - deceleration * seconds * seconds / 2

    start = -travelled(timing.exit + RUN_OUT) / 2
    hides_at = start + travelled(timing.entry)
    returns_at = start + travelled(timing.exit)
    table.add_corridor(lane, hides_at - HIDING_DEPTH, returns_at + HIDING_DEPTH)
    table.keep_clear(lane.at(start), lane.at(0.7), RADIUS)
    return start


def constant(table: Tabletop, lane: Lane, timing: Timing) -> str:
    """A ball glides through a corridor"""
    speed = table.rng.uniform(0.16, 0.22)
    start = add_open_corridor(table, lane, timing, speed, deceleration=0.0)
    table.add("ball", lane.at(start), size=BALL_SIZE, velocity=lane.vector(speed))
    return "ball"


def slowing(table: Tabletop, lane: Lane, timing: Timing) -> str:
    """A puck slows down through a corridor"""
    return _add_slowing_puck(table, lane, timing, table.rng.uniform(PUCK_FRICTIONS[0], 0.01))


def fairly_slowing(table: Tabletop, lane: Lane, timing: Timing) -> str:
    """A puck slows down through a corridor, at an unusual rate only if the whole context shows it"""
    if timing.in_context:
        return _add_slowing_puck(table, lane, timing, FRICTION["puck"])
    return slowing(table, lane, timing)


def _add_slowing_puck(table: Tabletop, lane: Lane, timing: Timing, friction: float) -> str:
    deceleration = friction * GRAVITY
    exit_speed = table.rng.uniform(0.13, 0.17)
    speed = exit_speed + deceleration * timing.exit
    start = add_open_corridor(table, lane, timing, speed, deceleration)
    table.add("puck", lane.at(start), size=PUCK_SIZE, velocity=lane.vector(speed), friction=friction)
    return "puck"


def rebound(table: Tabletop, lane: Lane, timing: Timing) -> str:
    """A ball bounces off a corridor's closed end"""
    speed = table.rng.uniform(0.18, 0.25)
    depth = speed * (timing.exit - timing.entry) / (1 + 1 / RESTITUTION)  # m from hiding to the bounce
    start = -(speed * timing.entry + depth + RADIUS) / 2
    table.add_corridor(lane, start + speed * timing.entry - HIDING_DEPTH, -start, closed=True)
    table.keep_clear(lane.at(-0.7), lane.at(-start), RADIUS)
    table.add("ball", lane.at(start), size=BALL_SIZE, velocity=lane.vector(speed))
    return "ball"


REGIMES = {
    "stationary": stationary,
    "constant": constant,
    "slowing": slowing,
    "rebound": rebound,
    "slowing-v2": fairly_slowing,
}


def occlusion(rng: Draw, regime: str, length: str) -> Case:
    """A body hides in the way that `regime` names, for a `length` of time that is short or long."""
    table = Tabletop(rng)
    timing = Timing.draw(rng, length)
    subject = REGIMES[regime](table, table.lane(), timing)
    if rng.random() < DISTRACTOR_PROBABILITY:
        table.add_distractor()
    branch = play(table.scene(), idle(CONTEXT - 1 + HORIZON))
    last_frame = require_hidden(branch, subject, timing)
    require_straight_path(branch, subject, last_frame, rebounds=regime == "rebound")
    return Case({MAIN: branch}, subject)


def require_straight_path(branch: Branch, subject: str, last_frame: int, *, rebounds: bool) -> None:
    """Reject the draw unless the subject stays on one line, and turns back only if it `rebounds`."""
    path = branch.clip.positions[: last_frame + 1, branch.scene.index(subject), :2]
    steps = np.diff(path, axis=0)
    forward = steps[0]
    left = (-forward[1], forward[0])
    turns_back = (steps @ forward < -REVERSAL_TOLERANCE).any()
    bends = np.abs(steps @ left).max() > BEND_TOLERANCE
    require(not bends and turns_back == rebounds, "the subject hits something else")


def _register_scenarios() -> None:
    """Register one scenario for each regime and length."""
    for regime, layout in REGIMES.items():
        name, dash, version = regime.partition("-")
        for length, (fewest, most) in HIDDEN_FRAMES.items():
            register = tabletop_scenario(
                f"hidden-{name}-{length}{dash}{version}",
                rung=3,
                stratum=f"{name}-{length}",
                summary=f"{layout.__doc__}, hidden for {fewest} to {most} frames.",
                group=name,
                arguments={"regime": regime, "length": length},
            )
            register(occlusion)


_register_scenarios()
