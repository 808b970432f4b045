"""Rung 7's tasks: who solves them (`table`), and the hand-written controller's gains (`tune`)."""

import argparse
import time
from dataclasses import asdict, dataclass, replace
from functools import partial

import numpy as np

from wmladder.envs.tabletop.world import TabletopWorld
from wmladder.ladder.core.exchange import PIXELS, POSITIONS
from wmladder.ladder.models.builtin import BuiltinModel
from wmladder.ladder.planning.control import EpisodeRunner
from wmladder.ladder.run.choosing import make_plan
from wmladder.ladder.selftest.run import score_models
from wmladder.scenarios.core.drawing import make_case
from wmladder.scenarios.core.ids import CaseId
from wmladder.scenarios.core.suites import Budget
from wmladder.scenarios.runtime.workers import open_workers
from wmladder.scenarios.tabletop.scripted.controller import scripted
from wmladder.scenarios.tabletop.scripted.gains import TUNED, Gains

PRACTICE_SEED = 1000  # the first that tuning uses; reported figures use lower ones
CANDIDATES = 14  # sets of gains a round
ELITES = 4
SCENES = 24  # a round, fresh each time
CHECK_SCENES = 96
SHRINK = 0.9  # of the spreads, each round
SPREADS = {
    "bounce": 0.05,
    "sinking": 0.005,
    "kick": 0.08,
    "slowing": 0.01,
    "delay": 0.06,
    "overlap": 0.003,
    "margin": 0.008,
    "miss": 0.2,
    "following": 0.8,
    "braking": 1.2,
    "dodging": 6.0,
    "room": 0.02,
    "effort_cost": 0.1,
    "excess_cost": 1.0,
    "blocked_cost": 20.0,
    "bump_cost": 20.0,
    "bank_cost": 0.15,
    "waiting_cost": 0.25,
}


@dataclass(unsafe_hash=True)
class NearlyExact(BuiltinModel):
    """The simulator with another friction, or from a state that is a little off along each axis."""

    friction: float = 1.0  # times the true one
    place_error: float = 0.0  # m, standard deviation
    velocity_error: float = 0.0  # m/s, standard deviation

    def imagine(self, access):
        bodies = tuple(replace(body, friction=body.friction * self.friction) for body in access.scene.bodies)
        world = TabletopWorld(replace(access.scene, bodies=bodies), range(len(access.actions)))
        world.restore(access.branch.snapshot, keep_seeds=True)
        place_errors, velocity_errors = access.rngs()[0].normal(size=(2, len(bodies), 3))
        world.place(world.poses + self.place_error * place_errors, world.rates + self.velocity_error * velocity_errors)
        return access.scene, world.run(access.actions)[:, access.question.steps]


MODELS = {
    "oracle": BuiltinModel("oracle"),
    "phantom-gap": BuiltinModel("phantom-gap"),
    "more-friction": NearlyExact("oracle", friction=1.1),
    "less-friction": NearlyExact("oracle", friction=0.9),
    "misplacing": NearlyExact("oracle", place_error=0.001, velocity_error=0.003),
}


def describe(figures):
    """A source's figures on one task, in a line."""
    success = figures["success"]
    parts = [f"{round(success.value * success.n)} of {success.n}"]
    for name in ("normalized_score", "progress", "exploitation_gap", "false_success", "player_ranking"):
        estimate = figures.get(name)
        if estimate and estimate.n:
            parts.append(f"{name} {estimate.value:.3f} ({estimate.low:.3f} to {estimate.high:.3f})")
    return ", ".join(parts)


def table(arguments):
    plan = make_plan(arguments.suite, 7, seed=arguments.seed, size=64, scenarios=arguments.tasks)
    models = [replace(MODELS[name], track=arguments.track) for name in arguments.models]
    start = time.process_time()
    with open_workers(1) as workers:
        results = score_models(models, replace(plan, observer=False), 7, workers)
    for name, result in zip(arguments.models, results, strict=True):
        print(f"{name}: {result.decision.verdict}", *(flag.text for flag in result.decision.flags))
        for task, stratum in result.main.strata.items():
            print(f"  {task}: {describe(stratum.by_source['model'])}")
    for player in plan.ladder[7].baselines:
        print(player)
        for task, stratum in results[0].main.strata.items():
            if "success" in stratum.by_source.get(player, {}):
                print(f"  {task}: {describe(stratum.by_source[player])}")
    print(f"{time.process_time() - start:.0f} s of CPU time")


def practice_runners(task, seed, count):
    return [EpisodeRunner(make_case(CaseId(task, index, seed)), Budget()) for index in range(count)]


def misses(runners, candidates):
    """How far from the mark each set of gains ends in each scene, [candidates, scenes], in the goal's radii."""
    policies = [partial(scripted, gains=gains) for gains in candidates]
    costs = [[runner.follow(policy).cost / runner.case.goal.radius for policy in policies] for runner in runners]
    return np.transpose(costs)


def tune(arguments):
    """Improve a task's gains by the cross-entropy method, on a smooth count of solved scenes."""
    first = TUNED.get(arguments.task, Gains())

    def as_gains(values):
        return replace(first, **dict(zip(SPREADS, values.round(4).tolist(), strict=True)))

    rng = np.random.default_rng(0)
    centre = np.array([asdict(first)[name] for name in SPREADS])
    for index in range(arguments.rounds):
        drawn = rng.normal(centre, np.array(list(SPREADS.values())) * SHRINK**index, (CANDIDATES, len(SPREADS)))
        drawn[0] = centre
        runners = practice_runners(arguments.task, PRACTICE_SEED + 1 + index, SCENES)
        solved = (1 / (1 + misses(runners, map(as_gains, drawn)) ** 4)).sum(axis=1)
        centre = drawn[np.argsort(solved)[-ELITES:]].mean(axis=0)
    candidates = (first, as_gains(centre))
    counts = (misses(practice_runners(arguments.task, PRACTICE_SEED, CHECK_SCENES), candidates) < 1).sum(axis=1)
    for gains, count in zip(candidates, counts, strict=True):
        print(f"{arguments.task}: {count} of {CHECK_SCENES} with {gains}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    playing = commands.add_parser("table")
    playing.add_argument("--suite", default="quick")
    playing.add_argument("--seed", type=int, default=0)
    playing.add_argument("--tasks", nargs="+")
    playing.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    playing.add_argument("--track", choices=(PIXELS, POSITIONS), default=PIXELS)
    playing.set_defaults(run=table)
    tuning = commands.add_parser("tune")
    tuning.add_argument("task")
    tuning.add_argument("--rounds", type=int, default=12)
    tuning.set_defaults(run=tune)
    arguments = parser.parse_args()
    arguments.run(arguments)


if __name__ == "__main__":
    main()
