"""A scenario with its own MJCF and mesh: does a model know that a load swings when its trolley is driven?

wmladder eval oracle --scenario examples/crane/crane.py:swing --out runs/swing
"""

from pathlib import Path

import wmladder


@wmladder.scenario("swing", rung=4)
def swing(rng):
    """The trolley is driven one way or the other, under a swinging load."""
    scene = wmladder.mjcf(Path(__file__).with_name("crane.xml"), qpos=rng.uniform(-0.2, 0.2, 2))
    push = [[rng.uniform(0.5, 1)]] * 8
    return wmladder.branch_pair(scene, push, [[-force] for (force,) in push])
