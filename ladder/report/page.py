"""Build report.html, one file that works offline, from a run's folder."""

import base64
import zipfile
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from wmladder import assets
from wmladder.envs.errors import InputError
from wmladder.ladder.report import text
from wmladder.ladder.report.clips import animation
from wmladder.ladder.report.plots import PLOTS, svg
from wmladder.ladder.results import REPORT, SCENES, read_results, read_rows
from wmladder.ladder.rungs.catalog import RUNGS
from wmladder.ladder.rungs.rung import Setting
from wmladder.ladder.rungs.sheet import Sheet
from wmladder.scenarios.files import write_text


def write_report(folder: Path) -> Path:
    results, rows = read_results(folder), read_rows(folder / SCENES)
    conditions, spec = results.conditions, results.conditions["model"]["spec"]
    setting = Setting(conditions["samples"], conditions["paired_samples"], spec["context"], spec["uses_actions"])
    sections = []
    for number, result in results.rungs.items():
        rung = RUNGS[int(number)]
        sheet = rung.overall(Sheet(rows.get(rung.number, []), result["track"]), setting)
        plots = PLOTS[rung.number] if len(sheet) else ()
        sections.append(
            {
                "rung": rung,
                "result": result,
                "plots": [(plot.caption, _data_url("svg+xml", svg(plot, rung, sheet))) for plot in plots],
                "examples": [(example, _clip_url(folder, example)) for example in result["examples"]],
            }
        )
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters.update(words=text.words, figure=text.figure, flag_name=text.flag_name)
    page = environment.from_string(assets.read_text("report.html.jinja"))
    write_text(
        folder / REPORT,
        page.render(conditions=conditions, sections=sections, style=assets.read_text("report.css")),
    )
    return folder / REPORT


def _data_url(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def _clip_url(folder: Path, example: dict[str, Any]) -> str:
    path = folder / example["clip"]
    try:
        with np.load(path, allow_pickle=False) as clip:
            arrays = dict(clip)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"Cannot read {path}: {error}. Copy the run's whole folder.") from None
    return _data_url("webp", animation(arrays))
