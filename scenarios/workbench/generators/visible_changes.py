"""Rung 5: changes that a frame shows, and changes that alter no motion."""

from dataclasses import replace

from wmladder.envs.core.arrays import Floats
from wmladder.envs.workbench.geometry import as_turn, matrix
from wmladder.envs.workbench.scene import Solid, WorkbenchScene
from wmladder.envs.workbench.shapes import ON_ITS_SIDE
from wmladder.scenarios.core.case import Case, Change
from wmladder.scenarios.core.checks import changed_pair
from wmladder.scenarios.core.layout import Lane
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.workbench.builder import Workbench
from wmladder.scenarios.workbench.expert import behind, square_to
from wmladder.scenarios.workbench.generating import HISTORY, SHORT_HORIZON, bench_scenario, hover_near, hover_over, run
from wmladder.scenarios.workbench.objects import described, draw_size
from wmladder.scenarios.workbench.structures import bin_walls

NUDGES = (0.045, 0.06)  # m that the gripper advances
BIN_HEIGHTS = (0.065, 0.08)  # m
BIN_DEPTH = 0.085  # m, from its low front to its back
NARROWER = (0.012, 0.02)  # m by which a narrow bin is less wide than the block
WIDER = (0.022, 0.034)  # and a wide one wider


@bench_scenario("base", rung=5)
def base(rng: Draw) -> Case:
    """The gripper nudges a block with a flat base, or a can of the same size that lies on its round side."""
    bench = Workbench(rng)
    lane = bench.lane(shift=0.05)
    radius, _, half_length = draw_size(rng, "can", 1.1)
    block = bench.add("block", lane.at(-0.1), yaw=lane.heading, size=(radius, half_length, radius), name="object")
    actions = _nudge(bench, block, lane)
    flat = bench.scene()
    turn = as_turn(matrix(block.turn) @ matrix(ON_ITS_SIDE))
    can = flat.with_body("object", shape="can", size=(radius, radius, half_length), turn=turn)
    return _pair(flat, can, actions, "object", Change("base", "sight"))


@bench_scenario("container", rung=5)
def container(rng: Draw) -> Case:
    """The gripper lets go of a block above a bin, which is wide enough for it or too narrow."""
    bench = Workbench(rng)
    place = (rng.uniform(-0.1, 0.1), rng.uniform(0.0, 0.1))
    block = bench.add(
        "block", (place[0] + rng.sign() * 0.125, place[1] - rng.uniform(0, 0.05)), yaw=rng.uniform(-0.3, 0.3)
    )
    height = rng.uniform(*BIN_HEIGHTS)
    bench.task = f"Put {described(block)} in the bin."
    script = hover_over(bench, block, 0.01).pick(block).go((*place, 0.105), 0.0)
    script.wait(HISTORY - len(script)).wait(int(rng.integers(0, 3))).place((*place, height + block.size[2] + 0.004))
    scene = bench.scene()

    def with_bin(width: float) -> WorkbenchScene:
        walls = bin_walls(Lane(place, 0.0), (width, BIN_DEPTH), height, bench.plastic, front=0.012)
        return replace(scene, fixtures=tuple(walls))

    wide = with_bin(2 * block.size[0] + rng.uniform(*WIDER))
    narrow = with_bin(2 * block.size[0] - rng.uniform(*NARROWER))
    return _pair(wide, narrow, script.actions(HISTORY + SHORT_HORIZON), "block", Change("container", "sight"))


@bench_scenario("null-recolor", rung=5, group="recolor", arguments={"kind": "recolor"})
@bench_scenario(
    "null-distractor",
    rung=5,
    summary="A distant object is moved, which changes nothing.",
    group="distractor",
    arguments={"kind": "distractor"},
)
def null_change(rng: Draw, kind: str) -> Case:
    """A ball that the gripper nudges has another colour, which changes nothing."""
    bench = Workbench(rng)
    lane = bench.lane((0.0, -0.04), shift=0.03)
    ball = bench.add("ball", lane.at(-0.1))
    bench.keep_clear(lane.at(-0.2), lane.at(0.3), 0.09)
    actions = _nudge(bench, ball, lane)
    distractor = bench.add("block", name="distractor")
    scene = bench.scene()
    if kind == "recolor":
        changed = scene.with_body("ball", color=bench.paints.spare_color())
    else:
        changed = scene.with_body("distractor", position=(*bench.free_spot(distractor.reach), distractor.position[2]))
    return _pair(scene, changed, actions, "ball", Change(kind, "sight", null=True))


def _nudge(bench: Workbench, body: Solid, lane: Lane) -> Floats:
    rng = bench.rng
    bench.task = f"Nudge {described(body)}."
    script = hover_near(bench, behind(body, lane.heading), square_to(lane.heading)).get_behind(body, lane.heading)
    script.wait(HISTORY - len(script)).wait(int(rng.integers(0, 3)))
    return script.advance(lane.heading, rng.uniform(*NUDGES), rng.uniform(0.3, 0.42)).actions(HISTORY + SHORT_HORIZON)


def _pair(scene: WorkbenchScene, changed: WorkbenchScene, actions: Floats, subject: str, change: Change) -> Case:
    return changed_pair(run(scene, actions), run(changed, actions), subject, change)
