"""Layouts in which the puck meets an obstacle on its way to the mark, so that a plan must foresee the collision.

Distances are short, which keeps a millimetre's error at the first contact from growing beyond the mark's radius.
Angles vary widely, because one tuned sequence of pushes solves most scenes of a narrow layout.
"""

from wmladder.scenarios.core.layout import Lane
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.tabletop.builder import Tabletop
from wmladder.scenarios.tabletop.generators.task_parts import Layout, add_goal, add_pusher_behind


def bank(rng: Draw) -> Layout:
    """Play a puck off a slanted wall or a round post, so that it comes back to a mark beside the pusher."""
    table = Tabletop(rng)
    lane = table.lane(0.08)  # its origin is the puck
    side = rng.sign()  # of the lane, on which the post stands
    table.add("puck", lane.origin)
    add_pusher_behind(table, lane, max_turn=0.5)

    # The wall is turned towards the post, and so away from the mark.
    wall_center = lane.at(rng.uniform(0.1, 0.14))
    wall = Lane(wall_center, lane.heading - side * rng.uniform(0.15, 0.7))
    table.add_wall(wall.at(0, -0.13), wall.at(0, 0.13))

    post_radius = rng.uniform(0.05, 0.097)
    to_post = Lane(lane.origin, lane.heading + side * rng.uniform(0.7, 1.3))
    table.add_peg(to_post.at(post_radius + rng.uniform(0.07, 0.11)), post_radius)

    to_mark = Lane(lane.origin, lane.heading - side * rng.uniform(1.6, 2.65))
    return add_goal(table, 1, to_mark.at(rng.uniform(0.21, 0.29)), steps=16)


def carom(rng: Draw) -> Layout:
    """Get a puck to the mark past a wall and a loose puck, which it must knock aside or glance off."""
    table = Tabletop(rng)
    middle = table.lane(0.05)
    lane = Lane(middle.at(-0.12), middle.heading)  # its origin is the puck
    side = rng.sign()  # of the lane, on which the wall stands
    loose_place = lane.at(rng.uniform(0.108, 0.15), -side * rng.uniform(-0.005, 0.05))
    table.add("puck", loose_place, name="obstacle")
    table.add("puck", lane.origin, name="puck")
    add_pusher_behind(table, lane, max_turn=0.6)

    wall_end = lane.at(rng.uniform(0.04, 0.12), side * rng.uniform(0.078, 0.1))
    wall = Lane(wall_end, lane.heading + side * rng.uniform(1.2, 1.9))
    table.add_wall(wall.origin, wall.at(0.14))

    to_mark = Lane(lane.origin, lane.heading + side * rng.uniform(-0.35, 0.45))
    return add_goal(table, 2, to_mark.at(rng.uniform(0.21, 0.31)), steps=12)
