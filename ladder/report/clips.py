"""Show a stored example as one animation: truth, prediction and both tracks side by side."""

import io
from collections.abc import Mapping

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from wmladder.envs.core.arrays import Array, Floats
from wmladder.ladder.core.wording import elapsed

PANEL = 256  # px a side
GUTTER = 4  # px
FONT = ImageFont.load_default(14)
SHORTEST_MS = 60  # a frame; a quicker scene is shown in slow motion
HOLD_MS = 900  # on the last frame, before the clip loops


def animation(clip: Mapping[str, Array]) -> bytes:
    """An animated WebP. In the last panel true tracks are dark lines, and predicted ones coloured dots."""
    context, truth, dt = clip["context"], clip["truth"], float(clip["dt"])
    colors = [tuple(color) for color in (255 * clip["colors"]).astype(int).tolist()]
    faded = (context[-1].mean(axis=-1) * 0.35 + 160).astype(np.uint8)
    tracks = Image.fromarray(faded).resize((PANEL, PANEL), Image.Resampling.BILINEAR).convert("RGB")
    dots, pictures = clip.get("predicted_tracks", clip["true_tracks"]) * PANEL, []
    for step in range(-len(context), len(truth)):
        when = elapsed(step + 1, dt) if step >= 0 else "context"
        panels = {f"truth, {when}": (context if step < 0 else truth)[step]}
        if "predicted" in clip:
            panels["prediction"] = (context if step < 0 else clip["predicted"])[step]
        if step >= 0:
            _extend_tracks(tracks, clip["true_tracks"] * PANEL, dots, colors, step)
        pictures.append(_row(panels, tracks))
    durations = [max(round(1000 * dt), SHORTEST_MS)] * (len(pictures) - 1) + [HOLD_MS]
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


def _row(panels: Mapping[str, Array], tracks: Image.Image) -> Image.Image:
    row = Image.new("RGB", (PANEL + len(panels) * (PANEL + GUTTER), PANEL), "white")
    images = {
        text: Image.fromarray(frame).resize((PANEL, PANEL), Image.Resampling.NEAREST) for text, frame in panels.items()
    }
    for column, (text, image) in enumerate((images | {"tracks": tracks}).items()):
        row.paste(image, (column * (PANEL + GUTTER), 0))
        ImageDraw.Draw(row).text(
            (column * (PANEL + GUTTER) + 8, 6), text, "black" if image is tracks else "white", FONT
        )
    return row
