"""Numbers and names as people read them, in verdicts, tables and reports alike."""

import math

from wmladder.ladder.core.estimates import finite_or_none
from wmladder.ladder.stats.intervals import Estimate

DIGITS = 3  # significant, in the largest number of an interval
MAX_DECIMALS = 5
NEGLIGIBLE = 1e-9  # a figure no larger than this is shown as 0
DISPLAY_NAMES = {
    "floor": "floor (true frames)",
    "repeat": "repeat last frame",
    "model_free": "model-free policy",
    "read_reward": "true dynamics, read reward",
    "nothing": "doing nothing",
}

GROUP_WORDS = {"driven": "driven parts", "passive": "passive parts"}  # any other group of bodies goes by its name


def display_name(name: str) -> str:
    """The name of a source, a metric or a verdict, in words."""
    return DISPLAY_NAMES.get(name, name.replace("_", " "))


def with_interval(value: float, low: float | None, high: float | None) -> tuple[str, str]:
    """A value and its interval, to three digits of the largest. An end that is None is unbounded."""
    largest = max(abs(number) for number in (value, low, high) if number is not None)
    decimals = _decimals(largest)

    def shown(number: float) -> str:
        rounded = round(number, decimals) + 0.0  # the sum turns -0.0 into 0.0
        return f"{rounded:.{decimals}f}"

    if low is not None and high is not None:
        interval = f"{shown(low)} to {shown(high)}"
    elif low is not None:
        interval = f"at least {shown(low)}"
    elif high is not None:
        interval = f"at most {shown(high)}"
    else:
        interval = "no interval"
    return shown(value), interval


def _decimals(largest: float) -> int:
    if largest <= NEGLIGIBLE:
        return 0
    whole_digits = math.floor(math.log10(largest)) + 1
    return min(max(DIGITS - whole_digits, 0), MAX_DECIMALS)


def format_numbers(estimate: Estimate) -> tuple[str, str]:
    """An estimate's value without its unit, and its interval. An undefined value has no interval."""
    value = finite_or_none(estimate.value)
    if value is None:
        return "undefined", ""
    return with_interval(value, finite_or_none(estimate.low), finite_or_none(estimate.high))


def format_estimate(estimate: Estimate) -> tuple[str, str]:
    """An estimate's value with its unit, and its interval. An undefined value has neither unit nor interval."""
    value, interval = format_numbers(estimate)
    if math.isfinite(estimate.value):
        value = with_unit(value, estimate.unit)
    return value, interval


def with_unit(number: str, unit: str) -> str:
    """A formatted number followed by its unit, if it has one."""
    return f"{number} {unit}".strip()


def counted(number: int, noun: str) -> str:
    """A count with its noun, such as `1 scene` or `1,024 scenes`."""
    if number == 1:
        return f"{number} {noun}"
    return f"{number:,} {noun}s"


def length_text(metres: float) -> str:
    """A length in the unit that suits it, such as `4.0 mm`, `38 cm` or `1.2 m`."""
    if abs(metres) < 0.01:
        return f"{1000 * metres:.1f} mm"
    if abs(metres) < 0.1:
        return f"{100 * metres:.1f} cm"
    if abs(metres) < 1:
        return f"{100 * metres:.0f} cm"
    return f"{metres:.1f} m"


def group_words(group: str) -> str:
    """A group of bodies within a sentence, such as `the pusher` or `the driven parts`."""
    return f"the {GROUP_WORDS.get(group, group)}"


def elapsed(steps: int, dt: float) -> str:
    """A frame's time from the end of the context, for `dt` seconds a step."""
    decimals = 1 if dt >= 0.1 else 2
    return f"{steps * dt:+.{decimals}f} s"
