"""An estimate's stored form. JSON has no NaN or infinity, so null stands for both."""

import math
from collections.abc import Mapping
from typing import Any

from wmladder.ladder.stats.intervals import Estimate


def finite_or_none(number: float) -> float | None:
    """The number as a Python float, or None if it is NaN or infinite."""
    return float(number) if math.isfinite(number) else None


def encode_estimate(estimate: Estimate) -> dict[str, Any]:
    """An estimate as a JSON object with `value`, `low`, `high`, `n` and `unit`."""
    return estimate.to_dict()


def decode_estimate(data: Mapping[str, Any]) -> Estimate:
    """Read an estimate. A null value is undefined, and a null end of the interval is unbounded."""
    return Estimate(
        value=math.nan if data["value"] is None else data["value"],
        low=-math.inf if data["low"] is None else data["low"],
        high=math.inf if data["high"] is None else data["high"],
        n=data["n"],
        unit=data["unit"],
    )
