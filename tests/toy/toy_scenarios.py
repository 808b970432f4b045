"""Scenarios of the toy world, for all seven rungs."""

from dataclasses import replace

from toy_world import ACTIONS, LANTERN, STIFFNESS, SkyScene, fly, random_actions

from wmladder.envs.core.goal import Goal
from wmladder.scenarios.core.case import Case, Change
from wmladder.scenarios.core.checks import changed_pair
from wmladder.scenarios.core.ids import BASE, CHANGED, MAIN
from wmladder.scenarios.core.registry import register_generator
from wmladder.scenarios.core.simulate import branch_off, first_step, play
from wmladder.scenarios.core.tags import PLAUSIBLE, Event


@register_generator("sky-step", rung=1)
def step(rng):
    """One step of a flight."""
    return Case({MAIN: first_step(fly(rng))})


@register_generator("sky-flight", rung=2)
def flight(rng):
    """A flight under random actions."""
    return Case({MAIN: fly(rng)})


@register_generator("sky-dark", rung=3)
def dark(rng):
    """The lantern goes out for a while."""
    return Case({MAIN: fly(rng, dark=(SkyScene.context - 2, SkyScene.context + 10))}, "lantern")


@register_generator("sky-fork", rung=4, role=PLAUSIBLE)
def fork(rng):
    """Two flights from one state."""
    base = fly(rng)
    return Case({BASE: base, CHANGED: branch_off(base, random_actions(rng, base.horizon))})


@register_generator("sky-spring", rung=5)
def spring(rng):
    """The spring is weaker, which the sky's colour shows."""
    base = fly(rng)
    weak = replace(base.scene, stiffness=STIFFNESS / 4)
    change = Change("spring", "sight", (STIFFNESS, weak.stiffness))
    return changed_pair(base, play(weak, base.actions), "lantern", change)


@register_generator("sky-gust", rung=6)
def gust(rng):
    """An unknown wind blows the lantern aside."""
    branch = fly(rng, seeds=rng.integers(2**62, size=64).tolist(), gust=2.0)
    height = branch.positions[:, -1, LANTERN, 2].mean()
    return Case({MAIN: branch}, "lantern", events=(Event((0.0, 0.0, 1.0), float(height)),))


@register_generator("sky-deliver", rung=7)
def deliver(rng):
    """Bring the lantern to a place that some flight reaches."""
    branch = fly(rng)
    place = tuple(branch.positions[0, -1, LANTERN].tolist())
    goal = Goal(LANTERN, place, radius=0.06, steps=branch.horizon)
    return Case({MAIN: branch_off(branch, ACTIONS.resting(branch.horizon))}, "lantern", goal=goal)
