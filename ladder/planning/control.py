"""Play one episode: by model-predictive control, or by a policy."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from wmladder.envs.core.actions import ActionSet, snap_actions
from wmladder.envs.core.arrays import Floats
from wmladder.envs.core.episode import LiveEpisode, Policy
from wmladder.envs.core.trajectory import Trajectory
from wmladder.ladder.planning.objectives import OBJECTIVES, Objective
from wmladder.ladder.planning.planners import Cost, Search, search
from wmladder.scenarios.core.case import Case
from wmladder.scenarios.core.family import Family, family_of
from wmladder.scenarios.core.seeds import derive
from wmladder.scenarios.core.simulate import resume
from wmladder.scenarios.core.suites import Budget

Foresight = Callable[[LiveEpisode], Cost]  # from the episode so far to a function that costs plans


@dataclass(frozen=True)
class Played:
    """An episode that has ended."""

    cost: float
    actions: Floats  # [K, A]
    clip: Trajectory  # [K]
    first_search: Search | None = None  # if a planner played it


@dataclass(frozen=True)
class EpisodeRunner:
    """A case of rung 7, and the rules that every player of it gets."""

    case: Case
    budget: Budget
    action_set: ActionSet | None = None

    @classmethod
    def for_actions(cls, case: Case, budget: Budget, action_set: ActionSet | None) -> Self:
        """The runner for a model that has this set of actions. If it has none, any set of the world's holds."""
        return cls(case, budget, action_set or case.first.scene.action_space.choices)

    @cached_property
    def family(self) -> Family[Any]:
        return family_of(self.case.first.scene)

    @cached_property
    def objective(self) -> Objective:
        return OBJECTIVES[self.family.objective](self.case)

    def begin(self) -> LiveEpisode:
        return self.family.begin_episode(self.case)

    def rng(self, purpose: str) -> np.random.Generator:
        """A generator that every player of this case gets alike."""
        return np.random.default_rng(derive(*self.case.id, purpose))

    def replay(self, episode: LiveEpisode, plans: Floats) -> Trajectory:
        """The paths [N, K] that plans [N, K, A] really lead to, from where an episode stands."""
        snapshot = episode.world.snapshot()
        return resume(episode.scene, snapshot, snap_actions(plans, self.action_set), [snapshot.seed] * len(plans))

    def true_dynamics(self, episode: LiveEpisode) -> Cost:
        """The foresight of the simulator itself."""
        return lambda plans: self.objective.real_cost(self.replay(episode, plans))

    def rank(self, foresight: Foresight) -> Search:
        """Cost the random candidates that every planner starts with."""
        opening = replace(self.budget, first_rounds=self.budget.blind_rounds)
        return self._search(foresight, self.begin(), opening, self.rng("planner"), None)

    def plan(self, foresight: Foresight) -> Played:
        """Play by searching for a plan, and for a better one every few frames."""
        episode = self.begin()
        rng = self.rng("planner")
        first_search = self._search(foresight, episode, self.budget, rng, None)
        plan = first_search.best

        def act(episode: LiveEpisode) -> Floats:
            nonlocal plan
            if episode.steps_taken and episode.steps_taken % self.budget.replan == 0:
                plan = self._search(foresight, episode, self.budget, rng, plan).best
            action = plan[0]
            plan = plan[1:]
            return np.asarray(action)

        return replace(self.follow(act, episode), first_search=first_search)

    def follow(self, policy: Policy, episode: LiveEpisode | None = None) -> Played:
        """Play a policy to the end, by default from the start."""
        episode = episode or self.begin()
        actions = []
        while episode.steps_left:
            action = snap_actions(policy(episode), self.action_set)
            episode.step(action)
            actions.append(action)
        clip = episode.played
        return Played(float(self.objective.real_cost(clip)), np.array(actions), clip)

    def _search(
        self, foresight: Foresight, episode: LiveEpisode, budget: Budget, rng: np.random.Generator, start: Floats | None
    ) -> Search:
        cost = foresight(episode)
        low, high = episode.scene.action_space.bounds
        bounds = (low.astype(float), high.astype(float))
        return search(
            lambda plans: cost(snap_actions(plans, self.action_set)), episode.steps_left, bounds, budget, rng, start
        )
