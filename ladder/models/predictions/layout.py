"""The layout `<query id>/<sample number>.<extension>`: finding files in it, and writing it."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from wmladder.envs.core.arrays import Array
from wmladder.envs.core.errors import InputError
from wmladder.ladder.core.exchange import Answers
from wmladder.scenarios.core.case import CaseId
from wmladder.scenarios.core.seeds import derive
from wmladder.scenarios.runtime.files import claim_folder, read_json, remove_partial_files, whole_file, write_json

FORMAT = 1
ABOUT_FILE = "model.json"  # optional: the model's name and spec, and how its frames line up
TRACK_ENDINGS = {"positions": ".positions.npy", "probe": ".probe.npy"}  # a file a sample, beside its frames
SHARED_FILES = {"log_prob": "log_prob.npy", "probe_past": "probe_past.npy"}  # a file a query
VIDEOS, ARRAYS, IMAGES = (".mp4", ".webm", ".mov"), (".npy", ".npz"), (".png", ".jpg", ".jpeg")
ENDINGS = (*ARRAYS, *VIDEOS, ".gif", *IMAGES)


def query_id(case_id: CaseId, request: str) -> str:
    """Says nothing of the rung, the scenario or the branch. The letter keeps spreadsheets from seeing a number."""
    return f"q{derive(*case_id, 'query', request) >> 3:015x}"


def visible_entries(folder: Path) -> list[Path]:
    """What a folder holds, less what operating systems and editors leave behind."""
    return [path for path in folder.iterdir() if not path.name.startswith((".", "__"))] if folder.is_dir() else []


def sample_files(folder: Path) -> dict[int, list[Path]]:
    """A query's clips by sample number. More than one for a number is the caller's to refuse."""
    found = defaultdict(list)
    for path in sorted(visible_entries(folder)):
        name = path.name if path.is_dir() else path.stem if path.suffix.lower() in ENDINGS else ""
        if re.fullmatch(r"[0-9]+", name):
            found[int(name)].append(path)
    return found


@contextmanager
def saving(folder: Path, about: Mapping[str, Any]) -> Iterator[None]:
    """Claim a folder for a model's predictions: an empty one, or one that the same run began."""
    wanted = json.loads(json.dumps({"format": FORMAT, **about, "skip_frames": 0}))
    with claim_folder(folder):
        begun = (folder / ABOUT_FILE).exists() and read_json(folder / ABOUT_FILE, FORMAT, by_hand=True) == wanted
        if visible_entries(folder) and not begun:
            raise InputError(f"{folder} is not empty. Choose an empty or a new folder for the predictions.")
        write_json(folder / ABOUT_FILE, wanted)
        yield
        remove_partial_files(folder)


def save_answers(folder: Path, case_id: CaseId, answers: Answers) -> None:
    for request, answer in answers.items():
        query = folder / query_id(case_id, request)
        for name, array in answer.outputs.items():
            if name in SHARED_FILES:
                _save(query / SHARED_FILES[name], array)
            else:
                for number, sample in enumerate(array):
                    _save(query / f"{number}{TRACK_ENDINGS.get(name, '.npy')}", sample)


def _save(path: Path, array: Array) -> None:
    with whole_file(path) as partial:
        np.save(partial, np.ascontiguousarray(array), allow_pickle=False)
