"""How a case is named."""

from typing import NamedTuple

from wmladder.scenarios.core.seeds import Split


class CaseId(NamedTuple):
    """All that is needed to make a case again."""

    scenario: str
    index: int  # type: ignore[assignment]  # shadows tuple.index
    seed: int = 0
    split: Split = "test"

    def __str__(self) -> str:
        return f"{self.scenario}/{self.index}"


MAIN = "main"  # the name of a case's only branch
BASE, CHANGED = "base", "changed"  # the names of a pair of branches
