"""Write a comparison's files: a page, tables, figures and JSON."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from wmladder.envs.core.errors import InputError
from wmladder.ladder.compare.codec import FORMAT, encode_comparison
from wmladder.ladder.compare.plot import plot_differences
from wmladder.ladder.compare.records import Comparison, RungComparison
from wmladder.ladder.compare.tables import left_out_rows, long_table, remarks, rung_rows, wide_table
from wmladder.ladder.core.wording import display_name
from wmladder.ladder.report.glossary.meaning import Meaning
from wmladder.ladder.report.glossary.metrics import meaning_of
from wmladder.ladder.report.plots.style import METADATA
from wmladder.ladder.report.rendering import render_template, save_figure
from wmladder.ladder.report.run_files import MARKS, bears_mark
from wmladder.ladder.report.tables import FORMATS, spreadsheet, write_tables
from wmladder.ladder.results.worlds import rungs_of
from wmladder.ladder.results.written import OutputFolder
from wmladder.ladder.rungs.catalog import RUNGS
from wmladder.ladder.rungs.rung import Rung
from wmladder.scenarios.runtime.files import claim_folder
from wmladder.scenarios.runtime.json_files import decoding, read_json, write_json

STEM = "comparison"
FILE_LIST = ".wmladder-comparison.json"
TABLE_MARKS = {".md": b"| Rung | Figure |", ".tex": b"Rung & Figure &", ".csv": b"rung,model,run,", ".json": b"{"}


@dataclass(frozen=True)
class Section:
    """A rung's part of the page."""

    title: str
    rows: Sequence[Sequence[str]]
    plot_url: str  # empty if there are no paired differences
    verdicts: Sequence[str]  # of each model; empty for one with several runs
    meanings: Mapping[str, Meaning]  # of its metrics, by their rows' labels


def write_comparison(folder: Path, comparison: Comparison, *, overwrite: bool) -> None:
    """Write comparison.html, .json, .csv, .md and .tex, and each rung's plot, in place of an earlier comparison's."""
    with claim_folder(folder):
        if not overwrite:
            _refuse_to_overwrite(folder)
        output = OutputFolder(folder, FILE_LIST, _implied_files)
        output.clear()

        ladder = rungs_of(comparison.shared)
        sections = [_section(output, ladder[number], rung) for number, rung in comparison.rungs.items()]
        page = render_template(
            "comparison.html.jinja", comparison=comparison, sections=sections, remarks=remarks(comparison)
        )
        write_tables(output, STEM, wide_table(comparison) + left_out_rows(comparison))
        output.write_text(f"{STEM}.csv", spreadsheet(long_table(comparison)))
        output.write_text(f"{STEM}.html", page)
        with output.writing(f"{STEM}.json") as path:
            write_json(path, encode_comparison(comparison))


def _refuse_to_overwrite(folder: Path) -> None:
    found = [name for name in _file_names(RUNGS) if os.path.lexists(folder / name)]
    if found:
        raise InputError(f"{folder} already holds {found[0]}. Choose another folder, or pass --overwrite.")


def _file_names(plotted_rungs: Iterable[int]) -> list[str]:
    names = [f"{STEM}.{extension}" for extension in ("csv", "html", "json", *FORMATS)]
    for number in plotted_rungs:
        names += [f"{_plot_stem(number)}.{extension}" for extension in METADATA]
    return names


def _plot_stem(number: int) -> str:
    return f"{STEM}-rung{number}"


def _implied_files(folder: Path) -> list[str]:
    """The files of a comparison that has no list of them, by its JSON. There are none unless that can be read."""
    path = folder / f"{STEM}.json"
    try:
        record = read_json(path, FORMAT)
        with decoding(path):
            plotted = []
            for number, rung in record["rungs"].items():
                if any(model["differences"] for model in rung["models"].values()):
                    plotted.append(int(number))
    except InputError:
        return []
    return [name for name in _file_names(plotted) if bears_mark(folder / name, MARKS | TABLE_MARKS)]


def _section(output: OutputFolder, definition: Rung, rung: RungComparison) -> Section:
    number = definition.number
    plot_url = ""
    files = plot_differences(rung)
    if files is not None:
        plot_url = save_figure(output, _plot_stem(number), files)
    verdicts = [model.runs[0].verdict if len(model.runs) == 1 else "" for model in rung.models.values()]
    names = [name for model in rung.models.values() for run in model.runs for name in run.metrics]
    meanings = {display_name(name): meaning_of(name, definition) for name in names}
    return Section(f"{number}. {rung.title}", list(rung_rows(rung)), plot_url, verdicts, meanings)
