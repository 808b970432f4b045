"""Changes of shape and friction whose outcomes vary so widely that a few stored ones cannot stand in for them."""

import math
from dataclasses import replace
from itertools import pairwise

from wmladder.envs.tabletop.scene import GRAVITY
from wmladder.scenarios.core.case import Case, Change, Rejected, require
from wmladder.scenarios.core.checks import changed_pair
from wmladder.scenarios.core.layout import Lane
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.core.simulate import play
from wmladder.scenarios.tabletop.builder import PUCK_FRICTIONS, WALL_HALF_WIDTH, Tabletop, on_table
from wmladder.scenarios.tabletop.generating import CONTEXT, idle, tabletop_scenario
from wmladder.scenarios.tabletop.generators import friction, shapes

FACE_DEGREES = (15, 45)  # between the lane and the normal at the contact, to either side
POST_DEGREES = (5, 40)
LEAST_DIFFERENCE = 20  # degrees between those two normals
FACE_SLIDE = 0.06  # m, at most, from the face's middle to the contact
BACK_SLANTS = (0.03, 0.08)  # m by which one corner of a pen's straight back lies ahead, and the other behind
TIP_ASIDE = 0.05  # m, at most, from the pen's axis to the tip of its pointed back
END_SPEEDS = (0.14, 0.21)  # m/s, of the puck as the context ends
EDGE = 0.055  # m that its centre keeps from the walls
FURTHER_OUT = 0.06  # m, at most, by which the rough puck starts further from the centre than the smooth one
PLACING_TRIES = 200


@tabletop_scenario("contact-shape-v2", rung=5, stratum="contact-shape")
def tilted_face(rng: Draw) -> Case:
    """A ball bounces off a tilted face or a round post, either of which may send it to either side."""
    table, lane, ball = shapes.approaching_ball(rng)
    face_degrees = rng.sign() * rng.uniform(*FACE_DEGREES)
    post_degrees = rng.sign() * rng.uniform(*POST_DEGREES)
    require(abs(face_degrees - post_degrees) > LEAST_DIFFERENCE, "both shapes send the ball the same way")

    normal = Lane(lane.origin, lane.heading + math.radians(face_degrees))
    distance = ball.radius + WALL_HALF_WIDTH
    middle = rng.uniform(-FACE_SLIDE, FACE_SLIDE)
    right, left = (normal.at(distance, middle + side * shapes.FACE_HALF_LENGTH) for side in (-1, 1))
    face = table.wall(right, left)
    radius = rng.uniform(0.04, 0.06)
    post = table.peg(Lane(lane.origin, lane.heading + math.radians(post_degrees)).at(ball.radius + radius), radius)

    scene = table.scene()
    change = Change("contact-shape", "sight")
    return shapes.play_pair(replace(scene, fixtures=(face,)), replace(scene, fixtures=(post,)), change)


@tabletop_scenario("container-v2", rung=5, stratum="container")
def slanted_pen(rng: Draw) -> Case:
    """A ball enters a pen whose back is slanted, or has a point to one side."""
    table, lane, _ = shapes.approaching_ball(rng, across=rng.uniform(-0.07, 0.07))
    half_width = rng.uniform(0.14, 0.16)
    depth = shapes.PEN_HALF_DEPTH
    slant = rng.sign() * rng.uniform(*BACK_SLANTS)
    tip = lane.at(depth + half_width / math.tan(math.radians(rng.uniform(60, 70))), rng.uniform(-TIP_ASIDE, TIP_ASIDE))
    mouth = [lane.at(-depth, half_width), lane.at(-depth, -half_width)]
    slanted = [mouth[0], lane.at(1.5 * depth + slant, half_width), lane.at(1.5 * depth - slant, -half_width), mouth[1]]
    pointed = [mouth[0], lane.at(depth, half_width), tip, lane.at(depth, -half_width), mouth[1]]
    pens = [tuple(table.wall(*ends) for ends in pairwise(corners)) for corners in (slanted, pointed)]

    scene = table.scene()
    base, changed = (replace(scene, fixtures=pen) for pen in pens)
    return shapes.play_pair(base, changed, Change("container", "sight"))


@tabletop_scenario("friction-v2", rung=5, stratum="friction")
def slide_anywhere(rng: Draw) -> Case:
    """A puck slows gently or sharply, anywhere on the table; only its slide in the context shows which."""
    table = Tabletop(rng)
    speed = rng.uniform(*END_SPEEDS)
    frictions = (rng.uniform(*friction.SMOOTH), rng.uniform(0.017, PUCK_FRICTIONS[1]))
    ahead = speed**2 / (2 * frictions[0] * GRAVITY)
    smooth_behind, behind = (speed * friction.HISTORY + own * GRAVITY * friction.HISTORY**2 / 2 for own in frictions)
    lane = _place_slide(rng, behind, smooth_behind, ahead)
    puck = table.add("puck", lane.at(-behind))
    table.keep_clear(lane.at(-behind), lane.at(ahead), puck.radius)
    table.add_distractor()

    actions = idle(CONTEXT - 1 + friction.HORIZON)
    scene = table.scene()
    base, changed = (play(friction.launch_puck(scene, lane, speed, own), actions) for own in frictions)
    return changed_pair(base, changed, "puck", Change("friction", "slide", frictions))


def _place_slide(rng: Draw, behind: float, smooth_behind: float, ahead: float) -> Lane:
    """A lane whose origin is where the context ends, and on which both pucks start about as far from the centre.

    The rough puck starts `behind` metres back and the smooth one `smooth_behind`, which slides on for `ahead`.
    """
    for _ in range(PLACING_TRIES):
        x, y = rng.uniform(-0.45, 0.45, 2).tolist()
        lane = Lane((x, y), rng.angle())
        fits = on_table(lane.at(-behind), EDGE) and on_table(lane.at(ahead), EDGE)
        if fits and math.hypot(*lane.at(-behind)) - math.hypot(*lane.at(-smooth_behind)) < FURTHER_OUT:
            return lane
    raise Rejected("the slide does not fit on the table")
