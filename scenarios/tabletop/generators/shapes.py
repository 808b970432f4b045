"""A ball meets something whose shape is changed, or a scene is changed in a way that should not matter."""

import math
from dataclasses import replace

from wmladder.envs.render.primitives import Fixture
from wmladder.envs.tabletop.scene import FRAME_DT, TabletopBody, TabletopScene
from wmladder.scenarios.core.case import Case, Change
from wmladder.scenarios.core.checks import changed_pair
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.core.simulate import play
from wmladder.scenarios.core.tags import BEYOND
from wmladder.scenarios.tabletop.builder import WALL_HALF_WIDTH, Lane, Tabletop
from wmladder.scenarios.tabletop.generating import CONTEXT, idle, tabletop_scenario

HORIZON = 20  # frames


def _approach(rng: Draw, across: float = 0.0) -> tuple[Tabletop, Lane, TabletopBody]:
    """A ball that reaches the lane's origin a few frames after the context."""
    table, speed = Tabletop(rng), rng.uniform(0.21, 0.25)
    lane = table.lane(0.03)
    start = lane.at(-speed * FRAME_DT * (CONTEXT + rng.uniform(0.5, 2)), across)
    ball = table.add("ball", start, velocity=lane.vector(speed))
    table.keep_clear(start, lane.at(0.1), 0.2)
    return table, lane, ball


def _flat_face(table: Tabletop, lane: Lane, ball: TabletopBody) -> Fixture:
    face = Lane(lane.origin, lane.heading + table.rng.uniform(-0.15, 0.15))
    return table.wall(face.at(ball.radius + WALL_HALF_WIDTH, -0.11), face.at(ball.radius + WALL_HALF_WIDTH, 0.11))


def _pair(base: TabletopScene, changed: TabletopScene, change: Change) -> Case:
    actions = idle(CONTEXT - 1 + HORIZON)
    return changed_pair(play(base, actions), play(changed, actions), "ball", change)


@tabletop_scenario("contact-shape", rung=5, arguments={"radii": (0.04, 0.06)})
@tabletop_scenario(
    "contact-shape-beyond",
    rung=5,
    summary="The same, with a post wider than any in training.",
    weight=0,
    role=BEYOND,
    arguments={"radii": (0.12, 0.15)},
)
def contact_shape(rng: Draw, radii: tuple[float, float]) -> Case:
    """A ball bounces off a flat face or a round post."""
    table, lane, ball = _approach(rng)
    radius, normal = rng.uniform(*radii), lane.heading + rng.sign() * math.radians(rng.uniform(25, 45))
    flat, post = _flat_face(table, lane, ball), table.peg(Lane(lane.origin, normal).at(ball.radius + radius), radius)
    scene = table.scene()
    return _pair(replace(scene, fixtures=(flat,)), replace(scene, fixtures=(post,)), Change("contact-shape", "sight"))


@tabletop_scenario("container", rung=5, arguments={"half_angles": (55, 70)})
@tabletop_scenario(
    "container-beyond",
    rung=5,
    summary="The same, with a point sharper than any in training.",
    weight=0,
    role=BEYOND,
    arguments={"half_angles": (32, 40)},
)
def container(rng: Draw, half_angles: tuple[float, float]) -> Case:
    """A ball enters a pen whose back is flat or pointed."""
    table, lane, _ = _approach(rng, across=rng.sign() * rng.uniform(0.04, 0.07))
    half, back = rng.uniform(0.14, 0.16), 0.06
    left, right = lane.at(back, half), lane.at(back, -half)
    tip = lane.at(back + half / math.tan(math.radians(rng.uniform(*half_angles))))
    sides = (table.wall(lane.at(-0.06, half), left), table.wall(lane.at(-0.06, -half), right))
    flat, pointed = (*sides, table.wall(left, right)), (*sides, table.wall(left, tip), table.wall(right, tip))
    scene = table.scene()
    return _pair(replace(scene, fixtures=flat), replace(scene, fixtures=pointed), Change("container", "sight"))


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
    table, lane, ball = _approach(rng)
    table.add_fixtures(_flat_face(table, lane, ball))
    distractor = table.add_distractor()
    scene = table.scene()
    if kind == "recolor":
        changed = scene.with_body("ball", color=table.spare_color())
    else:
        changed = scene.with_body("distractor", position=table.free_spot(distractor.reach))
    return _pair(scene, changed, Change(kind, "sight", null=True))
