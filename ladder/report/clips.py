"""Show a stored example as one animation: truth, prediction and both tracks side by side."""

import io
from collections.abc import Mapping

import numpy as np
from PIL import Image, ImageDraw

from wmladder.envs.arrays import Array, Floats
from wmladder.envs.scene import FRAME_DT

PANEL = 256  # px a side
GUTTER = 4  # px
HOLD_MS = 900  # on the last frame, before the clip loops


def animation(clip: Mapping[str, Array]) -> bytes:
    """An animated WebP. In the third panel true tracks are dark lines, and predicted ones coloured dots."""
    context, truth = clip["context"], clip["truth"]
    predicted = clip.get("predicted", np.full_like(truth, 128))
    colors = [tuple(color) for color in (255 * clip["colors"]).astype(int).tolist()]
    faded = (context[-1].mean(axis=-1) * 0.35 + 160).astype(np.uint8)
    tracks = Image.fromarray(faded).resize((PANEL, PANEL), Image.Resampling.BILINEAR).convert("RGB")
    pictures = [_row(frame, frame, tracks, "context") for frame in context]
    for step in range(len(truth)):
        _extend_tracks(
            tracks, clip["true_tracks"] * PANEL, clip.get("predicted_tracks", clip["true_tracks"]) * PANEL, colors, step
        )
        pictures.append(_row(truth[step], predicted[step], tracks, f"+{(step + 1) * FRAME_DT:.1f} s"))
    durations = [round(1000 * FRAME_DT)] * (len(pictures) - 1) + [HOLD_MS]
    file = io.BytesIO()
    pictures[0].save(file, "WEBP", save_all=True, append_images=pictures[1:], duration=durations, quality=75, method=0)
    return file.getvalue()


def _extend_tracks(
    image: Image.Image, true: Floats, predicted: Floats, colors: list[tuple[int, ...]], step: int
) -> None:
    draw = ImageDraw.Draw(image)
    for body, color in enumerate(colors):
        for x, y in predicted[:, step, body].tolist():
            if 0 <= x <= PANEL and 0 <= y <= PANEL:  # false for NaN
                draw.circle((x, y), 2.5 if len(predicted) <= 4 else 1.5, fill=color)
        for run in true[:, max(step - 1, 0) : step + 1, body].tolist():
            draw.line([*run[0], *run[-1]], fill=(30, 30, 30))
        if len(true) == 1 and step == true.shape[1] - 1:
            draw.circle(true[0, step, body].tolist(), 5, outline=(30, 30, 30))


def _row(truth: Array, predicted: Array, tracks: Image.Image, label: str) -> Image.Image:
    row = Image.new("RGB", (3 * PANEL + 2 * GUTTER, PANEL), "white")
    for column, frame in enumerate((truth, predicted)):
        row.paste(
            Image.fromarray(frame).resize((PANEL, PANEL), Image.Resampling.NEAREST),
            (column * (PANEL + GUTTER), 0),
        )
    row.paste(tracks, (2 * (PANEL + GUTTER), 0))
    draw = ImageDraw.Draw(row)
    for column, (text, ink) in enumerate(((f"truth, {label}", "white"), ("prediction", "white"), ("tracks", "black"))):
        draw.text((column * (PANEL + GUTTER) + 8, 6), text, fill=ink, font_size=14)
    return row
