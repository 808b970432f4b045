"""A run's folder: what may be replaced in it, and writing it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from wmladder.envs.core.arrays import Array
from wmladder.envs.core.errors import InputError
from wmladder.ladder.core.table import Row
from wmladder.ladder.results.checksums import checksum_of_arrays, checksum_of_rows
from wmladder.ladder.results.codec import encode_run
from wmladder.ladder.results.folder import CLIPS, FIGURES, REPORT, RESULTS, SCENES, SUMMARY, cause_clip_name, clip_name
from wmladder.ladder.results.records import Example, RunResult
from wmladder.ladder.results.scenes_csv import write_rows
from wmladder.ladder.results.written import OutputFolder, remove_leftovers
from wmladder.ladder.run.examples import PickedExample
from wmladder.ladder.run.journal import INDEX
from wmladder.scenarios.runtime.json_files import write_checked_json
from wmladder.scenarios.store.archive import write_archive

WRITTEN = (RESULTS, SCENES, REPORT, CLIPS, FIGURES, f"{SUMMARY}.md", f"{SUMMARY}.tex")


def refuse_to_overwrite(folder: Path) -> None:
    """Raise InputError if the folder holds any of a finished run's files."""
    if (folder / INDEX).exists():
        return  # an unfinished run was allowed to write here when it began, and the journal admits only that run
    found = [name for name in WRITTEN if os.path.lexists(folder / name)]
    if found:
        raise InputError(f"{folder} already holds {', '.join(found)}. Choose another folder, or pass --overwrite.")


def write_run(
    folder: Path,
    run: RunResult,
    rows: Mapping[int, Sequence[Row]],
    examples: Mapping[int, Sequence[PickedExample]],
    clips_of_causes: Mapping[int, Mapping[str, Array]],
    *,
    report: bool = True,
) -> RunResult:
    """Write all of a run's files, from each rung's rows and examples, in place of an earlier run's.

    The clips of its causes are given by their places in the diagnosis.

    Returns:
        The run as results.json now holds it, which is with its examples and checksums.
    """
    from wmladder.ladder.report.page import write_report_files  # matplotlib is slow to import
    from wmladder.ladder.report.run_files import run_folder

    output = run_folder(folder)
    output.clear()
    output.make_room(RESULTS)  # so that an interrupted save cannot pair old results with new rows
    with output.writing(SCENES) as path:
        write_rows(path, rows)

    checksums = {SCENES: checksum_of_rows(rows)}
    rungs = dict(run.rungs)
    for number, picked in examples.items():
        written = tuple(_write_example(output, number, example) for example in picked)
        rungs[number] = replace(rungs[number], examples=written)
        for example in picked:
            checksums[clip_name(number, example.label)] = checksum_of_arrays(example.arrays)
    causes = list(run.diagnosis or ())
    for index, arrays in clips_of_causes.items():
        clip = cause_clip_name(index + 1)
        _write_clip(output, clip, arrays)
        checksums[clip] = checksum_of_arrays(arrays)
        causes[index] = replace(causes[index], clip=clip)
    run = replace(run, rungs=rungs, files=checksums, diagnosis=tuple(causes))

    with output.writing(RESULTS) as path:
        write_checked_json(path, encode_run(run))
    if report:
        write_report_files(output)
    for place in (folder, folder / CLIPS, folder / FIGURES):
        remove_leftovers(place)
    return run


def _write_example(output: OutputFolder, rung: int, picked: PickedExample) -> Example:
    clip = clip_name(rung, picked.label)
    _write_clip(output, clip, picked.arrays)
    return Example(picked.label, picked.scene, picked.value, picked.rank, picked.of, clip)


def _write_clip(output: OutputFolder, clip: str, arrays: Mapping[str, Array]) -> None:
    with output.writing(clip) as path, write_archive(path) as add:
        for name, array in arrays.items():
            add(name, array)
