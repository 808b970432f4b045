"""What a report says of a metric."""

from dataclasses import dataclass

LOWER = "lower is better"
HIGHER = "higher is better"
NEAR_ONE = "1 is best"
NEAR_ZERO = "0 is best"
NEITHER = "neither better nor worse"

METRES = "metres"
SECONDS = "seconds"
SHARE = "share, 0 to 1"
RATIO = "ratio"
SCORE = "score, at most 1"
CORRELATION = "correlation, -1 to 1"


@dataclass(frozen=True)
class Meaning:
    unit: str  # in words
    direction: str
    text: str  # whole sentences

    @property
    def hint(self) -> str:
        """Such as `metres; lower is better`."""
        return f"{self.unit}; {self.direction}"
