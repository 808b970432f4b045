"""Sampling planners. They see a cost function and the action bounds, and nothing else."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.scenarios.core.suites import Budget

Cost = Callable[[Floats], Floats]  # action sequences [N, K, A] to costs [N]

FIRST_SPREAD = 0.7  # standard deviation of a fresh search, in half widths of the bounds
LATER_SPREAD = 0.2  # around a plan that is carried over
MEMORY = 0.25  # share of the old covariance that a refit keeps, so that a few elites cannot collapse it
MPPI_SHRINK = 0.7  # of the spread, each round


@dataclass(frozen=True)
class Search:
    """Every candidate that was tried, in order, as actions [N, K, A], and its cost."""

    candidates: Floats
    costs: Floats

    @property
    def best(self) -> Floats:
        return np.asarray(self.candidates[self.costs.argmin()])


def search(
    cost: Cost,
    steps: int,
    bounds: tuple[Floats, Floats],
    budget: Budget,
    rng: np.random.Generator,
    start: Floats | None,
) -> Search:
    """Look for `steps` actions, each held for `budget.hold` frames. `start` is a plan to improve on."""
    low, high = bounds
    middle = (low + high) / 2
    half = (high - low) / 2
    shape = (math.ceil(steps / budget.hold), len(middle))

    # The search runs over flat knots in [-1, 1], one for each held action and axis.
    if start is None:
        mean: Floats = np.zeros(shape).ravel()
        spread = FIRST_SPREAD
    else:
        mean = ((start[:: budget.hold] - middle) / np.where(half > 0, half, 1)).ravel()
        spread = LATER_SPREAD
    covariance: Floats = np.eye(len(mean)) * spread**2
    points = np.empty((0, len(mean)))
    costs = np.empty(0)

    def actions(knots: Floats) -> Floats:
        scaled = np.clip(middle + half * knots.reshape(-1, *shape), *bounds).astype(np.float32)
        return scaled.repeat(budget.hold, axis=1)[:, :steps]

    for turn in range(budget.first_rounds if start is None else budget.rounds):
        drawn = rng.multivariate_normal(mean, covariance, budget.candidates, method="cholesky").clip(-1, 1)
        if start is not None and turn == 0:
            drawn[0] = mean
        points = np.vstack([points, drawn])
        costs = np.append(costs, cost(actions(drawn)))
        if start is not None or turn + 1 >= budget.blind_rounds:
            mean, covariance = REFITS[budget.planner](points, costs, mean, covariance, budget)
    return Search(actions(points), costs)


def _cem(points: Floats, costs: Floats, mean: Floats, covariance: Floats, budget: Budget) -> tuple[Floats, Floats]:
    """The cross-entropy method, which keeps its elites from round to round."""
    elites = points[np.argsort(costs, kind="stable")[: budget.elites]]
    weights = np.log(len(elites) + 0.5) - np.log(np.arange(1, len(elites) + 1))
    centre = np.average(elites, axis=0, weights=weights)
    fitted = (elites - centre).T @ (elites - centre) / len(elites)
    return centre, (1 - MEMORY) * fitted + MEMORY * covariance


def _mppi(points: Floats, costs: Floats, mean: Floats, covariance: Floats, budget: Budget) -> tuple[Floats, Floats]:
    """Weigh every candidate by its exponentiated cost. The temperature follows the costs, whose unit is the model's."""
    last_elite = np.sort(costs)[min(budget.elites, len(costs) - 1)]
    temperature = max(last_elite - costs.min(), 1e-12) / 3
    weights = np.exp(-np.minimum((costs - costs.min()) / temperature, 50))
    return np.average(points, axis=0, weights=weights), covariance * MPPI_SHRINK**2


def _shooting(_points: Floats, _costs: Floats, mean: Floats, covariance: Floats, _: Budget) -> tuple[Floats, Floats]:
    """Random shooting, which never refits."""
    return mean, covariance


REFITS = {"cem": _cem, "mppi": _mppi, "shooting": _shooting}
