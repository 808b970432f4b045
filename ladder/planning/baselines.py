"""The players that a model's planner is set beside. Their results depend on no model, so they are cached."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from wmladder.envs.arrays import Floats
from wmladder.envs.episode import Episode, Observation
from wmladder.envs.outside.scene import OutsideScene, Rig
from wmladder.envs.scene import FRAME_DT
from wmladder.ladder.planning.control import Arena, Played
from wmladder.ladder.planning.policy import Policy, sightings
from wmladder.ladder.planning.rewards import SPAN, reward_reader
from wmladder.ladder.rungs.reward import READ_REWARD
from wmladder.ladder.stats.scores import energy_distance
from wmladder.scenarios.memo import remembered
from wmladder.scenarios.outside import training_branches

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
    case, scene = arena.case, arena.case.first.scene
    usual = _training_actions(scene.rig if isinstance(scene, OutsideScene) else case.id.scenario)
    earned = {"success": float(played.cost < case.task.radius)} if case.task else {"reward": -played.cost}
    return earned | {"cost": played.cost, "action_shift": energy_distance(played.actions, usual)}


@cache
def _training_actions(task: str | Rig) -> Floats:
    return np.concatenate([branch.future_actions for branch in training_branches(task, TRAINING_EPISODES)])


def true_dynamics(arena: Arena, episode: Episode) -> Callable[[Floats], Floats]:
    return partial(arena.real_costs, episode=episode)


def _read_reward(arena: Arena, episode: Episode) -> Callable[[Floats], Floats]:
    """The true dynamics, with their reward read as a model's is."""
    scene, ends = episode.scene, np.arange(episode.steps_left, 0, -SPAN)[::-1]
    assert isinstance(scene, OutsideScene)
    reader = reward_reader(scene.rig, SPAN)
    return lambda plans: reader.cost(scene, scene.positions(arena.replay(episode, plans)[:, ends - 1]), plans, ends)


def _play(arena: Arena) -> dict[str, Any]:
    branch = arena.case.first
    draws = (
        arena.rng("random")
        .uniform(*branch.scene.action_bounds, branch.future_actions.shape)
        .repeat(arena.budget.hold, axis=0)
    )
    played = {
        "true_dynamics": arena.plan(partial(true_dynamics, arena)),
        **(
            {"scripted": arena.follow(scripted)}
            if arena.case.task
            else {READ_REWARD: arena.plan(partial(_read_reward, arena))}
        ),
        "blind_planner": arena.plan(lambda _: lambda plans: np.zeros(len(plans))),
        "random": arena.follow(lambda seen: draws[branch.horizon - int(seen["steps_left"][0])]),
        "nothing": arena.follow(lambda _: 0 * draws[0]),
    }
    first = played["true_dynamics"].first
    assert first is not None
    opening = first.costs[: arena.budget.blind_rounds * arena.budget.candidates].tolist()
    return {"opening": opening, "outcomes": {name: outcome(arena, result) for name, result in played.items()}}


def _rank(arena: Arena) -> dict[str, Any]:
    return {"opening": arena.rank(partial(true_dynamics, arena)).costs.tolist(), "outcomes": {}}


def run_baselines(arena: Arena, *, play: bool) -> tuple[Floats, dict[str, dict[str, float]]]:
    """What the candidates that every planner starts with really cost; and, if it is played, each baseline's outcome."""
    case, policy = arena.case, Policy.of(arena.case.id.scenario) if play else None
    key = (case.id, case.first.scene, case.task, case.first.snapshot.state.tobytes(), arena.budget, arena.action_set)
    found = remembered("played" if play else "ranked", key, partial(_play if play else _rank, arena))
    trained = {"model_free": outcome(arena, arena.follow(policy.act))} if policy else {}
    return np.array(found["opening"]), found["outcomes"] | trained
