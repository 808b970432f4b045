"""A sweep's folder, and format 1 of sweep.json, which lists its settings and its models."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wmladder.envs.core.codec import pick, unpick
from wmladder.ladder.results.folder import RESULTS, read_run
from wmladder.ladder.results.records import RunResult
from wmladder.ladder.results.written import OutputFolder
from wmladder.scenarios.runtime.json_files import decoding, read_json, write_checked_json

FORMAT = 1
INDEX = "sweep.json"
PAGE = "sweep.html"
SHELF = "shared"  # the folder of what the runs share, until all of them are done
FILE_LIST = ".wmladder-sweep.json"

WAITING, RUNNING, DONE, FAILED = "waiting", "running", "done", "failed"
ENTRY_KEYS = ("name", "identity", "state", "failure")


@dataclass
class Entry:
    """One model of a sweep."""

    name: str
    identity: str  # empty if it could not be loaded
    state: str = WAITING
    failure: str = ""


@dataclass
class Index:
    settings: Mapping[str, Any]  # that every run shares, in JSON's types
    entries: list[Entry]

    def write(self, output: OutputFolder) -> None:
        models = [pick(entry, ENTRY_KEYS) for entry in self.entries]
        with output.writing(INDEX) as path:
            write_checked_json(path, {"format": FORMAT, "settings": self.settings, "models": models})


@dataclass(frozen=True)
class Member:
    """A model as a sweep's page shows it."""

    number: int  # from 1
    name: str
    run: RunResult | None
    failure: str


def sweep_folder(path: Path) -> OutputFolder:
    return OutputFolder(path, FILE_LIST, lambda _folder: [INDEX])


def run_folder(folder: Path, index: int) -> Path:
    return folder / str(index + 1)


def is_done(folder: Path, index: int, entry: Entry) -> bool:
    return entry.state == DONE and (run_folder(folder, index) / RESULTS).exists()


def read_index(folder: Path) -> Index:
    record = read_json(folder / INDEX, FORMAT, checked_with="models")
    with decoding(folder / INDEX):
        return Index(dict(record["settings"]), [Entry(**unpick(model, ENTRY_KEYS)) for model in record["models"]])


def read_members(folder: Path) -> list[Member]:
    members = []
    for index, entry in enumerate(read_index(folder).entries):
        run = read_run(run_folder(folder, index)) if is_done(folder, index, entry) else None
        members.append(Member(index + 1, entry.name, run, entry.failure))
    return members
