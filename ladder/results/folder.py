"""The names in a run's folder, and reading its files with a check that they are as the run wrote them."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wmladder.envs.core.arrays import Array
from wmladder.envs.core.errors import InputError
from wmladder.ladder.core.table import Row
from wmladder.ladder.results.checksums import checksum_of_arrays, checksum_of_rows
from wmladder.ladder.results.codec import FORMAT, decode_run
from wmladder.ladder.results.consistency import require_rows_to_match, require_sound_results
from wmladder.ladder.results.records import RunResult
from wmladder.ladder.results.scenes_csv import read_rows
from wmladder.scenarios.runtime.json_files import CHECKSUM, decoding, read_json
from wmladder.scenarios.store.archive import read_archive

RESULTS = "results.json"
SCENES = "scenes.csv"
REPORT = "report.html"
SUMMARY = "summary"  # the stem of summary.md and summary.tex
CLIPS = "clips"  # the folder of the examples' arrays
FIGURES = "figures"  # the folder of the plots
UNFINISHED = "unfinished"  # the folder of a run's journal

RESTORE = "Copy the run's folder again, or repeat its eval command with --overwrite."


def clip_name(rung: int, label: str) -> str:
    """The path of an example's arrays, within the run's folder."""
    return f"{CLIPS}/rung{rung}-{label}.npz"


def cause_clip_name(number: int) -> str:
    """The same for the clip of a diagnosis's first, second or third cause."""
    return f"{CLIPS}/cause{number}.npz"


def read_run(folder: Path) -> RunResult:
    """Read the results.json in a run's folder.

    Raises:
        InputError: The run is unfinished, or the file is missing, damaged or of a newer format.
    """
    path = folder / RESULTS
    if folder.is_file():
        raise InputError(f"{folder} is a file. Give the folder that eval wrote, which holds {RESULTS}.")
    if not path.exists() and (folder / UNFINISHED).is_dir():
        raise InputError(f"The run in {folder} is unfinished. Repeat its eval command to resume it.")
    data = read_json(path, FORMAT)
    if not data.get("conditions") and not data.get("files"):
        raise InputError(f"{path} does not hold a run's results. Check the path.")
    with decoding(path):
        run = decode_run(data)
        if CHECKSUM not in json.loads(path.read_bytes()):
            if "files" in data:
                raise KeyError(CHECKSUM)
            require_sound_results(run)
    return run


def read_scenes(folder: Path, run: RunResult) -> dict[int, list[Row]]:
    """Read each rung's rows from scenes.csv, or raise InputError if they are not those behind the results."""
    path = folder / SCENES
    rows = read_rows(path, run)
    try:
        if not run.files:
            require_rows_to_match(run, rows)
        elif checksum_of_rows(rows) != run.files.get(SCENES):
            require_rows_to_match(run, rows)  # for a more exact cause
            raise ValueError("its checksum differs, so it was cut or changed after the run")
    except ValueError as error:
        raise InputError(f"{path} does not match {RESULTS}: {error}. {RESTORE}") from None
    return rows


def read_clip(folder: Path, run: RunResult, clip: str) -> dict[str, Array]:
    """Read the arrays of a clip, given by its path within the folder.

    Raises:
        InputError: They are missing, damaged or not this run's.
    """
    path = folder / clip
    with read_archive(path) as archive:
        arrays = dict(archive)
    if run.files and checksum_of_arrays(arrays) != run.files.get(clip):
        raise InputError(f"{path} does not match its checksum in {RESULTS}, so it was changed after the run. {RESTORE}")
    return arrays


@contextmanager
def suspecting_damage(folder: Path, run: RunResult) -> Iterator[None]:
    """Report an error in showing a run as damage to its files, unless checksums have shown them to be whole."""
    if run.files:
        yield
        return
    with decoding(folder):
        yield
