"""Rungs 1 and 2: the expert pushes, topples, stacks, and picks and places. Shifted scenes differ in one thing."""

from wmladder.scenarios.core.case import Case, require
from wmladder.scenarios.core.ids import MAIN
from wmladder.scenarios.core.seeds import Draw, derive
from wmladder.scenarios.core.simulate import first_step
from wmladder.scenarios.core.tags import SEEN, SHIFTED
from wmladder.scenarios.core.validity import validate
from wmladder.scenarios.workbench.builder import Workbench
from wmladder.scenarios.workbench.chores import CHORES, toppling
from wmladder.scenarios.workbench.generating import (
    HISTORY,
    LONG_HORIZON,
    PREFIX,
    add_bystanders,
    bench_scenario,
    run,
)
from wmladder.scenarios.workbench.looks import other_camera, other_paint

MIXED = "mixed"  # the stratum that takes the chores in turn
MIN_STEP = 0.006  # m that an object moves in the first predicted frame of such a scene
LARGER = 1.25  # times the usual size, in shifted scenes
MORE_BYSTANDERS = 3  # there; training has up to one
SHIFTS = {
    "looks": "on a dark, tiled bench",
    "camera": "from higher up and to one side",
    "number": "among more objects",
    "size": "with larger objects",
}


def _chore_scene(rng: Draw, chore: str, shift: str = "") -> Case:
    scale = LARGER if shift == "size" else 1.0
    bench = Workbench(rng, scale)
    script = (toppling(bench, scale) if chore == "topple" else CHORES[chore](bench)).script
    add_bystanders(bench, MORE_BYSTANDERS if shift == "number" else int(rng.random() < 0.5 and chore != "stack"))
    actions = script.actions(HISTORY + LONG_HORIZON, noise=rng)
    if shift in ("looks", "camera"):  # drawn apart, so that the scenes stay those of the unshifted stratum
        change = other_paint if shift == "looks" else other_camera
        bench.look = change(Draw(derive(bench.look, shift)), bench.look)
    case = Case({MAIN: run(bench.scene(), actions)})
    validate(case, 2)
    return case


@bench_scenario("push", rung=2, weight=6)
def push(rng: Draw) -> Case:
    """The gripper pushes one object, and then another."""
    return _chore_scene(rng, "push")


@bench_scenario("topple", rung=2, weight=4)
def topple(rng: Draw) -> Case:
    """The gripper knocks a tall block over, and pushes another high or low."""
    return _chore_scene(rng, "topple")


@bench_scenario("stack", rung=2, weight=6)
def stack(rng: Draw) -> Case:
    """The gripper puts one block on another, where it stays or falls, and moves a third object."""
    return _chore_scene(rng, "stack")


@bench_scenario("place", rung=2, weight=8)
def place(rng: Draw) -> Case:
    """The gripper puts an object on a mark, on a ledge or in a bin, and reaches for another, which it may miss."""
    return _chore_scene(rng, "place")


@bench_scenario(MIXED, rung=2, weight=8)
def mixed(rng: Draw, shift: str = "") -> Case:
    """Each of the four chores in turn, with an object in motion as the context ends."""
    case = _chore_scene(rng, list(CHORES)[rng.index % len(CHORES)], shift)
    steps = case.first.future.positions[0, 0, 2:] - case.first.past.positions[-1, 2:]
    require((steps**2).sum(axis=-1).max() > MIN_STEP**2, "no object moves in the first step")
    return case


@bench_scenario("held-out", name="one-step", rung=1, weight=0, scenes_of=PREFIX + MIXED)
@bench_scenario(
    "seen",
    name="one-step-seen",
    rung=1,
    summary="The first step of a training scene, to expose memorising.",
    weight=0,
    scenes_of=PREFIX + MIXED,
    split="train",
    role=SEEN,
)
def one_step(rng: Draw, shift: str = "") -> Case:
    """The first predicted step of a chore."""
    return Case({MAIN: first_step(mixed(rng, shift).first)})


for _shift, _words in SHIFTS.items():
    for _name, _rung, _generator in (("one-step", 1, one_step), (MIXED, 2, mixed)):
        bench_scenario(
            f"shifted-{_shift}",
            name=f"{_name}-{_shift}",
            rung=_rung,
            summary=f"Chores {_words}, which no training scene has.",
            weight=0,
            scenes_of=PREFIX + MIXED,
            role=SHIFTED,
            group=_shift,
            arguments={"shift": _shift},
        )(_generator)
