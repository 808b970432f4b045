"""Decode clips that were saved as numbered images, or as an animated GIF or PNG."""

import re
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageSequence

from wmladder.envs.core.arrays import Floats, Frames
from wmladder.ladder.models.predictions.clip import ALPHA_NOTE, Clip, Unusable, require_size
from wmladder.ladder.models.predictions.layout import IMAGES, visible_entries

MS_PER_SECOND = 1000
# A frame that lasts less than this many times the shortest is a single one. GIF rounds 33 ms to 30 or 40.
SINGLE_FRAME_RATIO = 1.5


def numbered_images(folder: Path) -> list[Path]:
    """List a folder's images in the order of the last number in their names, which must be consecutive."""
    numbered = []
    for path in visible_entries(folder):
        numbers = re.findall(r"[0-9]+", path.stem)
        if numbers and path.suffix.lower() in IMAGES:
            numbered.append((int(numbers[-1]), path))
    if not numbered:
        raise Unusable("holds no numbered PNG or JPEG frames")
    numbered.sort()
    first_number, _ = numbered[0]
    for expected, (number, path) in enumerate(numbered, start=first_number):
        if number > expected:
            raise Unusable(f"lacks frame {expected}")
        if number < expected:
            raise Unusable(f"has two frames numbered as {path.name} is")
    return [path for _, path in numbered]


def decode_images(paths: list[Path]) -> Clip:
    """Decode still images of one size, as one frame each."""
    frames = []
    notes: tuple[str, ...] = ()
    for path in paths:
        with _open_image(path) as image:
            require_size(len(paths), image.height, image.width)
            frames.append(np.asarray(image.convert("RGB")))
            if "A" in image.mode:
                notes = (ALPHA_NOTE,)
        if frames[-1].shape != frames[0].shape:
            raise Unusable(f"has frames of different sizes, such as {paths[0].name} and {path.name}")
    return Clip(np.stack(frames), notes=notes)


def decode_animation(path: Path, horizon: int, dt: float) -> Clip:
    """Decode a GIF or PNG, and restore the equal frames that its writer merged into one that lasts longer.

    Args:
        path: The file, which may also be a still image.
        horizon: The number of frames that were asked for.
        dt: The scene's seconds a frame.
    """
    frames, durations_ms = _read_animation(path)
    is_one_frame_as_asked = len(frames) == 1 and horizon == 1
    if is_one_frame_as_asked or not durations_ms.all():
        return Clip(frames)
    frame_ms = _frame_duration(durations_ms, horizon, MS_PER_SECOND * dt)
    repeats = np.rint(durations_ms / frame_ms).astype(int)
    height, width = frames.shape[1:3]
    require_size(int(repeats.sum()), height, width)
    notes: tuple[str, ...] = ()
    if (repeats > 1).any():
        notes = ("frames that the file had merged were repeated",)
    return Clip(frames.repeat(repeats, axis=0), MS_PER_SECOND / frame_ms, notes)


def _read_animation(path: Path) -> tuple[Frames, Floats]:
    """Return the stored frames [N, H, W, 3] and how long each is shown [N], in ms. A still image lasts 0 ms."""
    frames = []
    durations_ms = []
    with _open_image(path) as image:
        require_size(getattr(image, "n_frames", 1), image.height, image.width)
        for frame in ImageSequence.Iterator(image):
            frames.append(np.asarray(frame.convert("RGB")))
            durations_ms.append(frame.info.get("duration", 0))
    return np.stack(frames), np.array(durations_ms, float)


def _frame_duration(durations_ms: Floats, horizon: int, scene_frame_ms: float) -> float:
    """Infer how long one frame lasted before any were merged, in ms, from the stored frames' durations [N]."""
    is_single = durations_ms < SINGLE_FRAME_RATIO * durations_ms.min()
    shortest_ms: float = durations_ms[is_single].mean()
    if np.rint(durations_ms / shortest_ms).sum() >= horizon:
        return shortest_ms
    # That leaves too few frames, so even the shortest may be a merged one.
    if len(durations_ms) == 1:
        total_ms: float = durations_ms.sum()
        return total_ms / horizon
    if (durations_ms % scene_frame_ms == 0).all():
        return scene_frame_ms
    return shortest_ms


def _open_image(path: Path) -> Image.Image:
    # The callers check the size themselves.
    with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
        return Image.open(path, formats=("PNG", "JPEG", "GIF"))
