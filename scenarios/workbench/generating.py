"""What the workbench's generators share: their decorator, their frame counts, and running a script."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.workbench.dimensions import REACH_HIGH, REACH_LOW, TRAY_HIGH, TRAY_LOW
from wmladder.envs.workbench.scene import EMPTY_BENCH, Solid, WorkbenchScene
from wmladder.scenarios.core.case import Branch, Case, require
from wmladder.scenarios.core.registry import register_generator
from wmladder.scenarios.core.simulate import play
from wmladder.scenarios.workbench.builder import Workbench
from wmladder.scenarios.workbench.expert import HOVER, Script, grasp_yaw

G = TypeVar("G", bound=Callable[..., Case])

PREFIX = "bench-"  # of a scenario's name; the rest is its stratum's
CONTEXT = WorkbenchScene.context  # frames
HISTORY = CONTEXT - 1  # actions between them
LONG_HORIZON = WorkbenchScene.horizon
SHORT_HORIZON = LONG_HORIZON // 2
ELBOW_ROOM = 0.062  # m round an object, for the open fingers


def bench_scenario(stratum: str, *, rung: int, name: str = "", **options: Any) -> Callable[[G], G]:
    """Register a built-in generator, by default under its stratum's name. The options are `register_generator`'s."""
    scenario = PREFIX + (name or stratum)
    return register_generator(scenario, rung=rung, stratum=stratum, built_in=True, world=EMPTY_BENCH, **options)


def add_within_reach(bench: Workbench, shape: str, margin: float = 0.01, **options: Any) -> Solid:
    """Add an object with room round it for the fingers, turned so that the hand can grasp it."""
    place = bench.free_spot(ELBOW_ROOM - 0.015, margin=margin)
    bench.keep_clear(place, place, ELBOW_ROOM - 0.015)
    return bench.add(shape, place, **{"yaw": bench.rng.uniform(-1.1, 1.1), **options})


def add_bystanders(bench: Workbench, count: int) -> None:
    """Scatter objects that have no part in the case."""
    for shape in bench.rng.choice(["block", "can", "tee", "dumbbell", "capsule", "cup"], count, replace=False):
        bench.add(str(shape))


def hover_near(bench: Workbench, place: Sequence[float] | Floats, yaw: float = 0.0, spread: float = 0.04) -> Script:
    """Start the open hand above a place, or up to `spread` metres to any side of that."""
    rng = bench.rng
    pose = np.array([place[0], place[1], HOVER, yaw]) + rng.uniform(-1, 1, 4) * (spread, spread, 0.005, 4 * spread)
    *tip, yaw = np.clip(pose, REACH_LOW, REACH_HIGH).tolist()
    return bench.place_hand(tip, yaw)


def hover_over(bench: Workbench, body: Solid, spread: float = 0.04) -> Script:
    return hover_near(bench, body.position, grasp_yaw(body), spread)


def run(scene: WorkbenchScene, actions: Floats, **options: Any) -> Branch:
    """Simulate as `play` does, and reject the draw if a body leaves the tray in the first run."""
    branch = play(scene, actions, **options)
    require(stays_in_tray(branch), "a body leaves the tray")
    return branch


def stays_in_tray(branch: Branch) -> bool:
    places = branch.clip.positions[:, 2:, :2]
    return bool((places > TRAY_LOW).all() and (places < TRAY_HIGH).all())
