"""Scenarios for any outside task: what each rung needs, made of its own resets and random actions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.core.errors import SimulationError
from wmladder.envs.tasks import changes
from wmladder.envs.tasks.fitting import arriving
from wmladder.envs.tasks.scene import STATE, OutsideScene, TaskSpec
from wmladder.envs.tasks.shared import shared_simulator
from wmladder.envs.tasks.world import OutsideWorld
from wmladder.scenarios.core.case import (
    BASE,
    CHANGED,
    CONTEXT,
    HORIZON,
    MAIN,
    Branch,
    Case,
    CaseId,
    Change,
    Event,
    Rejected,
    require,
)
from wmladder.scenarios.core.checks import separation
from wmladder.scenarios.core.registry import make_case
from wmladder.scenarios.core.seeds import Draw, Split, derive
from wmladder.scenarios.core.simulate import branch_off, first_step, play
from wmladder.scenarios.core.validity import validate

SHORT_HORIZON = 20  # frames
SCREEN_HORIZON = 24
PLAN_STEPS = 24
WARM_UP = 40  # frames, at most, of random actions before a scene starts
HOLDS = (2, 8)  # frames for which a random action lasts
NOISE = 0.5  # of an action's half width
RUNS = 64
MAX_FREEDOMS = 12  # beyond which the search for a matching history takes minutes, and fails


def random_actions(rng: Draw, scene: OutsideScene, frames: int, effort: float = 1.0) -> Floats:
    """Uniform within `effort` of the bounds, each held for a few frames."""
    low, high = scene.action_bounds
    knots = rng.uniform(effort * low, effort * high, (frames, len(low))).astype(np.float32)
    return np.clip(knots.repeat(rng.integers(HOLDS[0], HOLDS[1] + 1, frames), axis=0)[:frames], low, high)


def draw_scene(rng: Draw, rig: TaskSpec) -> OutsideScene:
    """Gymnasium's bodies would lie fallen after random actions, so its scenes start where its episodes do."""
    scene = replace(shared_simulator(rig).blank, seed=int(rng.integers(2**32)))
    world, frames = OutsideWorld(scene), int(rng.integers(WARM_UP)) * (rig.source != "gym")
    poses = world.run(random_actions(rng, scene, frames)).poses[0, -1] if frames else world.poses[0]
    return replace(scene, start=tuple(poses[0, STATE:].tolist()))


def _wander(rng: Draw, scene: OutsideScene, horizon: int) -> Branch:
    """Half of the scenes get gentler actions, without which some tasks would always fly out of view."""
    return play(scene, random_actions(rng, scene, CONTEXT - 1 + horizon, min(rng.uniform(0.02, 2), 1)))


def practice(rig: TaskSpec, index: int, change: str = "", horizon: int = HORIZON) -> Branch:
    """A scene for a readout, a probe or a baseline to learn from. No suite or training set holds it."""
    rng = Draw(derive("practice", index))
    return _wander(rng, replace(draw_scene(rng, rig), change=change), horizon)


def training_branches(source: TaskSpec | str, count: int) -> Iterator[Branch]:
    """A few scenes that stand for training: an outside task's practice, or those of a scenario by name."""
    for index in range(count):
        yield (
            practice(source, index)
            if isinstance(source, TaskSpec)
            else make_case(CaseId(source, index, 0, "train")).first
        )


def rollout(rng: Draw, rig: TaskSpec) -> Case:
    """Valid for both of its rungs in every split, so that the scenes which rung 1 calls seen are those of training."""
    case = Case({MAIN: _wander(rng, draw_scene(rng, rig), HORIZON)})
    validate(case, 1)
    validate(case, 2)
    return case


def one_step(rng: Draw, rig: TaskSpec) -> Case:
    return Case({MAIN: first_step(rollout(rng, rig).first)})


def passive(rng: Draw, rig: TaskSpec) -> Case:
    scene = draw_scene(rng, rig)
    actions = np.pad(random_actions(rng, scene, CONTEXT - 1), ((0, HORIZON), (0, 0)))
    return Case({MAIN: play(scene, actions, beyond=HORIZON)})


def screened(rng: Draw, rig: TaskSpec, frames: tuple[int, int]) -> Case:
    """In every other scene it closes only after the context, which suits models with a short one."""
    start = CONTEXT - 2.5 + rng.uniform(-1, 0) if rng.index % 2 == 0 else CONTEXT + rng.uniform(0.2, 1)
    scene = replace(draw_scene(rng, rig), screen=(start, start + rng.uniform(*frames)))
    branch = _wander(rng, scene, SCREEN_HORIZON)
    travel = np.ptp(scene.positions(branch.poses[int(start) : int(scene.screen[1]) + 2]), axis=0).max(axis=-1)
    travel /= [body.radius for body in scene.bodies]
    require(travel.max() > 1 or rng.split != "test", "nothing moves behind the screen")
    return Case({MAIN: branch}, scene.names[int(travel.argmax())])


def branching(rng: Draw, rig: TaskSpec, idle: bool) -> Case:
    scene = draw_scene(rng, rig)
    base = _wander(rng, scene, SHORT_HORIZON)
    again = branch_off(base, base.future_actions)
    require(np.array_equal(again.future.poses, base.future.poses), "equal actions do not replay")
    return Case({BASE: base, CHANGED: branch_off(base, random_actions(rng, scene, SHORT_HORIZON) * (not idle))})


def changing(rng: Draw, rig: TaskSpec, kind: str) -> Case:
    try:
        return _changing(rng, rig, kind)
    except SimulationError:
        raise Rejected("the changed scene is unstable") from None


def _changing(rng: Draw, rig: TaskSpec, kind: str) -> Case:
    """The changed history gets another start and other actions, which bring it to where the unchanged one ends."""
    scene, harder = draw_scene(rng, rig), changes.HEAVIER if kind == "mass" else 1.0
    past, future = random_actions(rng, scene, CONTEXT - 1, 0.8 / harder), random_actions(rng, scene, SHORT_HORIZON)
    if rng.split != "test":
        return Case({MAIN: play(replace(scene, change=kind), np.concatenate([past * harder, future]))})
    require(len(scene.start) - scene.build.nq <= MAX_FREEDOMS, "the task has too many joints to search")
    base = play(scene, np.concatenate([past, future]))
    # Whether the change matters is known before the search, which is slow.
    end = base.past.poses[0, -1, 0, STATE:]
    onward = OutsideWorld(replace(scene, change=kind, start=tuple(end.tolist()))).run(future)
    effects = separation(base, replace(base, future=onward))
    require(effects.max() >= 1, "the change has too small an effect")
    other, steered = arriving(replace(scene, change=kind), past * harder, end)
    change = Change(kind, "sight" if kind == "size" else "motion")
    return Case(
        {BASE: base, CHANGED: play(other, np.concatenate([steered, future]))},
        scene.names[int(effects.argmax())],
        change,
    )


def noisy(rng: Draw, rig: TaskSpec, noise: float) -> Case:
    scene = replace(draw_scene(rng, rig), noise=noise, noise_from=CONTEXT - 1)
    seeds = rng.integers(2**62, size=RUNS if noise and rng.split == "test" else 1).tolist()
    branch = play(scene, random_actions(rng, scene, CONTEXT - 1 + SHORT_HORIZON, 0.5), seeds=seeds)
    ends = branch.positions[:, -1, :, :2]
    subject = int(ends.std(axis=0).sum(axis=-1).argmax()) if len(ends) > 1 else len(scene.bodies) - 1
    # The lines come from the runs, but no model is told of them.
    axis = int(ends[:, subject].std(axis=0).argmax())
    lines = np.quantile(ends[:, subject, axis], (0.25, 0.5, 0.75)).tolist()
    events = tuple(Event((1.0 - axis, float(axis)), line) for line in lines)
    return Case({MAIN: branch}, scene.names[subject], events=events)


def planning(rng: Draw, rig: TaskSpec) -> Case:
    """From the task's own start. As on the tabletop, the case's future is that of doing nothing."""
    scene = replace(shared_simulator(rig).blank, seed=int(rng.integers(2**32)))
    actions = random_actions(rng, scene, CONTEXT - 1 + PLAN_STEPS) * (rng.split != "test")
    return Case({MAIN: play(scene, actions)})


@dataclass(frozen=True)
class Member:
    """One scenario of a task's family."""

    rung: int
    summary: str
    generate: Callable[..., Case]
    weight: int = 1  # in a training set
    scenes_of: str = ""
    split: Split = "test"


FAMILY = {
    "held-out": Member(1, "The first predicted step of a rollout.", one_step, 0, "rollout"),
    "seen": Member(1, "The same on training scenes.", one_step, 0, "rollout", "train"),
    "rollout": Member(2, "Random actions.", rollout, 16),
    "passive": Member(2, "Random actions, and then none.", passive),
    "screen-short": Member(3, "A screen passes, and hides all for 4 to 6 frames.", partial(screened, frames=(4, 6))),
    "screen-long": Member(3, "A screen passes, and hides all for 10 to 14 frames.", partial(screened, frames=(10, 14))),
    "plausible": Member(4, "Two sequences of random actions from one state.", partial(branching, idle=False), 0),
    "idle": Member(4, "Random actions or none, from one state.", partial(branching, idle=True), 0),
    "mass": Member(5, "Every mass is doubled.", partial(changing, kind="mass")),
    "friction": Member(5, "The joints have more viscous friction.", partial(changing, kind="friction")),
    "size": Member(5, "The last part is half as large again.", partial(changing, kind="size")),
    "noise": Member(
        6, "Hidden noise is added to the actions, as a chequered corner shows.", partial(noisy, noise=NOISE), 2
    ),
    "noise-twin": Member(6, "The same without the noise or its mark.", partial(noisy, noise=0.0), 0),
    "reward": Member(7, "Earn the task's own reward.", planning, 0),
}
