"""Draw the overview. It is narrow, so that it fits a paper's column and a phone. Lengths are in inches."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Affine2D

from wmladder.ladder.core.wording import display_name, format_estimate, with_interval, with_unit
from wmladder.ladder.report.heading import run_line
from wmladder.ladder.report.overview.standing import Reference, Scale, Standing, standings
from wmladder.ladder.report.plots.style import MODEL_COLOR, figure_files, house_style
from wmladder.ladder.results.records import RunResult
from wmladder.ladder.rungs.unreadable import UNREADABLE
from wmladder.ladder.rungs.verdict import FAIL, INCONCLUSIVE, PASS
from wmladder.ladder.stats.intervals import Estimate

WIDTH = 4.0
MARGIN = 0.05
LINE = 0.145  # from one line of text to the next
WRAP = 66  # characters in a line
NAME_LENGTH = 40  # characters
MOST_LINES = 10  # of a paragraph
BASELINE_X, CEILING_X = 1.15, 3.4
ENDS = (0.15, WIDTH - 0.15)  # of the line; what lies beyond is drawn there as an arrow
INK, SOFT, RULE = "#1c2128", "#59636e", "#d8dee4"
VERDICT_COLORS = {PASS: MODEL_COLOR, FAIL: "#b84a00", INCONCLUSIVE: "#7a6400"}


def overview_files(run: RunResult) -> dict[str, bytes]:
    """The overview as SVG and as PDF, by extension."""
    with house_style():
        sheet = _Sheet()
        sheet.line(_shortened(run.conditions.model.name), weight="bold", size=10)
        privileged = " The model reads the simulator's state." if run.conditions.model.privileged else ""
        sheet.paragraph(run_line(run.conditions) + privileged)
        rows = standings(run)
        for standing in rows:
            _draw_row(sheet, standing)
        sheet.rule()
        sheet.paragraph(_key(rows))
        return figure_files(sheet.finished())


class _Sheet:
    """A figure that is filled from the top down, and cut to length at the end."""

    def __init__(self) -> None:
        self._figure = Figure()
        self._from_top = Affine2D()
        self._transform = self._from_top + self._figure.dpi_scale_trans
        self.y = MARGIN

    def text(self, x: float, text: str, color: str = INK, size: float = 8, **style: Any) -> None:
        """Write on the current line. Characters that XML forbids become spaces."""
        printable = "".join(character if character.isprintable() else " " for character in text)
        self._figure.text(x, self.y + 0.8 * LINE, printable, color=color, size=size, transform=self._transform, **style)

    def line(self, text: str, **style: Any) -> None:
        self.text(MARGIN, text, **style)
        self.y += LINE * style.get("size", 8) / 8

    def paragraph(self, text: str, color: str = SOFT) -> None:
        for line in textwrap.wrap(text, WRAP, max_lines=MOST_LINES):
            self.line(line, color=color)

    def mark(self, xs: Sequence[float], **style: Any) -> None:
        """Draw a line or markers halfway down the current line."""
        self._figure.add_artist(Line2D(xs, [self.y + LINE / 2] * len(xs), transform=self._transform, **style))

    def rule(self) -> None:
        self.mark([MARGIN, WIDTH - MARGIN], color=RULE, linewidth=0.6)
        self.y += 0.8 * LINE

    def finished(self) -> Figure:
        height = self.y + MARGIN
        self._figure.set_size_inches(WIDTH, height)
        self._from_top.scale(1, -1).translate(0, height)
        return self._figure


def _draw_row(sheet: _Sheet, standing: Standing) -> None:
    sheet.rule()
    color = VERDICT_COLORS.get(standing.verdict, SOFT)
    sheet.text(WIDTH - MARGIN, display_name(standing.verdict), color, size=9, weight="bold", ha="right")
    sheet.line(standing.title, size=9, weight="bold")
    if standing.model is not None:
        sheet.line(standing.figure, color=SOFT)
        _draw_model_label(sheet, standing.model, standing.scale)
        if standing.scale is not None:
            _draw_scale(sheet, standing.model, standing.scale)
    sheet.paragraph(" ".join(standing.notes))
    if standing.untested:
        sheet.paragraph(f"Untested: {', '.join(standing.untested)}.", INK)


def _key(rows: Sequence[Standing]) -> str:
    """What the marks mean, as far as these rows have them."""
    by_observer = {row.scale.ceiling.is_observer for row in rows if row.scale}
    sentences = []
    if by_observer:
        sentences.append("Dot and bar: the model and its 95% interval, or an arrow if off the scale.")
        sentences.append("Square: the best simple baseline.")
    if True in by_observer:
        sentences.append("Filled diamond: the observer, which knows the physics and sees what the model sees.")
    if False in by_observer:
        sentences.append("Open diamond: an ideal, where no observer sets the scale.")
    if any(UNREADABLE in note for row in rows for note in row.notes):
        sentences.append("Unreadable: a body is missing or doubled, which counts as an error.")
    sentences.append("Each rung has its own scale, with better to the right. Verdicts rest on more than these figures.")
    return " ".join(sentences)


def _draw_model_label(sheet: _Sheet, model: Estimate, scale: Scale | None) -> None:
    value, interval = format_estimate(model)
    x = MARGIN if scale is None else _x(scale, model.value)
    alignment = ("left", "center", "right")[int(np.digitize(x, (0.3 * WIDTH, 0.7 * WIDTH)))]
    sheet.text(x, f"model {value} ({interval})", MODEL_COLOR, ha=alignment)
    sheet.y += LINE


def _draw_scale(sheet: _Sheet, model: Estimate, scale: Scale) -> None:
    sheet.mark(ENDS, color=RULE, linewidth=0.8, linestyle=":")
    sheet.mark([BASELINE_X, CEILING_X], color=SOFT, linewidth=0.8)
    sheet.mark([BASELINE_X], marker="s", color=SOFT, markersize=7)
    fill = INK if scale.ceiling.is_observer else "white"
    sheet.mark([CEILING_X], marker="D", color=INK, markerfacecolor=fill, markersize=6.5)
    if math.isfinite(model.low) or math.isfinite(model.high):
        ends = [_x(scale, model.low), _x(scale, model.high)]
        sheet.mark(ends, color=MODEL_COLOR, linewidth=3, alpha=0.55, solid_capstyle="butt")
    x = _x(scale, model.value)
    marker = {ENDS[0]: "<", ENDS[1]: ">"}.get(x, "o")
    sheet.mark([x], marker=marker, color=MODEL_COLOR, markeredgecolor="white", markeredgewidth=0.6, markersize=6.5)
    sheet.y += LINE
    sheet.text(BASELINE_X, _label(scale.baseline, model.unit), ha="center")
    sheet.text(WIDTH - MARGIN, _label(scale.ceiling, model.unit), ha="right")
    sheet.y += LINE


def _x(scale: Scale, value: float) -> float:
    return float(np.clip(BASELINE_X + scale.place(value) * (CEILING_X - BASELINE_X), *ENDS))


def _label(reference: Reference, unit: str) -> str:
    value, _ = with_interval(reference.value, None, None)
    return f"{reference.label} {with_unit(value, unit)}"


def _shortened(name: str) -> str:
    return name if len(name) <= NAME_LENGTH else f"{name[: NAME_LENGTH - 1]}…"
