"""Before a sweep is paid for, open each model once, and hold them against each other and against any earlier try."""

import gc
import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from wmladder.envs.core.errors import InputError
from wmladder.ladder.models.interface import ModelError, ModelSpec
from wmladder.ladder.models.registry import open_predictor
from wmladder.ladder.results.codec import encode_compared
from wmladder.ladder.run.conditions import planned_conditions
from wmladder.ladder.run.job import Job
from wmladder.ladder.sweep.index import INDEX, Entry, Index, is_done, read_index, run_folder
from wmladder.scenarios.runtime.provenance import versions

START_AGAIN = "Choose another folder, or pass --overwrite to start again."


def survey(jobs: Sequence[Job]) -> Index:
    """The index of a new sweep. A model that raises is left to fail in its turn, and bad input is refused now."""
    entries = []
    specs = {}
    for number, job in enumerate(jobs, 1):
        try:
            entry, specs[number] = _look_at(job)
        except ModelError:
            entry = Entry(job.name or job.target.text or f"model {number}", identity="")
        except InputError as error:
            raise InputError(f"Model {number} of the sweep: {error}") from None
        entries.append(entry)
        gc.collect()  # a network's reference cycles would keep it in memory beside the next
    _require_same_scenes(specs)
    return Index(_settings(jobs[0]), entries)


def _look_at(job: Job) -> tuple[Entry, ModelSpec]:
    with open_predictor(job.target) as predictor:
        return Entry(job.name or predictor.name, predictor.identity), predictor.spec


def _require_same_scenes(specs: dict[int, ModelSpec]) -> None:
    causes = {"stride": "they predict different frames", "action_set": "scenes are simulated with each one's actions"}
    for first, spec in list(specs.items())[:1]:
        for number, other in specs.items():
            for key, cause in causes.items():
                if getattr(other, key) != getattr(spec, key):
                    raise InputError(
                        f"Models {first} and {number} of the sweep need different scenes. Their {key} is "
                        f"{getattr(spec, key)!r:.40} and {getattr(other, key)!r:.40}, so {cause}. Sweep them apart."
                    )


def _settings(job: Job) -> dict[str, Any]:
    plan = job.plan
    settings = {
        **encode_compared(planned_conditions(replace(plan, shelf=None)).shared),
        "strata": plan.strata,
        "perceptual": plan.perceptual,
        "observer": plan.observer,
        "save_predictions": job.save_to is not None,
        "versions": versions(),
    }
    return dict(json.loads(json.dumps(settings)))


def resumed(folder: Path, fresh: Index) -> Index:
    """The index with what an earlier try has done. Models may be added at the end, and those that failed replaced."""
    if not (folder / INDEX).exists():
        _require_unused(folder, range(len(fresh.entries)))
        return fresh
    try:
        earlier = read_index(folder)
    except InputError as error:
        raise InputError(f"{error} The sweep cannot resume. {START_AGAIN}") from None
    changed = [key for key, value in fresh.settings.items() if earlier.settings.get(key) != value]
    if changed:
        raise InputError(f"{folder} holds a sweep with other settings: {', '.join(changed)}. {START_AGAIN}")
    if len(earlier.entries) > len(fresh.entries):
        raise InputError(f"{folder} holds a sweep of {len(earlier.entries)} models. Name them all. {START_AGAIN}")
    entries = list(fresh.entries)
    for index, entry in enumerate(earlier.entries):
        if entry.identity == entries[index].identity:
            entries[index] = replace(entry, name=entries[index].name)
        elif is_done(folder, index, entry):
            raise InputError(f"Model {index + 1} is not the one that {run_folder(folder, index)} holds. {START_AGAIN}")
    _require_unused(folder, range(len(earlier.entries), len(entries)))
    return Index(fresh.settings, entries)


def _require_unused(folder: Path, indices: range) -> None:
    for index in indices:
        if any(run_folder(folder, index).glob("[!.]*")):
            raise InputError(f"{run_folder(folder, index)} holds files that are no part of this sweep. {START_AGAIN}")
