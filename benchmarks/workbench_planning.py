"""Who solves the workbench's planning tasks, and the tuning of its hand-written controller.

`tune TASK` searches the controller's gains on practice scenes, and prints the best. `table` plays seed 0.
"""

import argparse
from dataclasses import astuple, fields
from functools import partial

import numpy as np

from wmladder.ladder.planning.baselines import run_baselines
from wmladder.ladder.planning.control import EpisodeRunner
from wmladder.scenarios.core.drawing import make_case
from wmladder.scenarios.core.ids import CaseId
from wmladder.scenarios.core.suites import get_suite
from wmladder.scenarios.workbench.controller import Gains, controller
from wmladder.scenarios.workbench.generators.tasks import LAYOUTS

PRACTICE_SEED = 1000
LOWEST = Gains(-0.02, 0.5, 0.1, 0.0, 0.002, -0.01, 0.5, 0.0, 0.0, -0.1, -1.0)
HIGHEST = Gains(0.05, 2.0, 0.9, 3.0, 0.04, 0.03, 1.5, 1.0, 3.0, 0.3, 1.0)
ROUNDS = 8
CANDIDATES = 32
ELITES = 6


def runners(task, seed, scenes):
    budget = get_suite("quick", world="workbench").budget
    return [EpisodeRunner(make_case(CaseId(task, index, seed)), budget) for index in range(scenes)]


def costs(episodes, gains):
    """In radii of the goal."""
    policy = partial(controller, gains=gains)
    return np.array([runner.follow(policy).cost / runner.case.goal.radius for runner in episodes])


def tune(task, scenes):
    """The cross-entropy method. A success counts most, and nearness breaks ties."""
    episodes = runners(task, PRACTICE_SEED, scenes)
    rng = np.random.default_rng(0)
    low, high = np.array(astuple(LOWEST)), np.array(astuple(HIGHEST))
    drawn = np.vstack([astuple(Gains()), rng.uniform(low, high, (2 * CANDIDATES, len(low)))])
    tried = []
    for _ in range(ROUNDS):
        for values in drawn.round(3):
            own = costs(episodes, Gains(*values.tolist()))
            tried.append((np.mean(own >= 1) + 0.05 * own.mean(), np.mean(own < 1), values.tolist()))
        elites = np.array([values for *_, values in sorted(tried)[:ELITES]])
        spread = elites.std(axis=0) + 0.02 * (high - low)
        drawn = rng.normal(elites.mean(axis=0), spread, (CANDIDATES, len(low))).clip(low, high)
    _, solved, values = min(tried)
    listed = ", ".join(f"{field.name}={value}" for field, value in zip(fields(Gains), values, strict=True))
    print(f'"{task}": Gains({listed}),  # solves {solved:.0%} of {scenes} practice scenes')


def table(scenes):
    for task in LAYOUTS:
        outcomes = [run_baselines(runner, play=True).outcomes for runner in runners(task, 0, scenes)]
        print(task, {player: sum(own[player]["success"] for own in outcomes) for player in outcomes[0]})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["tune", "table"])
    parser.add_argument("task", nargs="?", choices=list(LAYOUTS))
    parser.add_argument("--scenes", type=int, default=32)
    options = parser.parse_args()
    tune(options.task, options.scenes) if options.what == "tune" else table(options.scenes)
