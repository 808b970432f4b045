"""Show a stored example as one animation: truth, prediction and both tracks side by side."""

import io
from collections.abc import Iterator, Mapping

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from wmladder.envs.core.arrays import Array, Floats
from wmladder.ladder.core.wording import elapsed

# An example's arrays. Points are shares of the image's width and height.
#   context [T, H, W, 3], truth [K, H, W, 3], and predicted [K, H, W, 3] if the model gave frames
#   true_tracks [runs, K, O, 2], and predicted_tracks [samples, K, O, 2] if there are any
#   nearest_steps [K], through a probe: the step of truth whose latent is nearest, or -1 for the context's last frame
#   colors [O, 3] from 0 to 1, dt in seconds, and subject, the index of the body that the scene is about
Clip = Mapping[str, Array]

PANEL = 256  # px a side
GUTTER = 4  # px
FONT = ImageFont.load_default(14)
TRUE_TRACK_COLOR = (30, 30, 30)
READ_RADIUS = 8  # px, of a body as a probe reads it
FEW_SAMPLES = 4  # more than these are drawn with smaller dots
SHORTEST_MS = 60  # a frame; a quicker scene is shown in slow motion
HOLD_MS = 900  # on the last frame, before the clip loops


def animation(clip: Clip) -> bytes:
    """An animated WebP. In the last panel true tracks are dark lines, and predicted ones coloured dots."""
    first, *rest = _pictures(clip)
    frame_ms = max(round(1000 * float(clip["dt"])), SHORTEST_MS)
    durations = [frame_ms] * len(rest) + [HOLD_MS]
    file = io.BytesIO()
    first.save(file, "WEBP", save_all=True, append_images=rest, duration=durations, quality=75, method=0)
    return file.getvalue()


def _pictures(clip: Clip) -> Iterator[Image.Image]:
    """A picture for each frame of the context, and then for each predicted step."""
    has_prediction = "predicted" in clip
    tracks = _faded(clip["context"][-1])
    for frame in clip["context"]:
        panels = {"truth, context": frame}
        if has_prediction:
            panels["prediction"] = frame
        if "nearest_steps" in clip:
            panels |= {"what the probe reads": frame, "nearest true latent": frame}
        yield _side_by_side(panels, tracks)

    for step, frame in enumerate(clip["truth"]):
        when = elapsed(step + 1, float(clip["dt"]))
        panels = {f"truth, {when}": frame}
        if has_prediction:
            panels["prediction"] = clip["predicted"][step]
        if "nearest_steps" in clip:
            panels |= _latent_panels(clip, step)
        _extend_tracks(tracks, clip, step)
        yield _side_by_side(panels, tracks)


def _latent_panels(clip: Clip, step: int) -> dict[str, Array]:
    """The bodies where the probe reads them, and the true frame whose latent is nearest to the predicted one."""
    read = _faded(clip["context"][-1]).point(lambda level: level // 2)  # dark, as frames are at their edges
    draw = ImageDraw.Draw(read)
    for point, color in zip(clip["predicted_tracks"][0, step] * PANEL, (255 * clip["colors"]).astype(int), strict=True):
        if ((point >= 0) & (point <= PANEL)).all():  # False for NaN
            draw.circle(point.tolist(), READ_RADIUS, fill=tuple(color), outline="white")
    nearest = int(clip["nearest_steps"][step])
    frame = clip["truth"][nearest] if nearest >= 0 else clip["context"][-1]
    when = elapsed(nearest + 1, float(clip["dt"])) if nearest >= 0 else "context"
    return {"what the probe reads": np.asarray(read), f"nearest true latent, {when}": frame}


def _faded(frame: Array) -> Image.Image:
    """A frame [H, W, 3] as a pale grey panel to draw tracks on."""
    grey = (frame.mean(axis=-1) * 0.35 + 160).astype(np.uint8)
    return Image.fromarray(grey).resize((PANEL, PANEL), Image.Resampling.BILINEAR).convert("RGB")


def _extend_tracks(panel: Image.Image, clip: Clip, step: int) -> None:
    """Draw one more step of every body's tracks."""
    true = clip["true_tracks"] * PANEL
    predicted = clip.get("predicted_tracks", clip["true_tracks"]) * PANEL
    colors = (255 * clip["colors"]).astype(int).tolist()
    draw = ImageDraw.Draw(panel)
    for body, color in enumerate(colors):
        _draw_samples(draw, predicted[:, step, body], tuple(color))
        _draw_true_step(draw, true[:, :, body], step)


def _draw_samples(draw: ImageDraw.ImageDraw, points: Floats, color: tuple[int, ...]) -> None:
    """Draw a dot at each of the points [samples, 2], in px."""
    radius = 2.5 if len(points) <= FEW_SAMPLES else 1.5
    for x, y in points.tolist():
        if 0 <= x <= PANEL and 0 <= y <= PANEL:  # False for NaN
            draw.circle((x, y), radius, fill=color)


def _draw_true_step(draw: ImageDraw.ImageDraw, paths: Floats, step: int) -> None:
    """Draw one step of the paths [runs, K, 2], in px. A single path ends in a ring."""
    previous = max(step - 1, 0)
    for path in paths:
        draw.line([*path[previous].tolist(), *path[step].tolist()], fill=TRUE_TRACK_COLOR)
    runs, steps, _ = paths.shape
    if runs == 1 and step == steps - 1:
        draw.circle(paths[0, step].tolist(), 5, outline=TRUE_TRACK_COLOR)


def _side_by_side(frames: Mapping[str, Array], tracks: Image.Image) -> Image.Image:
    """One picture of the frames [H, W, 3], each under its label, and then the tracks."""
    picture = Image.new("RGB", (PANEL + len(frames) * (PANEL + GUTTER), PANEL), "white")
    for column, (label, frame) in enumerate(frames.items()):
        panel = Image.fromarray(frame).resize((PANEL, PANEL), Image.Resampling.NEAREST)
        _paste(picture, column, panel, label, "white")
    _paste(picture, len(frames), tracks, "tracks", "black")
    return picture


def _paste(picture: Image.Image, column: int, panel: Image.Image, label: str, label_color: str) -> None:
    left = column * (PANEL + GUTTER)
    picture.paste(panel, (left, 0))
    ImageDraw.Draw(picture).text((left + 8, 6), label, label_color, FONT)
