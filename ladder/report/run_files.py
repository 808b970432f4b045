"""Which files of a run's folder wmladder wrote."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from wmladder.envs.core.errors import InputError
from wmladder.ladder.report.plots import PLOTS
from wmladder.ladder.report.plots.plot import Plot
from wmladder.ladder.report.plots.style import METADATA
from wmladder.ladder.report.tables import FORMATS
from wmladder.ladder.results.folder import (
    FIGURES,
    REPORT,
    RESULTS,
    SCENES,
    SUMMARY,
    cause_clip_name,
    clip_name,
    read_clip,
    read_run,
    read_scenes,
)
from wmladder.ladder.results.headlines import summary_table
from wmladder.ladder.results.records import RunResult
from wmladder.ladder.results.written import OutputFolder

FILE_LIST = ".wmladder-run.json"
OVERVIEW = f"{FIGURES}/overview"  # the path of that picture, without its extension
LABELS = ("worst", "median", "best")  # of the examples
MARKS = {".html": b"on wmladder</title>", ".svg": b"Matplotlib", ".pdf": b"Matplotlib"}


def run_folder(path: Path) -> OutputFolder:
    """A run's folder, for writing to it."""
    return OutputFolder(path, FILE_LIST, _implied_files)


def figure_stem(rung: int, plot: Plot) -> str:
    """The path of a plot within the run's folder, without its extension."""
    return f"{FIGURES}/rung{rung}-{plot.name}"


def bears_mark(path: Path, marks: Mapping[str, bytes] = MARKS) -> bool:
    """Whether a file holds the bytes that wmladder writes into every file of its kind."""
    try:
        return path.is_file() and marks[path.suffix] in path.read_bytes()
    except OSError:
        return False


def _implied_files(folder: Path) -> list[str]:
    """The files of a run that has no list of them: those that its results imply, and that look as it wrote them."""
    try:
        run = read_run(folder)
    except InputError:
        return []
    drawn = [REPORT, *(f"{OVERVIEW}.{extension}" for extension in METADATA)]
    for number, result in run.rungs.items():
        for plot in PLOTS[number] if result.track else ():
            drawn += [f"{figure_stem(number, plot)}.{extension}" for extension in METADATA]
    marked = [name for name in drawn if bears_mark(folder / name)]
    return [RESULTS, *_intact_data(folder, run), *_unedited_summaries(folder, run), *marked]


def _intact_data(folder: Path, run: RunResult) -> Iterator[str]:
    with suppress(InputError):
        read_scenes(folder, run)
        yield SCENES
    for number, result in run.rungs.items():
        for example in result.examples or ():
            if example.label in LABELS and example.clip == clip_name(number, example.label):
                with suppress(InputError):
                    read_clip(folder, run, example.clip)
                    yield example.clip
    for number, cause in enumerate(run.diagnosis or (), start=1):
        if cause.clip == cause_clip_name(number):
            with suppress(InputError):
                read_clip(folder, run, cause.clip)
                yield cause.clip


def _unedited_summaries(folder: Path, run: RunResult) -> Iterator[str]:
    """People edit these tables for their papers."""
    for extension, as_text in FORMATS.items():
        name = f"{SUMMARY}.{extension}"
        try:
            text = (folder / name).read_text(encoding="utf-8-sig")
        except (OSError, ValueError):
            continue
        if text == as_text(summary_table(run)):
            yield name
