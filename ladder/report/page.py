"""Build report.html, one file that works offline, with its figures and tables, from a run's folder alone."""

import base64
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2

from wmladder import assets
from wmladder.ladder.core.table import ScoreTable
from wmladder.ladder.core.wording import counted
from wmladder.ladder.report import tables, text
from wmladder.ladder.report.clips import animation
from wmladder.ladder.report.plots import PLOTS
from wmladder.ladder.report.plots.style import Material
from wmladder.ladder.results.public import (
    FIGURES,
    REPORT,
    SCENES,
    SUMMARY,
    Results,
    ladder_of,
    read_results,
    read_rows,
    setting_of,
)
from wmladder.scenarios.runtime.files import write_bytes, write_text
from wmladder.scenarios.store.archive import read_archive


def write_report(folder: Path) -> Path:
    results, rows, sections = read_results(folder), read_rows(folder / SCENES), {}
    for number, result in results.rungs.items():
        rung, clips = ladder_of(results)[int(number)], {}
        for example in result["examples"]:
            with read_archive(folder / example["clip"]) as archive:
                clips[example["label"]] = dict(archive)
        every = ScoreTable(rows.get(rung.number, []), result["track"])
        material = Material(rung, result, rung.overall(every, setting_of(results)), every, clips)
        sections[rung.number] = {
            "result": result,
            "plots": _plots(folder, material),
            "examples": [
                (example, data_url("webp", animation(clips[example["label"]])), _command(results, example["scene"]))
                for example in result["examples"]
            ],
        }
    tables.write_tables(folder / SUMMARY, list(tables.summary(results)))
    write_text(
        folder / REPORT,
        fill("report.html.jinja", conditions=results.conditions, sections=sections, rungs=ladder_of(results)),
    )
    return folder / REPORT


def fill(template: str, **values: Any) -> str:
    loader = jinja2.FunctionLoader(assets.read_text)
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters.update(words=text.words, figure=text.figure, flag_name=text.flag_name, counted=counted)
    return environment.get_template(template).render(values)


def data_url(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def save_figure(stem: Path, files: Mapping[str, bytes]) -> str:
    """Write a figure's files, and return it for a page."""
    for ending, content in files.items():
        write_bytes(stem.with_suffix(f".{ending}"), content)
    return data_url("svg+xml", files["svg"])


def _plots(folder: Path, material: Material) -> list[tuple[str, str]]:
    scores, number = material.every if material.rung.closed_loop else material.judged, material.rung.number
    plots = [plot for plot in PLOTS[number] if plot.suits(material, scores)]
    return [(p.caption, save_figure(folder / FIGURES / f"rung{number}-{p.name}", p.files(material))) for p in plots]


def _command(results: Results, scene: str) -> str:
    """What scores one scene again."""
    again = results.conditions["again"]
    name, _, index = scene.rpartition("/")
    scenario = f"{again['scenarios'].get(name, name)}/{index}"
    return shlex.join(["wmladder", "eval", *again["arguments"], "--scenario", scenario, "--out", f"{name}-{index}"])
