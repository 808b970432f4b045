"""How much a run asks of a model."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from wmladder.ladder.models.interface import ModelSpec
from wmladder.ladder.planning.baselines import replay_count
from wmladder.ladder.planning.control import EpisodeRunner
from wmladder.ladder.planning.episodes import fresh_seeds
from wmladder.ladder.planning.model_cost import model_steps
from wmladder.ladder.run.plan import Plan
from wmladder.ladder.run.preparing import prepare


class Workload(NamedTuple):
    calls: int
    rollouts: int
    frames: int


def planning_workload(plan: Plan, spec: ModelSpec) -> Workload:
    """What rung 7 asks. A model with latents may play each episode twice, the second time by the goal's latent."""
    calls = 0
    rollouts = 0
    frames = 0
    for case_id in replace(plan, scenes=1).case_ids(7):
        runner = EpisodeRunner(prepare(plan, spec, case_id).case, plan.suite.budget)
        for rounds, candidates, frames_left in _rounds(plan, spec, runner):
            horizon = model_steps(frames_left, spec.stride)
            blocks = math.ceil(horizon / (spec.block or horizon))
            calls += rounds * math.ceil(candidates / spec.max_batch) * blocks
            rollouts += rounds * candidates
            frames += rounds * candidates * horizon
    return Workload(calls, rollouts, frames)


def _rounds(plan: Plan, spec: ModelSpec, runner: EpisodeRunner) -> Iterator[tuple[int, int, int]]:
    """For one stratum: how many rounds there are, of how many candidates, with how many frames left."""
    budget = runner.budget
    steps = runner.case.first.horizon
    only_ranked = plan.scenes - plan.episodes
    yield plan.episodes * budget.first_rounds + only_ranked * budget.blind_rounds, budget.candidates, steps
    yield plan.episodes * fresh_seeds(spec), 1, steps
    yield plan.episodes, replay_count(runner), steps
    for frames_left in range(steps - budget.replan, 0, -budget.replan):
        yield plan.episodes * budget.rounds, budget.candidates, frames_left


def prediction_workload(plan: Plan, spec: ModelSpec) -> tuple[int, int]:
    """The rollouts and the frames that rungs 1 to 6 ask."""
    rollouts = 0
    frames = 0
    for case_id in replace(plan, live=False, scenes=1).all_case_ids(spec):
        prepared = prepare(plan, spec, case_id)
        count = plan.scenes * sum(request.samples for request in prepared.requests)
        rollouts += count
        frames += count * prepared.case.first.horizon
    return rollouts, frames
