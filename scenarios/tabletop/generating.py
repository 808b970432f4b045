"""What the tabletop's generators share: their decorator, their frame counts, and simple actions."""

from collections.abc import Callable
from typing import Any, TypeVar

from wmladder.envs.core.arrays import Floats, Vec2
from wmladder.envs.tabletop.scene import ACTIONS, EMPTY_TABLE, TabletopScene
from wmladder.envs.tabletop.world import TabletopWorld
from wmladder.scenarios.core.case import Case
from wmladder.scenarios.core.registry import register_generator

G = TypeVar("G", bound=Callable[..., Case])

CONTEXT = TabletopScene.context  # frames
LONG_HORIZON = TabletopScene.horizon


def tabletop_scenario(name: str, *, rung: int, **options: Any) -> Callable[[G], G]:
    """Register a built-in generator. The options are those of `register_generator`."""
    return register_generator(name, rung=rung, built_in=True, world=EMPTY_TABLE, **options)


def idle(frames: int) -> Floats:
    """Actions that do nothing, [frames, 2]."""
    return ACTIONS.resting(frames)


def hold(action: Vec2, frames: int, total: int) -> Floats:
    """One action for some frames, and then none until there are `total`."""
    actions = idle(total)
    actions[:frames] = action
    return actions


def history_end(scene: TabletopScene, actions: Floats) -> tuple[Floats, Floats]:
    """The bodies' places and velocities on the table, each [O, 2], in the last frame of the context."""
    last = TabletopWorld(scene).run(actions[: CONTEXT - 1])[0, -1]
    return last.positions[:, :2], last.velocities[:, :2]
