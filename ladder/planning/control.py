"""Play one episode: by model-predictive control, or by a policy."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.core.episode import Episode, GoalEpisode, Observation, RewardEpisode
from wmladder.ladder.core.views import ActionSet, snapped
from wmladder.ladder.planning.planners import Search, search
from wmladder.scenarios.core.case import Case
from wmladder.scenarios.core.seeds import derive
from wmladder.scenarios.core.simulate import resume
from wmladder.scenarios.core.suites import Budget

# From the episode so far to a function from plans [N, K, A] to their costs [N].
Foresight = Callable[[Episode], Callable[[Floats], Floats]]


@dataclass(frozen=True)
class Played:
    cost: float
    actions: Floats  # [K, A]
    poses: Floats  # [K, O, 3]
    first: Search | None = None  # the search for the first plan


@dataclass(frozen=True)
class EpisodeRunner:
    """A task, and the rules that every player of it gets."""

    case: Case
    budget: Budget
    action_set: ActionSet | None = None

    def begin(self) -> Episode:
        branch = self.case.first
        start = (branch.past, branch.actions[: branch.context - 1], branch.snapshot)
        return (
            GoalEpisode(branch.scene, self.case.task, *start)
            if self.case.task
            else RewardEpisode(branch.scene, branch.horizon, *start)
        )

    def rng(self, purpose: str) -> np.random.Generator:
        return np.random.default_rng(derive(*self.case.id, purpose))

    def replay(self, episode: Episode, plans: Floats) -> Floats:
        """The poses [N, K, O, P] that plans [N, K, A] really lead to from where an episode stands."""
        snapshot = episode.world.snapshot()
        return resume(episode.scene, snapshot, snapped(plans, self.action_set), [snapshot.seed] * len(plans)).poses

    def real_costs(self, plans: Floats, episode: Episode | None = None) -> Floats:
        """From the start, unless an episode is given."""
        episode = episode or self.begin()
        return episode.costs(self.replay(episode, plans))

    def rank(self, foresight: Foresight) -> Search:
        """Score the random candidates that every planner starts with."""
        opening = replace(self.budget, first_rounds=self.budget.blind_rounds)
        return self._search(foresight, self.begin(), opening, self.rng("planner"), None)

    def plan(self, foresight: Foresight) -> Played:
        episode, rng = self.begin(), self.rng("planner")
        first = self._search(foresight, episode, self.budget, rng, None)
        plan = first.best

        def act(_: Observation) -> Floats:
            nonlocal plan
            if (done := episode.steps - episode.steps_left) and done % self.budget.replan == 0:
                plan = self._search(foresight, episode, self.budget, rng, plan).best
            action, plan = plan[0], plan[1:]
            return np.asarray(action)

        return replace(self.follow(act, episode), first=first)

    def follow(self, policy: Callable[[Observation], Floats], episode: Episode | None = None) -> Played:
        episode, actions = episode or self.begin(), []
        while episode.steps_left:
            actions.append(snapped(policy(episode.observe()), self.action_set))
            episode.step(actions[-1])
        return Played(episode.cost, np.array(actions), np.array(episode.poses))

    def _search(
        self, foresight: Foresight, episode: Episode, budget: Budget, rng: np.random.Generator, start: Floats | None
    ) -> Search:
        cost, (low, high) = foresight(episode), episode.scene.action_bounds
        return search(
            lambda plans: cost(snapped(plans, self.action_set)),
            episode.steps_left,
            (low.astype(float), high.astype(float)),
            budget,
            rng,
            start,
        )
