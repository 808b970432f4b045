"""A sweep's page and table: each rung's headline figures against the models' order."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from wmladder.ladder.core.table import OBSERVER
from wmladder.ladder.core.wording import display_name
from wmladder.ladder.report.page import write_report
from wmladder.ladder.report.plots.style import MARKERS, OBSERVER_COLOR, PALETTE, axis_label, render
from wmladder.ladder.report.rendering import render_template, save_figure
from wmladder.ladder.report.tables import spreadsheet
from wmladder.ladder.results.folder import FIGURES, REPORT
from wmladder.ladder.results.headlines import latent_track
from wmladder.ladder.results.records import RungResult
from wmladder.ladder.results.worlds import rungs_of
from wmladder.ladder.results.written import OutputFolder
from wmladder.ladder.rungs.rung import Rung
from wmladder.ladder.stats.intervals import Estimate
from wmladder.ladder.sweep.index import PAGE, Member, read_members, sweep_folder
from wmladder.scenarios.runtime.files import claim_folder

TABLE = "sweep.csv"
HEADER = ("number", "model", "rung", "track", "verdict", "figure", "value", "low", "high", "unit")
PLOT_HEIGHT = 2.2  # inches

Results = dict[int, RungResult]  # of one rung, by the model's number


@dataclass(frozen=True)
class Section:
    rung: Rung
    plots: dict[str, str]  # URLs, by the figure's name


def write_reports(folder: Path) -> Path:
    """Write each run's report, and then the page again, which links to them. Returns the page's path."""
    members = read_members(folder)
    with claim_folder(folder):
        for member in members:
            if member.run:
                write_report(folder / str(member.number))
        write_page(sweep_folder(folder))
    return folder / PAGE


def write_page(output: OutputFolder) -> None:
    members = read_members(output.path)
    runs = {member.number: member.run for member in members if member.run}
    first = next(iter(runs.values()), None)
    sections = []
    table: list[Sequence[str]] = [HEADER]
    for number in first.rungs if first else ():
        assert first is not None
        rung = rungs_of(first.conditions.shared)[number]
        results = {model: run.rungs[number] for model, run in runs.items()}
        sections.append(Section(rung, _write_plots(output, rung, results, len(members))))
        for model, result in results.items():
            table += _rows(members[model - 1], rung, result)
    page = render_template(
        "sweep.html.jinja",
        members=members,
        shared=first and first.conditions.shared,
        sections=sections,
        latent_track=latent_track,
        reports={number: f"{number}/{REPORT}" for number in runs if (output.path / str(number) / REPORT).exists()},
    )
    output.write_text(TABLE, spreadsheet(table))
    output.write_text(PAGE, page)


def _plotted(rung: Rung) -> tuple[str, ...]:
    """Beside the headline, figures that follow training where it does not, as when one lost body outweighs the rest."""
    return (*rung.headline, "progress" if rung.closed_loop else "readable_skill")


def _rows(member: Member, rung: Rung, result: RungResult) -> list[list[str]]:
    start = [str(member.number), member.name, str(rung.number), result.track or "", result.decision.verdict]
    rows = []
    for name in filter(result.metrics.__contains__, _plotted(rung)):
        estimate = result.metrics[name]
        numbers = [repr(number) if np.isfinite(number) else "" for number in _numbers(estimate)]
        rows.append([*start, name, *numbers, estimate.unit])
    return rows or [start + [""] * (len(HEADER) - len(start))]


def _numbers(estimate: Estimate) -> list[float]:
    return [float(number) for number in (estimate.value, estimate.low, estimate.high)]


def _write_plots(output: OutputFolder, rung: Rung, results: Results, models: int) -> dict[str, str]:
    urls = {}
    for name in _plotted(rung):
        having = {number: result for number, result in results.items() if name in result.metrics}
        if having:
            files = render(partial(_draw, name, having, models), PLOT_HEIGHT)
            urls[name] = save_figure(output, f"{FIGURES}/rung{rung.number}-{name}", files)
    return urls


def _draw(name: str, results: Results, models: int, axes: Axes) -> None:
    """Each track is a series of its own, since figures of different tracks are not ranked together."""
    tracks = list(dict.fromkeys(result.track for result in results.values()))
    for track, color, marker in zip(tracks, PALETTE, MARKERS, strict=False):
        own = {number: result.metrics[name] for number, result in results.items() if result.track == track}
        values, lows, highs = np.nan_to_num(
            [_numbers(each) for each in own.values()], nan=np.nan, posinf=np.nan, neginf=np.nan
        ).T
        axes.vlines(list(own), lows, highs, color=color, alpha=0.5)
        axes.plot(
            list(own), values, marker=marker, markersize=4, linewidth=1, color=color, label=f"on the {track} track"
        )
    ceilings = {number: result.main.overall.baselines.get(OBSERVER, {}).get(name) for number, result in results.items()}
    observed = {number: ceiling.value for number, ceiling in ceilings.items() if ceiling}
    if observed:
        axes.plot(list(observed), list(observed.values()), "_:", linewidth=0.8, color=OBSERVER_COLOR, label=OBSERVER)
    unit = next(iter(results.values())).metrics[name].unit
    axes.set(xlim=(0.5, models + 0.5), xlabel="model", ylabel=axis_label(display_name(name), unit))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, borderaxespad=0)
