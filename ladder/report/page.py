"""Build report.html, one file that works offline, with its figures and tables, from a run's folder alone."""

from pathlib import Path

from wmladder.ladder.core.table import OBSERVER
from wmladder.ladder.report.causes import shown_causes
from wmladder.ladder.report.glossary import terms
from wmladder.ladder.report.heading import run_line
from wmladder.ladder.report.overview.picture import overview_files
from wmladder.ladder.report.rendering import render_template, save_figure
from wmladder.ladder.report.run_files import OVERVIEW, run_folder
from wmladder.ladder.report.sections import make_section
from wmladder.ladder.report.tables import write_tables
from wmladder.ladder.results import space
from wmladder.ladder.results.codec import encode_conditions
from wmladder.ladder.results.folder import REPORT, SUMMARY, read_clip, read_run, read_scenes, suspecting_damage
from wmladder.ladder.results.headlines import diagnosis_note, latent_track, summary_table
from wmladder.ladder.results.records import Conditions
from wmladder.ladder.results.worlds import rung_texts_describe_full_suite, rungs_of
from wmladder.ladder.results.written import OutputFolder
from wmladder.ladder.rungs import drawing
from wmladder.scenarios.runtime.files import claim_folder

SHOWN_ELSEWHERE = ("model", "adapted", "probe", "again")  # conditions that the list at the page's end leaves out
WARNING = "Warning:"  # begins a sentence of the conditions that belongs under the heading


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
            clips = {example.label: read_clip(folder, run, example.clip) for example in result.examples or ()}
            sections[number] = make_section(output, conditions, rungs[number], result, rows.get(number, []), clips)
        summary = summary_table(run)
        page = render_template(
            "report.html.jinja",
            conditions=conditions,
            run_line=run_line(conditions),
            listed_conditions=_listed_conditions(conditions),
            scenarios_replaced=bool(conditions.again.scenarios) and rung_texts_describe_full_suite(conditions.shared),
            rungs=rungs,
            has_observer=any(OBSERVER in result.main.overall.baselines for result in run.rungs.values()),
            warnings=[sentence for sentence in conditions.adapted if sentence.startswith(WARNING)],
            causes=shown_causes(folder, run),
            diagnosis_note=diagnosis_note(run),
            overview_url=save_figure(output, OVERVIEW, overview_files(run)),
            tracks=terms.TRACKS,
            budget=terms.BUDGET,
            curves=terms.CURVES,
            searches=terms.SEARCHES,
            settings=terms.SETTINGS,
            drawing_figures=drawing.FIGURES,
            space_figures=space.FIGURES,
            latent_tracks={number: latent_track(result) for number, result in run.rungs.items()},
            sections=sections,
        )
    write_tables(output, SUMMARY, summary)
    output.write_text(REPORT, page)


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
