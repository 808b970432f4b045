"""The layout `<query id>/<sample number>.<extension>`: finding files in it, and writing it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import numpy as np

from wmladder.envs.arrays import Array
from wmladder.envs.errors import InputError
from wmladder.ladder.exchange import Answers
from wmladder.ladder.models.interface import ModelSpec
from wmladder.scenarios.case import CaseId
from wmladder.scenarios.files import claim_folder, whole_file, write_json
from wmladder.scenarios.seeds import derive

FORMAT = 1
ABOUT_FILE = "model.json"  # optional: the model's name and spec, and how its frames line up
POSITIONS_ENDING, LOG_PROB_FILE = ".positions.npy", "log_prob.npy"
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
def saving(folder: Path, name: str, spec: ModelSpec, *, privileged: bool) -> Iterator[None]:
    """Claim an empty folder for a model's predictions."""
    with claim_folder(folder):
        if visible_entries(folder):
            raise InputError(f"{folder} is not empty. Choose an empty or a new folder for the predictions.")
        about = {"name": name, "privileged": privileged, "spec": asdict(spec), "skip_frames": 0}
        write_json(folder / ABOUT_FILE, {"format": FORMAT, **about})
        yield


def save_answers(folder: Path, case_id: CaseId, answers: Answers) -> None:
    for request, answer in answers.items():
        query = folder / query_id(case_id, request)
        for ending, samples in ((".npy", answer.frames), (POSITIONS_ENDING, answer.positions)):
            for number, sample in enumerate(() if samples is None else samples):
                _save(query / f"{number}{ending}", sample)
        if answer.log_prob is not None:
            _save(query / LOG_PROB_FILE, answer.log_prob)


def _save(path: Path, array: Array) -> None:
    with whole_file(path) as partial:
        np.save(partial, np.ascontiguousarray(array), allow_pickle=False)
