"""A suite of one's own, from a TOML file."""

import codecs
import json
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from wmladder.envs.core.errors import InputError, require_known
from wmladder.scenarios.core import limits
from wmladder.scenarios.core.registry import require_scenario_name
from wmladder.scenarios.core.seeds import derive
from wmladder.scenarios.core.suites import NEWEST, PLANNERS, TABLETOP, Budget, Suite, get_suite
from wmladder.scenarios.loading.plugins import Choice
from wmladder.scenarios.store.settings import BUDGET_KEYS
from wmladder.scenarios.tasks.names import is_task

MAX_BYTES = 1_000_000
NUMBERS = {
    "scenes": limits.SCENES,
    "horizon": limits.HORIZON,
    "samples": limits.SAMPLES,
    "paired_samples": limits.PAIRED_SAMPLES,
}
BUDGET_LIMITS = (1, 100_000)


def read_suite(path: Path, version: int = NEWEST, world: str = TABLETOP) -> tuple[Suite, list[Choice]]:
    """The suite, named after its content, and its scenarios if it lists any. A bare `base` means `version`."""
    data = _parse(path)
    if not data:
        raise InputError(f"{path} is empty. Give it at least one key, such as scenes = 32.")
    _require_keys(path, data, ("base", *NUMBERS, "scenarios", "planner"))
    changes: dict[str, Any] = {}
    for key, span in NUMBERS.items():
        if key in data:
            changes[key] = limits.whole_number(f"{key} in {path}", data[key], span)
    base = get_suite(str(data.get("base", "quick")), version, world)
    entries = data.get("scenarios", [])
    if not isinstance(entries, list):
        raise InputError(f"scenarios in {path} must be a list: of names, or of [[scenarios]] tables.")
    digest = derive(json.dumps(data, sort_keys=True, default=str)) >> 31
    budget = _budget(path, data.get("planner", {}), base.budget)
    suite = replace(base, name=f"custom-{digest:08x}", budget=budget, **changes)
    return suite, [_choice(path, entry) for entry in entries]


def _read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than {MAX_BYTES:,} bytes. Give a suite file.")
        raw = path.read_bytes()
        is_utf16 = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = raw.decode("utf-16" if is_utf16 else "utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _parse(path: Path) -> dict[str, Any]:
    text = _read_text(path)
    try:
        data = tomllib.loads(text)
        repr(data)  # messages quote values, and hex numbers and dotted keys can parse to what Python cannot print
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    except ValueError:
        raise InputError(f"{path} holds a number with too many digits. Shorten it.") from None
    except RecursionError:
        raise InputError(f"{path} nests its lists or tables too deeply. Flatten them.") from None
    return data


def _require_keys(path: Path, table: Any, keys: Collection[str]) -> None:
    if not isinstance(table, Mapping):
        raise InputError(f"{path} has {table!r} where a table is needed, with keys from: {', '.join(keys)}.")
    require_known(f"key in {path},", table, keys)


def _budget(path: Path, table: Any, base: Budget) -> Budget:
    _require_keys(path, table, BUDGET_KEYS)
    require_known("planner", [table.get("planner", base.planner)], PLANNERS)
    for key, value in table.items():
        if key != "planner":
            limits.whole_number(f"{key} in {path}", value, BUDGET_LIMITS)
    budget = replace(base, **table)
    if budget.elites > budget.candidates or budget.blind_rounds > budget.first_rounds or budget.replan % budget.hold:
        raise InputError(
            f"In {path}, keep elites within candidates, blind_rounds within first_rounds, replan a multiple of hold."
        )
    return budget


def _choice(path: Path, entry: Any) -> Choice:
    if isinstance(entry, str):
        entry = {"use": entry}
    _require_keys(path, entry, ("use", "name", "parameters"))
    target = entry.get("use")
    name = entry.get("name", "")
    parameters = entry.get("parameters", {})
    if not isinstance(target, str) or not isinstance(parameters, dict) or (parameters and not name):
        raise InputError(
            f'Each scenario in {path} needs use = "...", and with a table of parameters also a name of its own.'
        )
    if name:
        require_scenario_name(name)
    if is_task(target) and len(entry) > 1:
        raise InputError(f"In {path}, a task's options follow its name, as in dmc:cheetah-run,action_repeat=4.")
    return Choice(target, name or "", json.dumps(parameters, default=str)).from_folder(path.parent)
