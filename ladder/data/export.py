"""`wmladder export`: a training set for other tools, or a suite's queries without their answers."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from wmladder.envs.core.errors import InputError, unknown
from wmladder.ladder.models.interface import ModelSpec
from wmladder.ladder.models.predictions.layout import ABOUT_FILE, query_id
from wmladder.ladder.run.loop import prepare
from wmladder.ladder.run.plan import Plan
from wmladder.scenarios.core.case import CONTEXT, CaseId
from wmladder.scenarios.runtime.files import claim_folder, write_json
from wmladder.scenarios.runtime.progress import progress_bars
from wmladder.scenarios.store.archive import write_archive
from wmladder.scenarios.store.convert import CONVERTERS
from wmladder.scenarios.store.dataset import load
from wmladder.scenarios.store.layout import SPLITS
from wmladder.scenarios.store.manifest import MANIFEST, TRAINING, pace, read_manifest
from wmladder.scenarios.store.video import write_mp4

FORMAT = 1  # of an export
QUERY_FORMATS = ("npz", "mp4")

HOW_TO_ANSWER = [
    "For each query, continue its context by `horizon` frames under its `actions`, once for each of its `seeds`.",
    "actions[0] acts on the last context frame. past_actions[t] leads from context frame t to t + 1.",
    "Draw each sample's randomness from its seed alone. A deterministic model writes sample 0 only.",
    "Save the predicted frames, without the context, under the names in `predictions`: as uint8 [horizon, height, "
    "width, 3] in .npy, or with the ending .npz, .mp4, .webm, .mov or .gif, or as a folder of numbered images.",
    f'Optionally put {ABOUT_FILE} beside them, such as {{"spec": {{"context": 3, "uses_actions": false}}}}, so that '
    "the model is not judged on what it could not know.",
    "Score the folder with: wmladder eval PREDICTIONS --suite FROZEN_SUITE --out RUN",
]


def export(source: Path, out: Path, form: str = "npz", *, progress: bool = True) -> None:
    manifest = read_manifest(source)
    training = manifest["kind"] == TRAINING
    if form not in (forms := CONVERTERS if training else QUERY_FORMATS):
        raise unknown(f"format for a {manifest['kind']},", form, forms)
    with claim_folder(out):
        if any(not path.name.startswith(".") for path in out.iterdir()):
            raise InputError(f"{out} is not empty. Choose an empty or a new folder.")
        contents = (_episodes if training else _queries)(source, out, form, progress)
        # Written last: an export without it is incomplete.
        write_json(out / MANIFEST, {"format": FORMAT, "files_as": form, "fps": manifest["fps"], **contents})


def _episodes(source: Path, out: Path, form: str, progress: bool) -> dict[str, Any]:
    splits = {split: load(source, split) for split in SPLITS}
    with progress_bars({split: len(dataset) for split, dataset in splits.items()}, show=progress) as advance:
        for split, dataset in splits.items():
            CONVERTERS[form](dataset, out / (f"{split}-v0" if form == "minari" else split), partial(advance, split))
    manifest = splits["train"].manifest
    return {"kind": "exported episodes", **{key: manifest[key] for key in ("settings", "action_bounds", "splits")}}


def _queries(source: Path, out: Path, form: str, progress: bool) -> dict[str, Any]:
    plan = replace(Plan.make(source), live=False)
    ids, queries = plan.all_case_ids(), list[dict[str, Any]]()
    with progress_bars({"Scenes": len(ids)}, show=progress) as advance:
        for case_id in ids:
            queries += _write_queries(plan, case_id, out, form)
            advance("Scenes", 1)
    return {
        "kind": "exported queries",
        "suite": plan.suite.name,
        "size": [plan.size, plan.size],
        "context": CONTEXT,
        **pace(plan.outside),
        "how_to_answer": HOW_TO_ANSWER,
        "queries": sorted(queries, key=lambda query: str(query["id"])),  # so that their order reveals nothing
    }


def _write_queries(plan: Plan, case_id: CaseId, out: Path, form: str) -> Iterator[dict[str, Any]]:
    for prompt in prepare(plan, ModelSpec(), case_id)[1]:
        name, arrays = query_id(case_id, prompt.name), {**prompt.fields, "seeds": prompt.seeds}
        if form == "npz":
            files = {"file": f"queries/{name}.npz"}
            with write_archive(out / files["file"]) as add:
                for key, array in arrays.items():
                    add(key, array)
        else:
            files = {"file": f"queries/{name}.mp4", "actions_file": f"queries/{name}.json"}
            write_mp4(out / files["file"], arrays.pop("frames"), 1 / plan.world.dt)
            write_json(out / files["actions_file"], {key: array.tolist() for key, array in arrays.items()})
        yield {
            "id": name,
            **files,
            "horizon": len(arrays["actions"]),
            "samples": len(prompt.seeds),
            "predictions": [f"{name}/{sample}.npy" for sample in range(len(prompt.seeds))],
        }
