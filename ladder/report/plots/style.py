"""How all plots look, and turning a drawing into files."""

import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from wmladder.envs.core.arrays import Floats

# Okabe and Ito's colours, which colour-blind readers can tell apart. Series also differ in dashes or markers.
MODEL_COLOR = "#0072B2"
FLOOR_COLOR = "#777777"
OBSERVER_COLOR = "#000000"
BASELINE_COLORS = ("#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
PALETTE = (MODEL_COLOR, *BASELINE_COLORS, OBSERVER_COLOR)
BASELINE_DASHES = ("--", "-.", (0, (5, 1, 1, 1, 1, 1)), ":")
MARKERS = "o^svDPX"
JITTER = 0.22  # rows, either way
WIDTH = 5  # inches
STYLE: Any = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "svg.fonttype": "none",
    "svg.hashsalt": "wmladder",
    "pdf.fonttype": 42,
    "text.parse_math": False,
    "text.usetex": False,
}
# Each format's metadata. Without a date, equal plots are equal files.
METADATA: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def axis_label(quantity: str, unit: str) -> str:
    """A quantity with its unit in brackets, if it has one."""
    if unit:
        return f"{quantity} ({unit})"
    return quantity


def jitter(count: int) -> Floats:
    """[count] offsets that spread a row's dots apart. They are the same on every call."""
    return np.random.default_rng(0).uniform(-JITTER, JITTER, count)


@contextmanager
def house_style() -> Iterator[None]:
    """Make and save figures within this. A letter that the font lacks is no fault, since SVG keeps text as text."""
    with mpl.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def figure_files(figure: Figure) -> dict[str, bytes]:
    """A figure as SVG and as PDF, by extension."""
    files = {}
    for extension, metadata in METADATA.items():
        file = io.BytesIO()
        figure.savefig(file, format=extension, metadata=metadata)
        figure.set_layout_engine("none")  # laying out once is enough, and it is half of the time
        files[extension] = file.getvalue()
    return files


def render(draw: Callable[[Axes], None], height: float = 3.1) -> dict[str, bytes]:
    """One plot, `height` inches high, as SVG and as PDF, by extension."""
    with house_style():
        figure = Figure(figsize=(WIDTH, height), layout="constrained")
        draw(figure.add_subplot())
        return figure_files(figure)
