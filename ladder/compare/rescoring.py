"""The command that scores a stored run again, by the installed method."""

import shlex

from wmladder.ladder.compare.loading import StoredRun
from wmladder.ladder.results.records import UNNAMED_MODEL, Conditions


def how_to_rescore(run: StoredRun, method: int) -> str:
    """A sentence and, on a line of its own, the shell command that repeats a run into a folder beside it."""
    conditions = run.result.conditions
    folder = run.folder.resolve()
    words = ["wmladder", "eval", *conditions.again.arguments, *_selection(conditions)]
    words += ["--name", conditions.model.name]
    if any("perceptual_distance" in result.metrics for result in run.result.rungs.values()):
        words.append("--perceptual")
    if conditions.missing:
        words.append("--allow-missing")
    words += ["--out", str(folder.with_name(f"{folder.name}-method{method}"))]

    sentence = f"To score {run.folder} again, run this in the folder that it was started from"
    if conditions.again.arguments[0] == UNNAMED_MODEL:
        sentence += f", with the model's file.py:attr in place of {UNNAMED_MODEL}"
    if conditions.shared.training_seed != 0:
        sentence += ", and with any --train-data that it had"
    return f"{sentence}:\n  {shlex.join(words)}"


def _selection(conditions: Conditions) -> list[str]:
    """The options that choose the run's scenes and episodes."""
    shared = conditions.shared
    again = conditions.again
    options = ["--rungs", ",".join(map(str, shared.rungs)), "--scenes", str(shared.scenes)]
    if shared.planning is not None:
        options += ["--episodes", str(shared.planning.episodes)]
    suite = again.arguments[again.arguments.index("--suite") + 1]
    if suite == shared.suite and not again.scenarios:  # a built-in suite's own scenarios
        return options
    for name in shared.scenarios:
        target = again.scenarios.get(name, name)
        if shared.first_scene:
            target += f"/{shared.first_scene}"
        options += ["--scenario", target]
    return options
