"""Corridors in pairs: one open, and one closed by a wall that shows above its roof.

The two scenes of an index differ in that wall alone. The ball approaches alike, and hides for as long, so only the
frames tell at which end it will come out.
"""

from dataclasses import replace

from wmladder.scenarios.core.case import Case
from wmladder.scenarios.core.ids import MAIN
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.core.simulate import play
from wmladder.scenarios.tabletop.builder import Tabletop
from wmladder.scenarios.tabletop.generating import CONTEXT, idle, tabletop_scenario
from wmladder.scenarios.tabletop.generators import occlusion
from wmladder.scenarios.tabletop.occluders import HIDDEN_FRAMES, HIDING_DEPTH, HORIZON, RADIUS, Timing, require_hidden

SPEEDS = (0.12, 0.24)  # m/s; so wide a range that a typical speed is no guide
LANE_SHIFT = 0.08  # m
SUMMARIES = {"constant": "A ball glides through a corridor", "rebound": "A ball hits a wall across a corridor"}


def corridor(rng: Draw, closed: bool, length: str) -> Case:
    """Draw and check both scenes of a pair, so that they are rejected together, and return one."""
    table = Tabletop(rng)
    timing = Timing.draw(rng, length)
    lane = table.lane(LANE_SHIFT)
    speed = rng.uniform(*SPEEDS)
    start = occlusion.add_open_corridor(table, lane, timing, speed, deceleration=0.0)
    table.add("ball", lane.at(start), size=occlusion.BALL_SIZE, velocity=lane.vector(speed))
    table.keep_clear(lane.at(-0.7), lane.at(start), RADIUS + HIDING_DEPTH)
    depth = speed * (timing.exit - timing.entry) / (1 + 1 / occlusion.RESTITUTION)  # m from hiding to the bounce
    wall = table.corridor_wall(lane, start + speed * timing.entry + depth + RADIUS)
    if rng.random() < occlusion.DISTRACTOR_PROBABILITY:
        table.add_distractor()

    open_scene = table.scene()
    scenes = {False: open_scene, True: replace(open_scene, fixtures=(*open_scene.fixtures, wall))}
    branches = {}
    for rebounds, scene in scenes.items():
        branch = play(scene, idle(CONTEXT - 1 + HORIZON))
        last_frame = require_hidden(branch, "ball", timing)
        occlusion.require_straight_path(branch, "ball", last_frame, rebounds=rebounds)
        branches[rebounds] = branch
    return Case({MAIN: branches[closed]}, "ball")


def _register_scenarios() -> None:
    """Register both scenes of a pair for each length. They draw from one random stream."""
    for length, (fewest, most) in HIDDEN_FRAMES.items():
        for regime, summary in SUMMARIES.items():
            register = tabletop_scenario(
                f"hidden-{regime}-{length}-v2",
                rung=3,
                stratum=f"{regime}-{length}",
                summary=f"{summary}, hidden for {fewest} to {most} frames.",
                group=regime,
                scenes_of=f"hidden-constant-{length}-v2",
                arguments={"closed": regime == "rebound", "length": length},
            )
            register(corridor)


_register_scenarios()
