"""A scenario of your own on the workbench.

wmladder preview examples/ledge.py:off-the-ledge --out ledge.png
"""

import wmladder


@wmladder.scenario("off-the-ledge", rung=4)
def off_the_ledge(rng):
    """The gripper pushes a block off a ledge, or waits."""
    bench = wmladder.Workbench(rng)  # draws a bench, a room, a light, a camera and colours
    lane = bench.lane()  # a random heading across the picture
    bench.add_ledge(lane, -0.16, 0.0, height=0.06)
    bench.add("block", lane.at(rng.uniform(-0.06, -0.04)), yaw=lane.heading)
    bench.task = "Push the block off the ledge."
    script = bench.place_hand((*lane.at(-0.12), 0.07), opening=0.0)
    push = script.copy().advance(lane.heading, 0.13).actions(20)
    return wmladder.branch_pair(bench.scene(), push, script.actions(20))
