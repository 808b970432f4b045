"""One line of what a `check` command found."""

from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True)
class Finding:
    ok: bool
    topic: str
    text: str
    checked: bool = True  # if not, nothing is known to be wrong, or right

    @classmethod
    def of(cls, topic: str, ok: bool, text: str, fix: str) -> Self:
        """A finding whose text ends with the fix, unless all is well."""
        return cls(ok, topic, text if ok else f"{text} {fix}")
