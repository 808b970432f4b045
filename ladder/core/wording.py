"""Numbers as people read them, in verdicts, tables and reports alike."""

import math


def with_interval(value: float, low: float | None, high: float | None) -> tuple[str, str]:
    """A value and its interval, to three digits of the largest. An end that is None is unbounded."""
    size = max(abs(x) for x in (value, low, high) if x is not None)
    places = min(max(2 - math.floor(math.log10(size)), 0), 5) if size > 1e-9 else 0

    def shown(number: float) -> str:
        return f"{round(number, places) + 0.0:.{places}f}"

    if low is None:
        return shown(value), "no interval" if high is None else f"at most {shown(high)}"
    return shown(value), f"at least {shown(low)}" if high is None else f"{shown(low)} to {shown(high)}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def elapsed(steps: int, dt: float) -> str:
    """A frame's time from the end of the context."""
    return f"{steps * dt:+.{1 if dt >= 0.1 else 2}f} s"
