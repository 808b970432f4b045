"""The players that a model's planner is set beside. Their results depend on no model, so they are cached."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.core.episode import Episode, Observation
from wmladder.envs.tabletop.scene import FRAME_DT
from wmladder.envs.tasks.scene import OutsideScene, TaskSpec
from wmladder.ladder.planning.control import EpisodeRunner, Played
from wmladder.ladder.planning.rewards import SPAN, reward_reader
from wmladder.ladder.rungs.reward import READ_REWARD
from wmladder.ladder.stats.scores import energy_distance
from wmladder.scenarios.runtime.memo import remembered
from wmladder.scenarios.tabletop.trained_policy import Policy, sightings
from wmladder.scenarios.tasks.generators import training_branches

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


def outcome(runner: EpisodeRunner, played: Played) -> dict[str, float]:
    case, scene = runner.case, runner.case.first.scene
    usual = _training_actions(scene.rig if isinstance(scene, OutsideScene) else case.id.scenario)
    earned = {"success": float(played.cost < case.task.radius)} if case.task else {"reward": -played.cost}
    return earned | {"cost": played.cost, "action_shift": energy_distance(played.actions, usual)}


@cache
def _training_actions(task: str | TaskSpec) -> Floats:
    return np.concatenate([branch.future_actions for branch in training_branches(task, TRAINING_EPISODES)])


def true_dynamics(runner: EpisodeRunner, episode: Episode) -> Callable[[Floats], Floats]:
    return partial(runner.real_costs, episode=episode)


def _read_reward(runner: EpisodeRunner, episode: Episode) -> Callable[[Floats], Floats]:
    """The true dynamics, with their reward read as a model's is."""
    scene, ends = episode.scene, np.arange(episode.steps_left, 0, -SPAN)[::-1]
    assert isinstance(scene, OutsideScene)
    reader = reward_reader(scene.rig, SPAN)
    return lambda plans: reader.cost(scene, scene.positions(runner.replay(episode, plans)[:, ends - 1]), plans, ends)


def _play(runner: EpisodeRunner) -> dict[str, Any]:
    branch = runner.case.first
    draws = (
        runner.rng("random")
        .uniform(*branch.scene.action_bounds, branch.future_actions.shape)
        .repeat(runner.budget.hold, axis=0)
    )
    played = {
        "true_dynamics": runner.plan(partial(true_dynamics, runner)),
        **(
            {"scripted": runner.follow(scripted)}
            if runner.case.task
            else {READ_REWARD: runner.plan(partial(_read_reward, runner))}
        ),
        "blind_planner": runner.plan(lambda _: lambda plans: np.zeros(len(plans))),
        "random": runner.follow(lambda seen: draws[branch.horizon - int(seen["steps_left"][0])]),
        "nothing": runner.follow(lambda _: 0 * draws[0]),
    }
    first = played["true_dynamics"].first
    assert first is not None
    opening = first.costs[: runner.budget.blind_rounds * runner.budget.candidates].tolist()
    return {"opening": opening, "outcomes": {name: outcome(runner, result) for name, result in played.items()}}


def _rank(runner: EpisodeRunner) -> dict[str, Any]:
    return {"opening": runner.rank(partial(true_dynamics, runner)).costs.tolist(), "outcomes": {}}


def run_baselines(runner: EpisodeRunner, *, play: bool) -> tuple[Floats, dict[str, dict[str, float]]]:
    """What the candidates that every planner starts with really cost; and, if it is played, each baseline's outcome."""
    case, policy = runner.case, Policy.of(runner.case.id.scenario) if play else None
    key = (case.id, case.first.scene, case.task, case.first.snapshot.state.tobytes(), runner.budget, runner.action_set)
    found = remembered("played" if play else "ranked", key, partial(_play if play else _rank, runner))
    trained = {"model_free": outcome(runner, runner.follow(policy.act))} if policy else {}
    return np.array(found["opening"]), found["outcomes"] | trained
