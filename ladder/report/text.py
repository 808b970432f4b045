"""Figures and names as people read them."""

from collections.abc import Mapping
from typing import Any

from wmladder.ladder.core.wording import with_interval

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
    value, interval = with_interval(record["value"], record["low"], record["high"])
    return f"{value} {record['unit']}".strip(), interval


def flag_name(flag: Mapping[str, Any]) -> str:
    return f"{flag['name']} ({flag['subject']})" if flag["subject"] else str(flag["name"])
