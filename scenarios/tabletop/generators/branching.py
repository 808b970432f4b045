"""Two futures from one restored state, under different actions.

In training the pusher always heads for a dark mark, so the mark foretells the action. A model can
learn that in place of reading its actions, and the `contradicting` stratum exposes it.
"""

import math

import numpy as np

from wmladder.envs.render.primitives import Fixture, Paint
from wmladder.envs.tabletop.furniture import DARK_MARK, MARK_Z
from wmladder.envs.tabletop.planar import planar_poses
from wmladder.envs.tabletop.scene import FRAME_DT, PUSHER_DRAG, PUSHER_FORCE
from wmladder.scenarios.core.case import Case, require
from wmladder.scenarios.core.checks import require_divergence, require_replay
from wmladder.scenarios.core.ids import BASE, CHANGED
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.core.simulate import branch_off, play
from wmladder.scenarios.core.tags import CONTRADICTING, PLAUSIBLE
from wmladder.scenarios.tabletop.behaviour import USUAL_EFFORT
from wmladder.scenarios.tabletop.builder import Lane, Tabletop
from wmladder.scenarios.tabletop.generating import CONTEXT, hold, idle, tabletop_scenario

HORIZON = 16  # frames
MARK_DISTANCE = 0.34  # m


@tabletop_scenario(
    "branch-plausible",
    rung=4,
    stratum="plausible",
    summary="Two marks; the pusher heads for one or the other.",
    weight=2,
    role=PLAUSIBLE,
    arguments={"other": "marked"},
)
@tabletop_scenario(
    "branch-contradicting",
    rung=4,
    stratum="contradicting",
    summary="One mark; the pusher heads for it or elsewhere.",
    weight=2,
    role=CONTRADICTING,
    arguments={"other": "unmarked"},
)
@tabletop_scenario(
    "branch-idle",
    rung=4,
    stratum="idle",
    summary="One mark; the pusher heads for it or does nothing.",
    weight=2,
    arguments={"other": "idle"},
)
def branching(rng: Draw, other: str) -> Case:
    table, turn = Tabletop(rng), rng.sign() * math.radians(rng.uniform(80, 170))
    first = table.lane(0.07)
    second, arrival = Lane(first.origin, first.heading + turn), Lane(first.origin, first.heading + turn / 2)
    effort, frames = rng.uniform(0.2, 0.4), int(rng.integers(6, 11))
    table.add("pusher", arrival.at(-effort * frames * FRAME_DT * PUSHER_FORCE / PUSHER_DRAG))
    for lane in (first, second):
        table.add("puck" if rng.random() < 0.6 else "block", lane.at(rng.uniform(0.15, 0.18), rng.uniform(-0.02, 0.02)))
    for lane in (first, second) if other == "marked" else (first,):
        center = (*lane.at(MARK_DISTANCE), MARK_Z)
        table.add_fixtures(
            Fixture("plane", center, (0.035, 0.035, 0), Paint(DARK_MARK), lane.heading + math.pi / 4, False)
        )

    plans = [
        hold(lane.vector(rng.uniform(0.55, USUAL_EFFORT)), int(rng.integers(6, 9)), HORIZON) for lane in (first, second)
    ]
    base = play(table.scene(), np.concatenate([hold(arrival.vector(effort), frames, CONTEXT - 1), plans[0]]))
    require(
        (planar_poses(base.past)[-1, 1:] == planar_poses(base.past)[0, 1:]).all(),
        "the pusher touches an object too early",
    )
    if rng.split != "test":
        return Case({BASE: base})  # training shows only what the policy does
    require_replay(base)
    changed = branch_off(base, idle(HORIZON) if other == "idle" else plans[1])
    require_divergence(base, changed)
    return Case({BASE: base, CHANGED: changed}, cued=other != "marked")
