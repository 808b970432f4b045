"""An outside task by name, such as `dmc:cheetah-run,action_repeat=4`, as a family of scenarios."""

import re
import sys
from collections import Counter
from functools import partial

from wmladder.envs.core.errors import unknown
from wmladder.envs.tasks.scene import TaskSpec
from wmladder.envs.tasks.shared import shared_simulator
from wmladder.envs.tasks.simulators import SOURCES, make_rig
from wmladder.scenarios.core import limits
from wmladder.scenarios.core.case import Rejected
from wmladder.scenarios.core.registry import Scenario, guarded, register
from wmladder.scenarios.core.seeds import Draw, derive
from wmladder.scenarios.runtime.memo import remembered
from wmladder.scenarios.tasks import generators as outside

OPTIONS = ("action_repeat", "camera", "quality", "only")
QUALITIES = ("own", "draft")
TRIALS, LEAST_VALID = 40, 3  # draws that show whether a scenario suits a task, and how many of them must be valid


def is_task(target: str) -> bool:
    source, colon, _ = target.partition(":")
    return bool(colon) and source in SOURCES


def parse_task(target: str) -> tuple[TaskSpec, str]:
    """The rig, and the one member of its family that is asked for, if any."""
    source, _, rest = target.partition(":")
    name, *pairs = re.split(r",\s*(?=\w+\s*=)", rest)
    options = {key.strip(): value.strip() for key, _, value in (pair.partition("=") for pair in pairs)}
    choices = {"only": list(outside.FAMILY), "quality": list(QUALITIES)}
    for key, value in options.items():
        if key not in OPTIONS:
            raise unknown(f"option of {source}:{name},", key, OPTIONS)
        if value not in choices.get(key, [value]):
            raise unknown(f"value of {key},", value, choices[key])
    text, repeat = options.get("action_repeat"), None
    if text is not None:
        repeat = limits.whole_number("action_repeat", int(text) if text.isdecimal() else text, limits.ACTION_REPEAT)
    rig = make_rig(source, name.strip(), repeat, options.get("camera", ""), options.get("quality") == "draft")
    return rig, options.get("only", "")


def members(target: str) -> list[str]:
    """A target for each scenario of a task."""
    return [target] if parse_task(target)[1] else [f"{target},only={member}" for member in outside.FAMILY]


def task_scenario(target: str) -> Scenario:
    """Register the scenario that a target names; by default the task's rollouts."""
    rig, member = parse_task(target)
    shared_simulator(rig)  # fails now if the task or the camera is unknown
    member, words = member or "rollout", re.findall(r"[a-z0-9_]+", rig.label.lower().removesuffix(".xml"))
    stem, about = "-".join(words)[:36], outside.FAMILY[member]
    generate = partial(about.generate, rig=rig)
    scenes_of = f"{stem}-{about.scenes_of or member}"
    return register(
        Scenario(
            f"{stem}-{member}",
            about.rung,
            member,
            about.summary,
            generate,
            about.weight,
            scenes_of,
            about.split,
            False,
            rig,
        )
    )


def obstacle(entry: Scenario) -> str:
    """Why a scenario does not suit its task, if it does not. Not every machine glides, say, or has a part to push."""
    if entry.rig is None:
        return ""
    if entry.rung == 7 and entry.rig.source == "mjcf":
        return "An MJCF file has no reward to plan for."
    key = (shared_simulator(entry.rig).blank, entry.stratum)
    return str(remembered("suits", key, lambda: {"obstacle": _tried(entry)})["obstacle"])


def _tried(entry: Scenario) -> str:
    reasons = Counter[str]()
    if entry.rung == 5:  # only these take long
        print(f"Trying whether {entry.name} can be made, which is remembered.", file=sys.stderr)
    for index in range(TRIALS):
        try:
            guarded(entry, Draw(derive("trial", index), "test", index))
        except Rejected as reason:
            reasons[str(reason)] += 1
        if index + 1 - reasons.total() == LEAST_VALID:
            return ""
    listed = "; ".join(f"{reason} ({count})" for reason, count in reasons.most_common())
    return f"The {entry.stratum} scenes are left out, since too few of {TRIALS} trial draws were valid: {listed}."
