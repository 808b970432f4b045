"""Put a clip's panels together as an animated WebP of bounded size."""

import io
from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont

from wmladder.ladder.core.wording import elapsed
from wmladder.ladder.report.clips.canvas import panel_size
from wmladder.ladder.report.clips.clip import Clip
from wmladder.ladder.report.clips.layout import grid

GUTTER = 4  # px
LABEL_HEIGHT = 24  # px
FONT = ImageFont.load_default(16)
INK = (28, 33, 40)
SHORTEST_MS = 60  # a frame; a quicker scene is shown in slow motion
HOLD_MS = 900  # on the last frame, before the clip loops
MOST_BYTES = 240_000  # so that a report's 24 clips take at most 7.7 MB as text, beside 1.5 MB of plots and tables
# Tried in turn until a clip fits: WebP's quality, and the frames from one that is kept to the next.
COMPRESSIONS = ((75, 1), (45, 1), (45, 2), (20, 2), (20, 4), (5, 8))


def animation(clip: Clip) -> bytes:
    """The context and then the future, in every panel at once. Noisy or long clips lose quality, and then frames."""
    shown = pictures(clip)
    frame_ms = max(round(1000 * float(clip["dt"])), SHORTEST_MS)
    for quality, step in COMPRESSIONS:
        kept = shown[(len(shown) - 1) % step :: step]
        encoded = _encode(kept, step * frame_ms, quality)
        if len(encoded) <= MOST_BYTES:
            break
    return encoded


def pictures(clip: Clip) -> list[Image.Image]:
    """A picture for each frame of the context and each predicted step, with its time below the panels."""
    rows = grid(clip)
    width, height = panel_size(clip["context"][-1])
    placed = {
        (column * (width + GUTTER), LABEL_HEIGHT + number * (height + LABEL_HEIGHT)): panel
        for number, row in enumerate(rows)
        for column, panel in enumerate(row)
    }
    bottom = len(rows) * (height + LABEL_HEIGHT)
    blank = Image.new("RGB", (max(left for left, _ in placed) + width, bottom + LABEL_HEIGHT), "white")
    for (left, top), panel in placed.items():
        _write(blank, left, top - LABEL_HEIGHT, panel.label)

    times = ["context: frames before the prediction"] * len(clip["context"])
    times += [elapsed(step + 1, float(clip["dt"])) for step in range(len(clip["truth"]))]
    shown = []
    for time in times:
        picture = blank.copy()
        for corner, panel in placed.items():
            picture.paste(next(panel.pictures).image, corner)
        _write(picture, 0, bottom, time)
        shown.append(picture)
    return shown


def _write(picture: Image.Image, left: int, top: int, text: str) -> None:
    ImageDraw.Draw(picture).text((left + 1, top + 3), text, INK, FONT)


def _encode(shown: Sequence[Image.Image], frame_ms: int, quality: int) -> bytes:
    first, *rest = shown
    durations = [frame_ms] * len(rest) + [HOLD_MS]
    file = io.BytesIO()
    first.save(file, "WEBP", save_all=True, append_images=rest, duration=durations, quality=quality, method=0)
    return file.getvalue()
