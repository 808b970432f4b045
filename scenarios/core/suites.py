"""Suites: which scenarios an evaluation uses, with how many scenes and samples."""

from dataclasses import dataclass, replace

from wmladder.envs.core.acting import USUAL_HORIZON
from wmladder.envs.core.errors import InputError, require_known, unknown
from wmladder.scenarios.core import limits
from wmladder.scenarios.core.released import QUICK_V1, QUICK_V2, TABLETOP_V1, TABLETOP_V2
from wmladder.scenarios.core.released_tasks import QUICK_BUDGET_V2, STANDARD_BUDGET_V2
from wmladder.scenarios.core.released_workbench import WORKBENCH_V2

PLANNERS = ("cem", "mppi", "shooting")
NEWEST = 2  # the version of suites and training mixes that a bare name means


@dataclass(frozen=True)
class Budget:
    """All that a planner may spend, for a model and for the true dynamics alike."""

    planner: str = "cem"
    candidates: int = 32  # a round
    elites: int = 6
    first_rounds: int = 10  # for an episode's first plan
    blind_rounds: int = 3  # of those, drawn before anything is refitted; these are also the candidates that are ranked
    rounds: int = 2  # for each later plan, which starts from the one before
    hold: int = 4  # frames that each action is held
    replan: int = 4  # frames between plans; each looks to the episode's end

    def require_affordable(self, source: str) -> None:
        """Refuse a budget under which rung 7 would not end. `source` names where it comes from."""
        rounds = max(self.first_rounds, self.rounds)
        if rounds > limits.MAX_ROUNDS or rounds * self.candidates > limits.MAX_PLANS:
            raise InputError(
                f"The planner in {source} would try {rounds:,} rounds of {self.candidates:,} candidates in one search, "
                f"and the limits are {limits.MAX_ROUNDS:,} rounds and {limits.MAX_PLANS:,} plans in all. Lower "
                "candidates, first_rounds or rounds under [planner] in the suite file, and freeze it again if it is "
                "frozen. Or leave rung 7 out of --rungs."
            )


@dataclass(frozen=True)
class Suite:
    name: str  # with its version
    summary: str
    scenarios: tuple[str, ...]  # unless a user names others
    scenes: int  # valid scenes a stratum
    samples: int  # that a sampler draws where its distribution is scored
    paired_samples: int  # that a sampler draws for each of two branches
    probe_scenes: int  # for a model without a decoder
    budget: Budget = Budget()
    horizon: int = USUAL_HORIZON  # frames that rung 2 predicts at most

    @property
    def bare_name(self) -> str:
        """The name without its version. It is empty for a suite of one's own."""
        return self.name.rpartition("-v")[0]


_SMOKE_V1 = Suite(
    name="smoke-v1",
    summary="A wiring check in seconds, without verdicts.",
    scenarios=QUICK_V1,
    scenes=2,
    samples=4,
    paired_samples=2,
    probe_scenes=16,
    budget=Budget(candidates=8, elites=2, first_rounds=3, rounds=1, replan=12),
)
_QUICK_V1 = Suite(
    name="quick-v1",
    summary="The default: the fewest scenes that give verdicts.",
    scenarios=QUICK_V1,
    scenes=32,
    samples=16,
    paired_samples=2,
    probe_scenes=256,
)
_STANDARD_V1 = Suite(
    name="standard-v1",
    summary="Tighter intervals, for numbers that will be published.",
    scenarios=TABLETOP_V1,
    scenes=96,
    samples=16,
    paired_samples=4,
    probe_scenes=512,
    budget=Budget(first_rounds=16, rounds=3),
)
_QUICK_BUDGET = replace(_QUICK_V1.budget, **QUICK_BUDGET_V2)
_STANDARD_BUDGET = replace(_STANDARD_V1.budget, **STANDARD_BUDGET_V2)
SUITES = (
    replace(_SMOKE_V1, name="smoke-v2", scenarios=QUICK_V2),
    replace(_QUICK_V1, name="quick-v2", scenarios=QUICK_V2, samples=32, budget=_QUICK_BUDGET),
    replace(_STANDARD_V1, name="standard-v2", scenarios=TABLETOP_V2, samples=32, budget=_STANDARD_BUDGET),
    _SMOKE_V1,
    _QUICK_V1,
    _STANDARD_V1,
)


TABLETOP, WORKBENCH = "tabletop", "workbench"
# The built-in worlds' suites. The workbench's begin with version 2, so that a version means one method in both.
WORLDS = {
    TABLETOP: SUITES,
    WORKBENCH: tuple(replace(suite, scenarios=WORKBENCH_V2) for suite in SUITES if suite.name.endswith("-v2")),
}


def versions_of(world: str) -> list[int]:
    """The versions that a world's suites and training mixes have, the latest first. A task has the tabletop's."""
    return sorted({int(suite.name.rpartition("-v")[2]) for suite in WORLDS.get(world, SUITES)}, reverse=True)


def suite_names(version: int = NEWEST, world: str = TABLETOP) -> dict[str, Suite]:
    """A world's suites by name. A bare name means `version`."""
    require_known("world", [world], WORLDS)
    bare = {suite.bare_name: suite for suite in WORLDS[world] if suite.name.endswith(f"-v{version}")}
    versioned = {suite.name: suite for suite in WORLDS[world]}
    return bare | versioned


def get_suite(name: str, version: int = NEWEST, world: str = TABLETOP) -> Suite:
    """A world's suite by name. A bare name means `version`."""
    suites = suite_names(version, world)
    if name not in suites:
        raise unknown("suite" if world == TABLETOP else f"suite of the {world},", name, suites)
    return suites[name]


def other_versions(suite: Suite, world: str) -> list[Suite]:
    """A world's built-in suites that have the same bare name, the latest first."""
    suites = WORLDS.get(world, SUITES)
    return [other for other in suites if other.bare_name == suite.bare_name and other.name != suite.name]
