"""One scene of rung 7, from its case to its row."""

from dataclasses import dataclass, replace

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.core.goal import WORST_COST
from wmladder.ladder.core.exchange import COST, PIXELS
from wmladder.ladder.core.table import FLOOR, MODEL, SCENE, Column, Measures, Row
from wmladder.ladder.core.thresholds import THRESHOLDS
from wmladder.ladder.models.interface import ModelSpec
from wmladder.ladder.planning.baselines import outcome, run_baselines
from wmladder.ladder.planning.control import EpisodeRunner, Played
from wmladder.ladder.planning.imagination import Ask, ModelCost
from wmladder.ladder.readout.filmed import Reference
from wmladder.ladder.run.plan import Plan
from wmladder.ladder.run.scoring import Scored
from wmladder.ladder.rungs import planning
from wmladder.ladder.rungs.tracking import capped_distance
from wmladder.scenarios.core.case import MAIN
from wmladder.scenarios.tabletop.trained_policy import Policy

REWARD_TIE = 1e-6  # within which two plans' mean rewards rank as equal
FRESH_SEEDS = 4  # with which a chosen plan is scored again


@dataclass(frozen=True)
class Ready:
    """All about an episode that needs no model."""

    reference: Reference
    runner: EpisodeRunner
    opening: Floats  # the real costs of the first candidates
    baselines: dict[str, dict[str, float]]  # empty where the scene is only ranked


def get_ready(plan: Plan, spec: ModelSpec, reference: Reference) -> Ready:
    runner = EpisodeRunner(reference.case, plan.suite.budget, spec.action_set)
    return Ready(reference, runner, *run_baselines(runner, play=reference.case.id.index - plan.first < plan.played))


def run_episode(ask: Ask, spec: ModelSpec, ready: Ready) -> Scored:
    runner, case, imagine = ready.runner, ready.runner.case, ModelCost(ask, ready.reference, spec.stride)
    played = runner.plan(imagine) if ready.baselines else None
    opening = (played.first if played and played.first else runner.rank(imagine)).costs[: len(ready.opening)]
    sources: dict[str, Measures] = {
        MODEL: planning.measure_ranking(
            opening,
            ready.opening,
            tie=THRESHOLDS.cost_tie if case.task else REWARD_TIE,
            same_unit=imagine.track != COST,
        )
    }
    if played:
        sources[MODEL].update(outcome(runner, played).items())
        sources[MODEL].update(_exploitation(ready, imagine, played, FRESH_SEEDS if spec.stochastic else 1))
        sources |= {name: Measures(measures.items()) for name, measures in ready.baselines.items()}
    if (policy := Policy.of(case.id.scenario)) and case.id.index == 0:
        sources[SCENE] = {
            "policy_steps": policy.curve[:, 0].astype(float),
            "policy_success": policy.curve[:, 1].astype(float),
        }
    if imagine.track == PIXELS and not case.task:  # a learned readout's error is not known beforehand
        past, shown = case.first.scene.positions(case.first.past.poses[0]), ready.reference.visible_past(MAIN) > 0
        errors = capped_distance(
            ready.reference.history(MAIN, PIXELS).positions, past, THRESHOLDS.scaled(case.first.scene.scale).cap
        )
        sources[FLOOR] = {"error": float(errors[shown].mean())} if shown.any() else {}
    values = {
        Column(imagine.track, source, str(key)): value
        for source, found in sources.items()
        for key, value in found.items()
    }
    row = Row(case.id, case.stratum, values, case.rejected, ready.reference.digest)
    return Scored(row, MAIN, played=played.poses if played else None)


def _exploitation(ready: Ready, imagine: ModelCost, played: Played, seeds: int) -> Measures:
    assert played.first is not None
    costs, winner, count = played.first.costs, played.first.best[None], len(ready.opening)
    real = float(ready.runner.real_costs(winner)[0])
    measures: Measures = {"search_gain": float(ready.opening[costs[:count].argmin()]) - real}
    read = costs[:count] < (WORST_COST if ready.runner.case.task else np.inf)
    if imagine.track != COST and read.any():  # a model's own cost has no unit to compare with the real one
        again = np.concatenate([imagine(ready.runner.begin(), draw)(winner) for draw in range(1, 1 + seeds)])
        measures |= planning.measure_gap(costs.min(), again, real, costs[:count][read], ready.opening[read])
    return measures


def workload(plan: Plan, spec: ModelSpec) -> tuple[int, int, int]:
    """The calls, rollouts and frames that rung 7 asks of a model."""
    budget, calls, rollouts, frames = plan.suite.budget, 0, 0, 0
    for case_id in replace(plan, scenes=1).case_ids(planning.RUNG.number):
        steps, played = plan.reference(case_id, spec).case.first.horizon, min(plan.played, plan.scenes)
        later = [
            (played * budget.rounds, budget.candidates, left)
            for left in range(steps - budget.replan, 0, -budget.replan)
        ]
        first = played * budget.first_rounds + (plan.scenes - played) * budget.blind_rounds
        again = (played * (FRESH_SEEDS if spec.stochastic else 1), 1, steps)
        for count, rows, left in [(first, budget.candidates, steps), again, *later]:
            horizon = max(round(left / spec.stride), 1)
            calls += count * -(-rows // spec.max_batch) * -(-horizon // (spec.block or horizon))
            rollouts, frames = rollouts + count * rows, frames + count * rows * horizon
    return calls, rollouts, frames
