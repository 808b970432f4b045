"""A ball meets something whose shape is changed, or a scene is changed in a way that should not matter."""

import math
from dataclasses import replace

from wmladder.envs.render.primitives import Fixture
from wmladder.envs.tabletop.scene import FRAME_DT, TabletopBody, TabletopScene
from wmladder.scenarios.core.case import Case, Change
from wmladder.scenarios.core.checks import changed_pair
from wmladder.scenarios.core.layout import Lane
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.core.simulate import play
from wmladder.scenarios.core.tags import BEYOND
from wmladder.scenarios.tabletop.builder import WALL_HALF_WIDTH, Tabletop
from wmladder.scenarios.tabletop.generating import CONTEXT, idle, tabletop_scenario

HORIZON = 20  # frames
SPEEDS = (0.21, 0.25)  # m/s, of the ball
FACE_HALF_LENGTH = 0.11  # m
FACE_TILT = 0.15  # rad, at most, from square to the lane
CONTACT_DEGREES = (25, 45)  # range of the angle between the lane and a post's normal at the contact
PEN_HALF_DEPTH = 0.06  # m


def approaching_ball(rng: Draw, across: float = 0.0) -> tuple[Tabletop, Lane, TabletopBody]:
    """A table with a ball that passes `across` metres left of the lane's origin, a few frames after the context."""
    table = Tabletop(rng)
    speed = rng.uniform(*SPEEDS)
    lane = table.lane(0.03)
    frames_to_origin = CONTEXT + rng.uniform(0.5, 2)
    start = lane.at(-speed * FRAME_DT * frames_to_origin, across)
    ball = table.add("ball", start, velocity=lane.vector(speed))
    table.keep_clear(start, lane.at(0.1), 0.2)
    return table, lane, ball


def _flat_face(table: Tabletop, lane: Lane, ball: TabletopBody) -> Fixture:
    """A short wall across the lane, which the ball touches when it is at the lane's origin."""
    normal = Lane(lane.origin, lane.heading + table.rng.uniform(-FACE_TILT, FACE_TILT))
    distance = ball.radius + WALL_HALF_WIDTH
    return table.wall(normal.at(distance, -FACE_HALF_LENGTH), normal.at(distance, FACE_HALF_LENGTH))


def play_pair(base: TabletopScene, changed: TabletopScene, change: Change) -> Case:
    """The case of two scenes in which the pusher rests, with the ball as its subject."""
    actions = idle(CONTEXT - 1 + HORIZON)
    return changed_pair(play(base, actions), play(changed, actions), "ball", change)


@tabletop_scenario("contact-shape", rung=5, arguments={"radii": (0.04, 0.06)})
@tabletop_scenario(
    "contact-shape-beyond",
    rung=5,
    summary="A collision with a post that is wider than any in training.",
    weight=0,
    role=BEYOND,
    arguments={"radii": (0.12, 0.15)},
)
def contact_shape(rng: Draw, radii: tuple[float, float]) -> Case:
    """A ball bounces off a flat face or a round post."""
    table, lane, ball = approaching_ball(rng)
    radius = rng.uniform(*radii)
    contact_angle = rng.sign() * math.radians(rng.uniform(*CONTACT_DEGREES))
    normal = Lane(lane.origin, lane.heading + contact_angle)
    face = _flat_face(table, lane, ball)
    post = table.peg(normal.at(ball.radius + radius), radius)

    scene = table.scene()
    base = replace(scene, fixtures=(face,))
    changed = replace(scene, fixtures=(post,))
    return play_pair(base, changed, Change("contact-shape", "sight"))


@tabletop_scenario("container", rung=5, arguments={"half_angles": (55, 70)})
@tabletop_scenario(
    "container-beyond",
    rung=5,
    summary="A container with a point that is sharper than any in training.",
    weight=0,
    role=BEYOND,
    arguments={"half_angles": (32, 40)},
)
def container(rng: Draw, half_angles: tuple[float, float]) -> Case:
    """A ball enters a pen whose back is flat or pointed."""
    across = rng.sign() * rng.uniform(0.04, 0.07)
    table, lane, _ = approaching_ball(rng, across)
    half_width = rng.uniform(0.14, 0.16)
    half_angle = math.radians(rng.uniform(*half_angles))
    left_corner = lane.at(PEN_HALF_DEPTH, half_width)
    right_corner = lane.at(PEN_HALF_DEPTH, -half_width)
    tip = lane.at(PEN_HALF_DEPTH + half_width / math.tan(half_angle))
    left_side = table.wall(lane.at(-PEN_HALF_DEPTH, half_width), left_corner)
    right_side = table.wall(lane.at(-PEN_HALF_DEPTH, -half_width), right_corner)
    flat_back = table.wall(left_corner, right_corner)
    pointed_back = (table.wall(left_corner, tip), table.wall(right_corner, tip))

    scene = table.scene()
    base = replace(scene, fixtures=(left_side, right_side, flat_back))
    changed = replace(scene, fixtures=(left_side, right_side, *pointed_back))
    return play_pair(base, changed, Change("container", "sight"))


@tabletop_scenario(
    "null-recolor",
    rung=5,
    summary="A bouncing ball in another colour, which changes nothing.",
    group="recolor",
    arguments={"kind": "recolor"},
)
@tabletop_scenario(
    "null-distractor",
    rung=5,
    summary="A distant object somewhere else, which changes nothing.",
    group="distractor",
    arguments={"kind": "distractor"},
)
def null_change(rng: Draw, kind: str) -> Case:
    """A ball bounces off a flat face, with or without a change of this `kind`, which leaves its motion the same."""
    table, lane, ball = approaching_ball(rng)
    table.add_fixtures(_flat_face(table, lane, ball))
    distractor = table.add_distractor()
    scene = table.scene()
    change = Change(kind, "sight", null=True)
    if kind == "recolor":
        base = play(scene, idle(CONTEXT - 1 + HORIZON))
        recolored = replace(base, scene=scene.with_body("ball", color=table.spare_color()))
        return changed_pair(base, recolored, "ball", change)
    moved = scene.with_body("distractor", position=table.free_spot(distractor.reach))
    return play_pair(scene, moved, change)
