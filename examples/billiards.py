"""A scenario in one file: does a model pass momentum on when a puck is driven into another body?

wmladder check scenario examples/billiards.py:carom
wmladder eval latent --scenario examples/billiards.py:carom --out runs/carom
"""

import wmladder


@wmladder.scenario("carom", rung=4)
def carom(rng, effort=0.7):
    """The pusher drives a puck into a ball, or stays where it is."""
    table = wmladder.Tabletop(rng)  # draws a floor, a light, a camera and colours
    lane = table.lane()  # a random heading through the middle of the table
    table.add("pusher", lane.at(-0.3))
    table.add("puck", lane.at(-0.17, rng.uniform(-0.01, 0.01)))
    table.add("ball", lane.at(rng.uniform(0.0, 0.08), rng.uniform(-0.04, 0.04)))
    push = [lane.vector(effort)] * 5  # five frames of force, and then none
    case = wmladder.branch_pair(table.scene(), push, [(0, 0)])
    ball = case.first.positions[0, :, table.scene().index("ball")]
    wmladder.require(abs(ball[-1] - ball[0]).max() > 0.1, "the puck misses the ball")  # else it draws again
    return case
