"""A run's folder: what may be replaced in it, and writing it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from wmladder.envs.core.errors import InputError
from wmladder.ladder.core.table import Row
from wmladder.ladder.results.public import CLIPS, FIGURES, REPORT, RESULTS, SCENES, SUMMARY, Results, write_rows
from wmladder.ladder.run.examples import Example
from wmladder.ladder.run.journal import INDEX
from wmladder.scenarios.runtime.files import remove_partial_files, write_json
from wmladder.scenarios.store.archive import write_archive

WRITTEN = (RESULTS, SCENES, REPORT, CLIPS, FIGURES, f"{SUMMARY}.md", f"{SUMMARY}.tex")


def refuse_to_overwrite(folder: Path) -> None:
    """An unfinished run may go on: it was allowed to write here when it began."""
    if (found := [name for name in WRITTEN if (folder / name).exists()]) and not (folder / INDEX).exists():
        raise InputError(f"{folder} already holds {', '.join(found)}. Choose another folder, or pass --overwrite.")


def write_run(
    folder: Path, results: Results, rows: Mapping[int, Sequence[Row]], examples: Mapping[int, Sequence[Example]]
) -> None:
    from wmladder.ladder.report.page import write_report  # matplotlib is slow to import

    # With the old summary gone first, an interrupted save cannot pair it with new rows.
    for pattern in (RESULTS, REPORT, f"{CLIPS}/rung[0-9]-*.npz", f"{FIGURES}/rung[0-9]-*"):
        for stale in folder.glob(pattern):
            stale.unlink()
    write_rows(folder / SCENES, rows)
    for number, picked in examples.items():
        listed = results.rungs[str(number)]["examples"] = []
        for example in picked:
            clip = f"{CLIPS}/rung{number}-{example.label}.npz"
            with write_archive(folder / clip) as add:
                for name, array in example.arrays.items():
                    add(name, array)
            listed.append({key: value for key, value in vars(example).items() if key != "arrays"} | {"clip": clip})
    write_json(folder / RESULTS, results.to_dict())
    write_report(folder)
    remove_partial_files(folder)
