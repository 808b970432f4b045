"""Figures and names as people read them."""

import math
from collections.abc import Mapping
from typing import Any

SOURCE_NAMES = {
    "floor": "floor (true frames)",
    "repeat": "repeat last frame",
    "model_free": "model-free policy",
    "read_reward": "true dynamics, read reward",
    "nothing": "doing nothing",
}


def words(name: str) -> str:
    return SOURCE_NAMES.get(name, name.replace("_", " "))


def figure(record: Mapping[str, Any]) -> tuple[str, str]:
    """A record from results.json as its value with the unit, and its interval."""
    if record["value"] is None:
        return "undefined", ""
    size = max(abs(x) for x in (record["value"], record["low"], record["high"]) if x is not None)
    places = min(max(2 - math.floor(math.log10(size)), 0), 5) if size else 0
    value, low, high = (
        "?" if x is None else f"{round(x, places) + 0.0:.{places}f}" for x in map(record.get, ("value", "low", "high"))
    )
    return f"{value} {record['unit']}".strip(), "no interval" if low == high == "?" else f"{low} to {high}"


def flag_name(flag: Mapping[str, Any]) -> str:
    return f"{flag['name']} ({flag['subject']})" if flag["subject"] else str(flag["name"])
