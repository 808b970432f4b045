"""How rung 7's episodes are counted: by whether they reach a goal, or by their reward."""

from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np

from wmladder.ladder.core.table import MODEL, ScoreTable
from wmladder.ladder.core.thresholds import THRESHOLDS
from wmladder.ladder.rungs.rung import About, Setting, means, shares
from wmladder.ladder.stats.intervals import Estimate, mean, paired_difference, share, signed_ratio
from wmladder.ladder.stats.significance import mcnemar
from wmladder.scenarios.core.tags import CONTROL, GOAL, GOAL_IMAGE, REWARD

TRUE_DYNAMICS = "true_dynamics"
READ_REWARD = "read_reward"  # the true dynamics, with the reward read from their positions as a model's is
MODEL_FREE = "model_free"
SCRIPTED = "scripted"
BLIND_PLANNER = "blind_planner"
RANDOM = "random"
NOTHING = "nothing"

PLAYER_WORDS = {
    MODEL_FREE: "the model-free policy",
    SCRIPTED: "a hand-written controller",
    BLIND_PLANNER: "a blind planner",
    RANDOM: "random actions",
    NOTHING: "doing nothing",
}


class Outcome(ABC):
    """One way to count episodes."""

    metric: str  # what an episode earns
    unit: str  # of its cost
    names_tasks: bool  # whether conditions and flags say which task they speak of
    players: tuple[str, ...]  # the baselines
    also_shown: tuple[str, ...]
    about: About

    def normalized(self, scores: ScoreTable) -> Estimate:
        """What is earned, from 0 for random actions to 1 for the true dynamics."""
        own, random = scores.against(RANDOM, self.metric)
        _, best = scores.against(TRUE_DYNAMICS, self.metric)
        return signed_ratio(own - random, best - random)

    def search_figures(self, scores: ScoreTable) -> dict[str, Estimate]:
        found = {name: mean(scores.values(name), self.unit) for name in ("exploitation_gap", "raw_gap", "search_gain")}
        found["action_shift"] = mean(scores.values("action_shift"))
        return found

    @abstractmethod
    def figures(self, scores: ScoreTable) -> dict[str, Estimate]: ...

    @abstractmethod
    def too_easy(self, name: str, task: ScoreTable) -> str:
        """A sentence that names the players who need no model for a task, if any do."""

    @abstractmethod
    def nontrivial_tasks(self, scores: ScoreTable, setting: Setting) -> ScoreTable:
        """The scenes behind the verdict and the headline figures."""

    @abstractmethod
    def untestable(self, judged: ScoreTable) -> str:
        """Why those scenes allow no verdict, if they do not."""


class GoalOutcome(Outcome):
    """An episode succeeds if a body ends on a mark. Its cost is the metres left."""

    metric = "success"
    unit = "m"
    names_tasks = True
    players: tuple[str, ...] = (TRUE_DYNAMICS, MODEL_FREE, SCRIPTED, BLIND_PLANNER, RANDOM, NOTHING)
    also_shown = (
        "cost",
        "progress",
        "false_success",
        "player_ranking",
        "exploitation_gap",
        "model_cost_lead",
        "unreadable",
    )
    about = About(
        truth="Whether a planner that uses the model, and replans as it goes, gets a body onto a mark in the "
        "simulator.",
        baselines="The same planner with the simulator as its model and with no model, random actions, and doing "
        "nothing.",
        false_positive="A task that can be solved without a model earns no pass, and raises the flag task_too_easy. A "
        "planner that picks the plans which the model is most wrong about raises exploited. Losing the body in over a "
        "tenth of the predictions for random plans raises unreadable.",
        meaning="A pass holds for these tasks, this planner and this budget. Ranking plans well does not earn one.",
    )

    def figures(self, scores: ScoreTable) -> dict[str, Estimate]:
        found = {
            "success": _success(scores),
            "normalized_score": self.normalized(scores),
            "progress": _progress(scores),
            **means(scores, cost="m", regret="m", error="m"),
            **shares(scores, "unreadable"),
            **_replay_figures(scores),
            "spearman": _spearman(scores),
            **self.search_figures(scores),
        }
        if scores.source == MODEL:
            return found | {"random_success": _success(scores.of(RANDOM))}
        theirs, model = scores.against(MODEL, "success")
        their_costs, model_costs = scores.against(MODEL, "cost")
        p = mcnemar(int((model > theirs).sum()), int((model < theirs).sum()))
        return found | {
            "model_success_lead": paired_difference(model, theirs),
            "mcnemar_p": Estimate(p, -np.inf, np.inf, len(model)),
            "model_cost_lead": mean(their_costs - model_costs, "m"),
        }

    def too_easy(self, name: str, task: ScoreTable) -> str:
        best = _success(task.of(TRUE_DYNAMICS))
        if best.n < THRESHOLDS.min_scenes:
            return ""
        rivals = (MODEL_FREE, SCRIPTED, BLIND_PLANNER)
        relative = {player: self.normalized(task.of(player)).value for player in rivals}
        # Normalized, random actions would score zero by definition.
        relative[RANDOM] = _success(task.of(RANDOM)).value / best.value if best.value else 0.0
        solvers = [PLAYER_WORDS[player] for player, value in relative.items() if value >= THRESHOLDS.too_easy]
        if not solvers:
            return ""
        return f"The {name} task is solved by {' and by '.join(solvers)}, so it earns no pass."

    def nontrivial_tasks(self, scores: ScoreTable, setting: Setting) -> ScoreTable:
        """A control is left out even where too few episodes are played to show that it is too easy."""
        tasks = scores.without_role(CONTROL).by_stratum()
        return scores.where(*(name for name, task in tasks.items() if not self.too_easy(name, task)))

    def untestable(self, judged: ScoreTable) -> str:
        return "" if len(judged) else "Every task is solved without a model."


class GoalImageOutcome(GoalOutcome):
    """An episode succeeds if the task's own test finds it at its goal. Its cost is the mean metres left."""

    players = (TRUE_DYNAMICS, BLIND_PLANNER, RANDOM, NOTHING)
    about = replace(
        GoalOutcome.about,
        truth="Success by the task's own test, with the model inside a planner that replans as it goes. The goal is a "
        "frame from some steps ahead in an episode, and an episode that starts solved is rejected.",
    )


class RewardOutcome(Outcome):
    """An episode earns its world's one reward. Its cost is minus the mean reward of a frame."""

    metric = "reward"
    unit = ""
    names_tasks = False
    players = (TRUE_DYNAMICS, READ_REWARD, BLIND_PLANNER, RANDOM, NOTHING)
    also_shown = ("player_ranking", "exploitation_gap", "model_reward_lead", "unreadable")
    about = About(
        truth="The mean reward per frame that a planner earns in the simulator, when it uses the model and replans as "
        "it goes.",
        baselines="The same planner with the simulator as its model, with the simulator and a reward that is "
        "estimated from positions, and with no model; random actions; and doing nothing.",
        false_positive="If nearly as much reward is earned without a model, there is no pass, and the flag "
        "task_too_easy is raised. If the reward cannot be estimated from positions, a model without a cost method "
        "cannot fail.",
        meaning="A pass holds for these short episodes, this planner and this budget. Ranking plans well does not "
        "earn one.",
    )

    def figures(self, scores: ScoreTable) -> dict[str, Estimate]:
        found = {
            "normalized_score": self.normalized(scores),
            **means(scores, regret="", error="m"),
            **shares(scores, "unreadable"),
            "reward": mean(scores.values("reward")),
            **self.search_figures(scores),
            "spearman": _spearman(scores),
            **_replay_figures(scores),
        }
        if scores.source != MODEL:
            theirs, model = scores.against(MODEL, "reward")
            found["model_reward_lead"] = mean(model - theirs)
        return found

    def too_easy(self, name: str, task: ScoreTable) -> str:
        """Rewards count from zero, or from the worst player's where that is lower."""
        best = task.of(TRUE_DYNAMICS).values("reward")
        if len(best) < THRESHOLDS.min_scenes:
            return ""
        rewards = {player: task.of(player).values("reward").mean() for player in (BLIND_PLANNER, RANDOM, NOTHING)}
        zero = min(0, *rewards.values())
        enough = THRESHOLDS.too_easy * (best.mean() - zero)
        earners = [PLAYER_WORDS[player] for player, reward in rewards.items() if reward - zero >= enough]
        if not earners:
            return ""
        listed = " and from ".join(earners)
        return f"Nearly as much reward comes from {listed} as from planning, so the task earns no pass."

    def nontrivial_tasks(self, scores: ScoreTable, setting: Setting) -> ScoreTable:
        """There is one task, whose figures are given even if it is too easy."""
        return scores

    def untestable(self, judged: ScoreTable) -> str:
        return self.too_easy("", judged)


def _success(scores: ScoreTable) -> Estimate:
    solved = scores.values("success")
    return share(int(solved.sum()), len(solved))


def _progress(scores: ScoreTable) -> Estimate:
    """The distance gained towards the goal, from 0 for random actions to 1 for the true dynamics."""
    own, random = scores.against(RANDOM, "cost")
    _, best = scores.against(TRUE_DYNAMICS, "cost")
    return signed_ratio(random - own, random - best)


def _replay_figures(scores: ScoreTable) -> dict[str, Estimate]:
    """What a model makes of plans whose outcome is known. A source that was asked about none has no figure."""
    found = {
        "false_success": mean(scores.values("false_success")).within(0, 1),
        "player_ranking": mean(scores.values("player_ranking")).within(-1, 1),
    }
    return {name: estimate for name, estimate in found.items() if estimate.n}


def _spearman(scores: ScoreTable) -> Estimate:
    return mean(scores.values("spearman")).within(-1, 1)


OUTCOMES: dict[str, Outcome] = {GOAL: GoalOutcome(), GOAL_IMAGE: GoalImageOutcome(), REWARD: RewardOutcome()}
