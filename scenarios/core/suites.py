"""Suites: how many scenes and samples an evaluation uses."""

from dataclasses import dataclass

from wmladder.envs.core.errors import unknown
from wmladder.scenarios.core import limits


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


@dataclass(frozen=True)
class Suite:
    name: str  # with its version
    summary: str
    scenes: int  # valid scenes a stratum
    samples: int  # that a sampler draws where its distribution is scored
    paired_samples: int  # that a sampler draws for each of two branches
    probe_scenes: int  # for a model without a decoder
    budget: Budget = Budget()
    omits: tuple[str, ...] = ()  # scenarios
    horizon: int = limits.HORIZON[1]  # frames that rung 2 predicts


SUITES = (
    Suite(
        "smoke-v1",
        "A wiring check in seconds, without verdicts.",
        2,
        4,
        2,
        16,
        Budget(candidates=8, elites=2, first_rounds=3, rounds=1, replan=12),
        ("intercept",),
    ),
    Suite("quick-v1", "The default: the fewest scenes that give verdicts.", 32, 16, 2, 256, omits=("intercept",)),
    Suite(
        "standard-v1",
        "Tighter intervals, for numbers that will be published.",
        96,
        16,
        4,
        512,
        Budget(first_rounds=16, rounds=3),
    ),
)


def suite_names() -> dict[str, Suite]:
    """A name without a version means the newest."""
    return {suite.name.rpartition("-v")[0]: suite for suite in SUITES} | {suite.name: suite for suite in SUITES}


def get_suite(name: str) -> Suite:
    if name not in suite_names():
        raise unknown("suite", name, suite_names())
    return suite_names()[name]
