"""The players that a model's planner is set beside. Their results depend on no model, so they are cached."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from wmladder.envs.arrays import Floats
from wmladder.envs.cache import cache_folder
from wmladder.envs.episode import Episode, Observation
from wmladder.envs.errors import InputError
from wmladder.envs.scene import FRAME_DT
from wmladder.ladder.planning.control import Arena, Played
from wmladder.ladder.planning.policy import Policy, sightings
from wmladder.ladder.stats.scores import energy_distance
from wmladder.scenarios.case import CaseId
from wmladder.scenarios.files import write_json
from wmladder.scenarios.provenance import versions
from wmladder.scenarios.registry import make_case
from wmladder.scenarios.seeds import derive

TRAINING_EPISODES = 8  # of a task, whose actions stand for those of training
STAND_OFF = 0.03  # m behind the body, from where the scripted policy strikes
LEAD = 0.6  # s by which it aims ahead of a moving body


def scripted(seen: Observation) -> Floats:
    """Go to the goal, or else get behind the body and strike it harder the further it must go."""
    places, velocities, ages = sightings(seen)
    if len(places) == 1:
        return np.asarray(np.clip(10 * (seen["goal"] - places[0]) - 1.5 * velocities[0], -1, 1))
    body = places[-1] + velocities[-1] * (ages[-1] + LEAD)
    distance = float(np.linalg.norm(seen["goal"] - body)) + 1e-9
    heading = (seen["goal"] - body) / distance
    if velocities[-1] @ heading * FRAME_DT * seen["steps_left"][0] > 0.8 * distance:
        return np.zeros(2)
    offset = body - heading * (seen["radii"].sum() + STAND_OFF) - places[0]
    aside = offset - (offset @ heading) * heading
    lined_up = np.linalg.norm(aside) < 0.012 and offset @ heading < STAND_OFF
    wanted = 10 * aside + heading * (0.25 + 0.8 * distance) if lined_up else 10 * offset - 1.5 * velocities[0]
    return np.asarray(np.clip(wanted, -1, 1))


def outcome(arena: Arena, played: Played) -> dict[str, float]:
    assert arena.case.task is not None
    shift = energy_distance(played.actions, _training_actions(arena.case.id.scenario))
    return {"success": float(played.cost < arena.case.task.radius), "cost": played.cost, "action_shift": shift}


@cache
def _training_actions(scenario: str) -> Floats:
    cases = (make_case(CaseId(scenario, index, split="train")) for index in range(TRAINING_EPISODES))
    return np.concatenate([case.first.future_actions for case in cases])


def true_dynamics(arena: Arena, episode: Episode) -> Callable[[Floats], Floats]:
    return partial(arena.real_costs, snapshot=episode.world.snapshot())


def _play(arena: Arena) -> dict[str, Any]:
    branch = arena.case.first
    draws = arena.rng("random").uniform(-1, 1, branch.future_actions.shape).repeat(arena.budget.hold, axis=0)
    played = {
        "true_dynamics": arena.plan(partial(true_dynamics, arena)),
        "scripted": arena.follow(scripted),
        "blind_planner": arena.plan(lambda _: lambda plans: np.zeros(len(plans))),
        "random": arena.follow(lambda seen: draws[branch.horizon - int(seen["steps_left"][0])]),
        "nothing": arena.follow(lambda _: 0 * draws[0]),
    }
    return {name: outcome(arena, result) for name, result in played.items()}


def baseline_outcomes(arena: Arena) -> dict[str, dict[str, float]]:
    policy = Policy.of(arena.case.id.scenario)
    return _cached(arena, "outcomes", _play) | (
        {"model_free": outcome(arena, arena.follow(policy.act))} if policy else {}
    )


def opening_costs(arena: Arena) -> Floats:
    """What the candidates that every planner starts with really cost."""
    found = _cached(arena, "opening", lambda a: {"costs": a.rank(partial(true_dynamics, a)).costs.tolist()})
    return np.array(found["costs"])


def _cached(arena: Arena, name: str, work: Callable[[Arena], dict[str, Any]]) -> dict[str, Any]:
    case = arena.case
    start = (case.id, case.first.scene, case.task, case.first.snapshot.state.tobytes())
    path = _cache() / f"{name}-{derive(*start, asdict(arena.budget), arena.action_set, versions()):x}.json"
    with suppress(OSError, ValueError):
        return dict(json.loads(path.read_bytes()))
    found = work(arena)
    with suppress(InputError):  # without a cache it is only slower
        write_json(path, found)
    return found


@cache
def _cache() -> Path:
    root = Path(__file__).parents[2]
    patterns = ("ladder/planning/*.py", "envs/*.py", "scenarios/**/*.py", "assets/*.xml")
    return cache_folder(path for pattern in patterns for path in root.glob(pattern))
