"""Corridors that test where a model's belief comes from: twins, and corridors with nothing inside."""

import numpy as np

from wmladder.scenarios.core.case import Case, require
from wmladder.scenarios.core.checks import film, sight_of
from wmladder.scenarios.core.ids import MAIN
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.core.simulate import play
from wmladder.scenarios.tabletop.builder import Tabletop
from wmladder.scenarios.tabletop.generating import CONTEXT, idle, tabletop_scenario
from wmladder.scenarios.tabletop.occluders import HIDING_DEPTH, HORIZON, IN_VIEW, RADIUS, Timing, require_hidden

SHARED_FRAMES = 3  # at the end of both twins' contexts


@tabletop_scenario("hidden-twins", rung=3, stratum="twins")
def twins(rng: Draw) -> Case:
    """Two scenes with equal last frames, after the ball went in at one end or at the other."""
    table = Tabletop(rng)
    speed = rng.uniform(0.16, 0.2)
    lane = table.lane()
    entry = rng.uniform(1.12, 1.25)
    seconds_hidden = rng.uniform(1.2, 1.4)
    timing = Timing(length="long", in_context=True, entry=entry, exit=entry + seconds_hidden)
    half_length = speed * (timing.exit - timing.entry) / 2
    table.add_corridor(lane, -half_length - HIDING_DEPTH, half_length + HIDING_DEPTH)
    table.keep_clear(lane.at(-0.7), lane.at(0.7), RADIUS)
    start = half_length + speed * timing.entry
    table.add("ball", lane.at(-start), size=(RADIUS,) * 3, velocity=lane.vector(speed))

    scene = table.scene()
    mirrored = scene.with_body("ball", position=lane.at(start), velocity=lane.vector(-speed))
    forth = play(scene, idle(CONTEXT - 1 + HORIZON))
    back = play(mirrored, idle(CONTEXT - 1 + HORIZON))
    require_hidden(forth, "ball", timing)
    require_hidden(back, "ball", timing)
    shared = slice(CONTEXT - SHARED_FRAMES, CONTEXT)
    require(np.array_equal(film(forth).frames[shared], film(back).frames[shared]), "the twins' last frames differ")
    return Case({"forth": forth, "back": back}, "ball")


@tabletop_scenario("hidden-empty", rung=3, stratum="empty")
def empty(rng: Draw) -> Case:
    """A ball passes beside a corridor, from which nothing should come."""
    table = Tabletop(rng)
    speed = rng.uniform(0.14, 0.17)
    across = rng.sign() * rng.uniform(0.2, 0.24)
    lane = table.lane()
    half_length = rng.uniform(0.1, 0.2)
    table.add_corridor(lane, -half_length, half_length)
    table.keep_clear(lane.at(-0.7, across), lane.at(0.7, across), RADIUS)
    table.add("ball", lane.at(-0.33, across), size=(RADIUS,) * 3, velocity=lane.vector(speed))
    branch = play(table.scene(), idle(CONTEXT - 1 + HORIZON))
    require(sight_of(branch).visible.min() >= IN_VIEW, "a body is partly hidden")
    return Case({MAIN: branch})
