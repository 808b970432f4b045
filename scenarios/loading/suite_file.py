"""A suite of one's own, from a TOML file."""

import codecs
import json
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from wmladder.envs.core.errors import InputError, require_known, unknown
from wmladder.ladder.planning.planners import REFITS
from wmladder.scenarios.core import limits
from wmladder.scenarios.core.seeds import derive
from wmladder.scenarios.core.suites import Budget, Suite, get_suite
from wmladder.scenarios.loading.plugins import Choice
from wmladder.scenarios.tasks.names import is_task

MAX_BYTES = 1_000_000
NUMBERS = {
    "scenes": limits.SCENES,
    "horizon": limits.HORIZON,
    "samples": limits.SAMPLES,
    "paired_samples": limits.PAIRED_SAMPLES,
}
BUDGET = (1, 100_000)


def read_suite(path: Path) -> tuple[Suite, list[Choice]]:
    """The suite, named after its content, and its scenarios if it lists any."""
    if not (data := _parse(path)):
        raise InputError(f"{path} is empty. Give it at least one key, such as scenes = 32.")
    _known(path, data, ("base", *NUMBERS, "scenarios", "planner"))
    numbers = {
        key: limits.whole_number(f"{key} in {path}", data[key], span) for key, span in NUMBERS.items() if key in data
    }
    base = get_suite(str(data.get("base", "quick")))
    entries = data.get("scenarios", [])
    if not isinstance(entries, list):
        raise InputError(f"scenarios in {path} must be a list: of names, or of [[scenarios]] tables.")
    changes: dict[str, Any] = {
        "name": f"custom-{derive(json.dumps(data, sort_keys=True, default=str)) >> 31:08x}",
        **numbers,
    }
    return replace(base, budget=_budget(path, data.get("planner", {}), base.budget), **changes), [
        _choice(path, x) for x in entries
    ]


def _parse(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than {MAX_BYTES:,} bytes. Give a suite file.")
        raw = path.read_bytes()
        text = raw.decode("utf-16" if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig")
        return tomllib.loads(text.replace("\r\n", "\n").replace("\r", "\n"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None


def _known(path: Path, table: Any, keys: Collection[str]) -> None:
    if not isinstance(table, Mapping):
        raise InputError(f"{path} has {table!r} where a table is needed, with keys from: {', '.join(keys)}.")
    require_known(f"key in {path},", table, keys)


def _budget(path: Path, table: Any, base: Budget) -> Budget:
    _known(path, table, asdict(base))
    if table.get("planner", base.planner) not in tuple(REFITS):
        raise unknown("planner", table["planner"], REFITS)
    for key in table.keys() - {"planner"}:
        limits.whole_number(f"{key} in {path}", table[key], BUDGET)
    budget = replace(base, **table)
    if budget.elites > budget.candidates or budget.blind_rounds > budget.first_rounds or budget.replan % budget.hold:
        raise InputError(
            f"In {path}, keep elites within candidates, blind_rounds within first_rounds, replan a multiple of hold."
        )
    return budget


def _choice(path: Path, entry: Any) -> Choice:
    entry = {"use": entry} if isinstance(entry, str) else entry
    _known(path, entry, ("use", "name", "parameters"))
    parameters = entry.get("parameters", {})
    if (
        not isinstance(entry.get("use"), str)
        or not isinstance(parameters, dict)
        or (parameters and not entry.get("name"))
    ):
        raise InputError(
            f'Each scenario in {path} needs use = "...", and with a table of parameters also a name of its own.'
        )
    if is_task(entry["use"]) and entry.keys() - {"use"}:
        raise InputError(f"In {path}, a task's options follow its name, as in dmc:cheetah-run,action_repeat=4.")
    return Choice(entry["use"], entry.get("name", ""), json.dumps(parameters, default=str)).from_folder(path.parent)
