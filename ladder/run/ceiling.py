"""Keep the observer's and the baselines' measures between runs. They never depend on a model's answers."""

import json
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from wmladder.envs.core.arrays import Array
from wmladder.ladder.core.table import Measures
from wmladder.ladder.run.preparing import Prepared
from wmladder.scenarios.core.family import family_of
from wmladder.scenarios.runtime.memo import remembered
from wmladder.scenarios.store.archive import as_dict
from wmladder.scenarios.store.shelf import Packing


def cached_measures(prepared: Prepared, track: str, work: Callable[[], Measures], *more: object) -> Measures:
    """The observer's measures of a case on a track. `more` is whatever else they depend on."""
    filmed = prepared.filmed
    case = prepared.case
    spec = prepared.spec
    branches = [(name, own.scene, own.actions.tobytes(), own.stride) for name, own in case.branches.items()]
    scene = (case.id, case.rung, case.subject, case.events, case.goal, prepared.digest, branches)
    shown = (filmed.size, filmed.model_size, spec.context, "positions" in spec.inputs, prepared.perceptual)
    key = (scene, shown, prepared.ceiling, track, filmed.readout.name, *more)
    modules = ["wmladder.ladder.run.loop", type(filmed.readout).__module__, *family_of(case.first.scene).modules]
    return _decoded(remembered("observer", key, modules, lambda: _encoded(work())))


def _encoded(measures: Measures) -> dict[str, Any]:
    """The values are a text of their own, since strict JSON has no NaN."""
    entries = [(key, np.asarray(value).tolist()) for key, value in measures.items()]
    return {"measures": json.dumps(entries)}


def _decoded(record: dict[str, Any]) -> Measures:
    measures: Measures = {}
    for key, value in json.loads(record["measures"]):
        measures[key if isinstance(key, str) else tuple(key)] = np.array(value) if isinstance(value, list) else value
    return measures


def _sources_as_arrays(sources: Mapping[str, Measures]) -> dict[str, Any]:
    return {"sources": {source: _encoded(measures) for source, measures in sources.items()}}


def _sources_of(arrays: Mapping[str, Array]) -> dict[str, Measures]:
    return {source: _decoded(record) for source, record in as_dict(arrays["sources"]).items()}


SOURCES = Packing(_sources_as_arrays, _sources_of)  # the measures of a case's baselines, for a sweep's shelf
