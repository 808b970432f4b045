"""Build report.html, one file that works offline, with its figures and tables, from a run's folder alone."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from wmladder.ladder.core.table import OBSERVER, Row, ScoreTable
from wmladder.ladder.report.clips.animation import animation
from wmladder.ladder.report.clips.clip import Clip
from wmladder.ladder.report.plots import PLOTS
from wmladder.ladder.report.plots.plot import PlotData
from wmladder.ladder.report.rendering import data_url, render_template, save_figure
from wmladder.ladder.report.run_files import figure_stem, run_folder
from wmladder.ladder.report.tables import write_tables
from wmladder.ladder.results import space
from wmladder.ladder.results.codec import encode_conditions
from wmladder.ladder.results.folder import REPORT, SUMMARY, read_clip, read_run, read_scenes, suspecting_damage
from wmladder.ladder.results.headlines import latent_track, summary_table
from wmladder.ladder.results.records import Conditions, Example, Rerun, RungResult
from wmladder.ladder.results.worlds import rung_texts_describe_full_suite, rungs_of
from wmladder.ladder.results.written import OutputFolder
from wmladder.ladder.rungs import drawing, latent, novelty
from wmladder.ladder.rungs.rung import Rung
from wmladder.scenarios.runtime.files import claim_folder

SHOWN_ELSEWHERE = ("model", "adapted", "probe", "again")  # conditions that the list at the page's end leaves out


@dataclass(frozen=True)
class ShownPlot:
    """A plot on the page."""

    caption: str
    url: str


@dataclass(frozen=True)
class ShownExample:
    """An example's animation on the page."""

    example: Example
    url: str
    command: str  # that scores its scene again


@dataclass(frozen=True)
class Section:
    """A rung's part of the page."""

    result: RungResult
    plots: Sequence[ShownPlot]
    examples: Sequence[ShownExample]


def write_report(folder: Path) -> Path:
    """Write a run's report, figures and summary tables again, and return the report's path."""
    read_run(folder)  # refuse a wrong path before a lock is made in it
    with claim_folder(folder):
        write_report_files(run_folder(folder))
    return folder / REPORT


def write_report_files(output: OutputFolder) -> None:
    """Do the same in a folder that is already claimed."""
    folder = output.path
    run = read_run(folder)
    rows = read_scenes(folder, run)
    conditions = run.conditions
    rungs = rungs_of(conditions.shared)

    with suspecting_damage(folder, run):
        sections = {}
        for number, result in run.rungs.items():
            clips = {example.label: read_clip(folder, run, example) for example in result.examples or ()}
            sections[number] = _section(output, conditions, rungs[number], result, rows.get(number, []), clips)
        summary = summary_table(run)
        page = render_template(
            "report.html.jinja",
            conditions=conditions,
            listed_conditions=_listed_conditions(conditions),
            scenarios_replaced=bool(conditions.again.scenarios) and rung_texts_describe_full_suite(conditions.shared),
            rungs=rungs,
            has_observer=any(OBSERVER in result.main.overall.baselines for result in run.rungs.values()),
            drawing_figures=drawing.FIGURES,
            space_figures=space.FIGURES,
            novelty_figures=novelty.FIGURES,
            latent_meanings=latent.MEANINGS,
            latent_tracks={number: latent_track(result) for number, result in run.rungs.items()},
            sections=sections,
        )
    write_tables(output, SUMMARY, summary)
    output.write_text(REPORT, page)


def _section(
    output: OutputFolder,
    conditions: Conditions,
    rung: Rung,
    result: RungResult,
    rows: Sequence[Row],
    clips: Mapping[str, Clip],
) -> Section:
    if result.track is None:
        return Section(result, plots=[], examples=[])

    examples = []
    for example in result.examples or ():
        url = data_url("webp", animation(clips[example.label]))
        examples.append(ShownExample(example, url, _rerun_command(conditions.again, example.scene)))

    scores = ScoreTable(rows, result.track)
    data = PlotData(rung, result, judged=rung.overall(scores, conditions.setting), all_scenes=scores, clips=clips)
    return Section(result, _write_plots(output, data), examples)


def _write_plots(output: OutputFolder, data: PlotData) -> list[ShownPlot]:
    number = data.rung.number
    shown = []
    for plot in PLOTS[number]:
        if plot.applies_to(data):
            url = save_figure(output, figure_stem(number, plot), plot.files(data))
            shown.append(ShownPlot(plot.caption, url))
    return shown


def _rerun_command(again: Rerun, scene: str) -> str:
    """The shell command that scores one scene again."""
    name, _, index = scene.rpartition("/")
    scenario = again.scenarios.get(name, name)
    words = ["wmladder", "eval", *again.arguments, "--scenario", f"{scenario}/{index}", "--out", f"{name}-{index}"]
    return shlex.join(words)


def _listed_conditions(conditions: Conditions) -> dict[str, str]:
    """The conditions as lines of text, under their keys in results.json."""
    stored = encode_conditions(conditions)
    return {key: _as_text(value) for key, value in stored.items() if key not in SHOWN_ELSEWHERE}


def _as_text(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {item}" for name, item in value.items())
    if isinstance(value, list):
        return ", ".join(str(item) for item in value)
    return str(value)
