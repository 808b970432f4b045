"""Corridors that test where a model's belief comes from: twins, and corridors with nothing inside."""

import numpy as np

from wmladder.scenarios.core.case import Case, require
from wmladder.scenarios.core.checks import film
from wmladder.scenarios.core.ids import MAIN
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.core.simulate import play
from wmladder.scenarios.tabletop.builder import Tabletop
from wmladder.scenarios.tabletop.generating import CONTEXT, idle, tabletop_scenario
from wmladder.scenarios.tabletop.occluders import HIDING, HORIZON, RADIUS, Timing, require_hidden

SHARED_FRAMES = 3  # at the end of both twins' contexts


@tabletop_scenario("hidden-twins", rung=3, stratum="twins")
def twins(rng: Draw) -> Case:
    """The same last frames, after the ball went in at one end or at the other."""
    table, speed = Tabletop(rng), rng.uniform(0.16, 0.2)
    lane, entry = table.lane(), rng.uniform(1.12, 1.25)
    timing = Timing("long", True, entry, entry + rng.uniform(1.2, 1.4))
    half = speed * (timing.exit - timing.entry) / 2
    table.add_corridor(lane, -half - HIDING, half + HIDING)
    table.keep_clear(lane.at(-0.7), lane.at(0.7), RADIUS)
    start = half + speed * timing.entry
    table.add("ball", lane.at(-start), size=(RADIUS,) * 3, velocity=lane.vector(speed))
    scene = table.scene()
    scenes = {"forth": scene, "back": scene.with_body("ball", position=lane.at(start), velocity=lane.vector(-speed))}
    branches = {name: play(twin, idle(CONTEXT - 1 + HORIZON)) for name, twin in scenes.items()}
    for branch in branches.values():
        require_hidden(branch, "ball", timing)
    ends = [film(branch).frames[CONTEXT - SHARED_FRAMES : CONTEXT] for branch in branches.values()]
    require(np.array_equal(ends[0], ends[1]), "the twins' last frames differ")
    return Case(branches, "ball")


@tabletop_scenario("hidden-empty", rung=3, stratum="empty")
def empty(rng: Draw) -> Case:
    """A ball passes beside a corridor, from which nothing should come."""
    table, speed, across = Tabletop(rng), rng.uniform(0.14, 0.17), rng.sign() * rng.uniform(0.2, 0.24)
    lane, half = table.lane(), rng.uniform(0.1, 0.2)
    table.add_corridor(lane, -half, half)
    table.keep_clear(lane.at(-0.7, across), lane.at(0.7, across), RADIUS)
    table.add("ball", lane.at(-0.33, across), size=(RADIUS,) * 3, velocity=lane.vector(speed))
    branch = play(table.scene(), idle(CONTEXT - 1 + HORIZON))
    require(film(branch).visible.min() >= 0.6, "a body is partly hidden")
    return Case({MAIN: branch})
