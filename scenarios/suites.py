"""Suites: how many scenes and samples an evaluation uses."""

from dataclasses import dataclass

from wmladder.envs.errors import unknown


@dataclass(frozen=True)
class Suite:
    name: str  # with its version
    summary: str
    scenes: int  # valid scenes a stratum
    samples: int  # that a sampler draws where its distribution is scored
    paired_samples: int  # that a sampler draws for each of two branches


SUITES = (
    Suite("smoke-v1", "A wiring check in seconds, without verdicts.", 2, 4, 2),
    Suite("quick-v1", "The default: the fewest scenes that give verdicts.", 32, 16, 2),
    Suite("standard-v1", "Tighter intervals, for numbers that will be published.", 96, 16, 4),
)


def suite_names() -> dict[str, Suite]:
    """A name without a version means the newest."""
    return {suite.name.rpartition("-v")[0]: suite for suite in SUITES} | {suite.name: suite for suite in SUITES}


def get_suite(name: str) -> Suite:
    if name not in suite_names():
        raise unknown("suite", name, suite_names())
    return suite_names()[name]
