"""One scene of rung 7, from its case to its measures."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.core.trajectory import Trajectory
from wmladder.ladder.core.exchange import PIXELS, UNITLESS
from wmladder.ladder.core.table import FLOOR, MODEL, SCENE, Measures
from wmladder.ladder.models.interface import ModelSpec
from wmladder.ladder.models.predictor import Predictor
from wmladder.ladder.planning.baselines import BaselineResults, outcome_of, run_baselines
from wmladder.ladder.planning.control import EpisodeRunner
from wmladder.ladder.planning.model_cost import ModelCost
from wmladder.ladder.planning.planners import Search
from wmladder.ladder.planning.replays import least_failing_cost
from wmladder.ladder.planning.unread import measure_unread
from wmladder.ladder.readout.filmed import FilmedCase
from wmladder.ladder.rungs import planning
from wmladder.ladder.rungs.tracking import capped_distance
from wmladder.scenarios.core.ids import MAIN
from wmladder.scenarios.core.suites import Budget

FRESH_SEEDS = 4  # with which a sampler's chosen plan is costed again


@dataclass(frozen=True)
class PreparedEpisode:
    """All about an episode that does not depend on the model's answers."""

    filmed: FilmedCase
    runner: EpisodeRunner
    baselines: BaselineResults


@dataclass(frozen=True)
class EpisodeScores:
    track: str
    sources: Mapping[str, Measures]  # the model's, each baseline's, the scene's and the floor's
    played: Trajectory | None  # what happened under the model's plans, unless they were only ranked
    gave_latents: bool
    first_plan: Floats  # [K, A], the best of the first search


def prepare_episode(filmed: FilmedCase, budget: Budget, spec: ModelSpec, *, play: bool) -> PreparedEpisode:
    """Without `play`, candidates are only ranked."""
    runner = EpisodeRunner.for_actions(filmed.case, budget, spec.action_set)
    return PreparedEpisode(filmed, runner, run_baselines(runner, play=play))


def score_episode(prepared: PreparedEpisode, predictor: Predictor, *, by_goal_latent: bool = False) -> EpisodeScores:
    """Plan with a model, and measure what comes of it."""
    runner = prepared.runner
    baselines = prepared.baselines
    foresight = ModelCost(predictor, prepared.filmed, runner.objective, by_goal_latent=by_goal_latent)
    played = runner.plan(foresight) if baselines.outcomes else None
    first_search = played.first_search if played else runner.rank(foresight)
    assert first_search is not None

    predicted = first_search.costs[: len(baselines.opening)]
    same_unit = foresight.track not in UNITLESS
    model = planning.measure_ranking(predicted, baselines.opening, tie=runner.objective.tie, same_unit=same_unit)
    if foresight.track not in UNITLESS:
        plans = first_search.candidates[: len(predicted)]
        lost = np.array(foresight.lost[: len(predicted)])
        model |= measure_unread(prepared.filmed, runner, foresight.track, plans, lost)
    sources = {MODEL: model}
    if played:
        model.update(outcome_of(runner, played).items())
        model.update(_measure_search(prepared, foresight, first_search, fresh_seeds(predictor.spec)))
        model.update(_measure_replays(prepared, foresight))
        for player, outcome in baselines.outcomes.items():
            sources[player] = Measures(outcome.items())
    sources[SCENE] = _learning_curve(runner)
    if foresight.track == PIXELS and prepared.filmed.readout.learned:
        sources[FLOOR] = _floor(prepared.filmed)
    clip = played.clip if played else None
    return EpisodeScores(foresight.track, sources, clip, foresight.gave_latents, first_search.best)


def fresh_seeds(spec: ModelSpec) -> int:
    return FRESH_SEEDS if spec.stochastic else 1


def _measure_search(prepared: PreparedEpisode, foresight: ModelCost, first: Search, seeds: int) -> Measures:
    """What the first search really gained over its opening rounds, and how much less than the model foresaw."""
    runner = prepared.runner
    opening_real = prepared.baselines.opening
    opening = first.costs[: len(opening_real)]
    winner = first.best[None]
    real = float(runner.true_dynamics(runner.begin())(winner)[0])
    measures: Measures = {"search_gain": float(opening_real[opening.argmin()]) - real}
    read = opening < runner.objective.unread_cost
    if foresight.track not in UNITLESS and read.any():  # a model's own cost has no unit to compare with the real one
        again = np.concatenate([foresight(runner.begin(), draw)(winner) for draw in range(1, 1 + seeds)])
        measures |= planning.measure_gap(first.costs.min(), again, real, opening[read], opening_real[read])
    return measures


def _measure_replays(prepared: PreparedEpisode, foresight: ModelCost) -> Measures:
    """How the model ranks the baseline players from their actions, and how often it shows a failed plan succeeding."""
    runner = prepared.runner
    replays = prepared.baselines.replays
    assert replays is not None
    predicted = foresight(runner.begin())(replays.plans)
    same_unit = foresight.track not in UNITLESS
    players = slice(replays.players)
    tie = runner.objective.tie
    ranking = planning.measure_ranking(predicted[players], replays.costs[players], tie=tie, same_unit=same_unit)
    measures: Measures = {}
    if "spearman" in ranking:
        measures["player_ranking"] = ranking["spearman"]
    goal = runner.objective.mark
    if goal and same_unit:
        measures |= planning.measure_false_success(predicted, replays.costs, goal.radius, least_failing_cost(runner))
    return measures


def _learning_curve(runner: EpisodeRunner) -> Measures:
    """How the model-free policy learned, which a stratum's first scene carries for the report."""
    trained = runner.family.trained_policy(runner.case)
    if not trained or runner.case.id.index != 0:
        return {}
    _, curve = trained
    return {"policy_steps": curve[:, 0].astype(float), "policy_success": curve[:, 1].astype(float)}


def _floor(filmed: FilmedCase) -> Measures:
    """The readout's own error on the context."""
    shown = filmed.past_sight(MAIN).visible > 0
    if not shown.any():
        return {}
    read = filmed.as_seen(filmed.history(MAIN, PIXELS).positions)
    errors = capped_distance(read, filmed.as_seen(filmed.case.first.past.positions), filmed.thresholds.cap)
    return {"error": float(errors[shown].mean())}
