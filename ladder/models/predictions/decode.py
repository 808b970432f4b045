"""Turn one file, or one folder of images, into frames. Sizes are checked from headers, before anything is decoded."""

import math
import re
import subprocess
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import imageio_ffmpeg
import numpy as np
from PIL import Image, ImageSequence

from wmladder.envs.core.arrays import Array, Frames
from wmladder.envs.tabletop.scene import FRAME_DT
from wmladder.ladder.models.outputs import to_bytes
from wmladder.ladder.models.predictions.layout import ARRAYS, IMAGES, VIDEOS, visible_entries
from wmladder.scenarios.store.archive import DAMAGE

MAX_SIDE = 4096  # px
MAX_FRAMES = 1024
MAX_PIXELS = 400_000_000  # over a clip's frames
MIN_SIDE = 32  # px
OVERSHOOT = 0.1  # share of a float range by which a decoder's output may leave it
# A file that only claims to be a video, such as a playlist, must not make ffmpeg open anything else.
ONLY_THIS_FILE = ("-protocol_whitelist", "file", "-format_whitelist", "mov,mp4,matroska,webm")


class Unusable(Exception):
    """A file cannot be scored. The message is the cause, and follows the file's name."""


@dataclass(frozen=True)
class Clip:
    frames: Frames  # [N, H, W, 3]
    fps: float | None = None  # as the file labels it
    notes: tuple[str, ...] = ()  # what was done to it, each completing "In 3 clips, ..."


def decode(path: Path, horizon: int) -> Clip:
    """`horizon` only settles what a GIF's merged frames stand for."""
    ending = path.suffix.lower()
    try:
        if path.is_dir():
            return _images(_numbered(path))
        if not path.stat().st_size:
            raise Unusable("is empty")
        if ending in ARRAYS:
            return _array(read_array(path))
        if ending in VIDEOS:
            return _video(path)
        return _images([path]) if ending in (".jpg", ".jpeg") else _animation(path, horizon)
    except (*DAMAGE, SyntaxError, Image.DecompressionBombError) as error:
        raise Unusable(f"is cut off or damaged ({error})") from None


def _require_size(count: int, height: int, width: int) -> None:
    if count > MAX_FRAMES or max(height, width) > MAX_SIDE or count * height * width > MAX_PIXELS:
        raise Unusable(
            f"has {count:,} frames of {height}x{width}, and the limits are {MAX_FRAMES:,} frames, {MAX_SIDE:,} px "
            f"a side and {MAX_PIXELS:,} pixels in all"
        )
    if min(height, width) < MIN_SIDE:
        raise Unusable(f"has frames of {height}x{width}, and at least {MIN_SIDE} px a side are needed")


def read_array(path: Path) -> Array:
    if not zipfile.is_zipfile(path):
        with path.open("rb") as file:
            return _read_npy(file)
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        if len(names) != 1 and "frames.npy" not in names:
            raise Unusable(f"holds {len(names)} arrays; call the predicted one 'frames'")
        with archive.open(names[0] if len(names) == 1 else "frames.npy") as member:
            return _read_npy(member)


def _read_npy(file: IO[bytes]) -> Array:
    npy = np.lib.format
    shape, _, dtype = (npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0)(file)
    if dtype.kind not in "uif":
        raise Unusable(f"holds {dtype} values; save one array of numbers, without pickle")
    if math.prod(shape) * dtype.itemsize > 4 * MAX_PIXELS or max(shape, default=0) > MAX_SIDE:
        raise Unusable(f"is {list(shape)} of {dtype}; the limits are {MAX_SIDE:,} an axis and {4 * MAX_PIXELS:,} bytes")
    file.seek(0)
    return npy.read_array(file, allow_pickle=False)


def _array(array: Array) -> Clip:
    notes, shape = [], list(array.shape)
    array = array[0] if array.ndim == 5 and len(array) == 1 else array[None] if array.ndim == 3 else array
    channels = [axis for axis in (3, 1, 0) if array.ndim == 4 and array.shape[axis] in (3, 4)]
    if not channels or not array.size:
        raise Unusable(f"is {shape}; save [frames, height, width, 3]")
    if channels == [1, 0] and array.shape[:2] == (3, 4):
        raise Unusable(f"is {shape}, in which either of the first two axes could be colour; put channels last")
    if channels[0] != 3:
        array = np.moveaxis(array, channels[0], 3)
        notes.append("channels were moved last")
    _require_size(*array.shape[:3])
    if array.shape[3] == 4:
        array = array[..., :3]
        notes.append("an alpha channel was dropped")
    if array.dtype != np.uint8:
        low, high = float(array.min()), float(array.max())
        ranges = [(0, 1), (-1, 1), (0, 255)] if array.dtype.kind == "f" else [(0, 255)]
        fits = [(a, b) for a, b in ranges if a - OVERSHOOT * b <= low and high <= b + OVERSHOOT * b]
        if not fits or (fits[0] == (0, 255) and array.dtype.kind == "f" and 0 < high < 16):
            raise Unusable(f"has values from {low:.3g} to {high:.3g}; use uint8, or floats in [0, 1] or [-1, 1]")
        (a, b), *_ = fits
        array = to_bytes((array.astype(np.float32) - a) / (b - a))
        notes.append(f"values were read as lying in [{a}, {b}]" + ", and clipped to that" * (low < a or high > b))
    return Clip(np.ascontiguousarray(array), notes=tuple(notes))


def _video(path: Path) -> Clip:
    """One run of ffmpeg: it prints the header, and waits on the pipe while the sizes are checked."""
    start = [imageio_ffmpeg.get_ffmpeg_exe(), "-hide_banner", "-nostdin", "-nostats", "-xerror", "-threads", "1"]
    source = [*ONLY_THIS_FILE, "-max_pixels", str(MAX_SIDE**2), "-i", f"file:{path}", "-map", "0:v:0"]
    # PPM states each frame's size, so a rotated or resized stream cannot be misread.
    target = ["-fps_mode", "passthrough", "-pix_fmt", "rgb24", "-c:v", "ppm", "-f", "image2pipe", "-"]
    with subprocess.Popen(start + source + target, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as ffmpeg:
        assert ffmpeg.stdout is not None and ffmpeg.stderr is not None
        try:
            fps = _video_header(ffmpeg.stderr)
            frames = list(_ppm_frames(ffmpeg.stdout))
            complaint = ffmpeg.stderr.read().decode(errors="replace")
        except BaseException:
            ffmpeg.kill()
            raise
    if ffmpeg.returncode or not frames or "ended prematurely" in complaint:
        raise Unusable("is cut off or damaged (ffmpeg could not decode all of it)")
    return Clip(np.stack(frames), fps)


def _video_header(log: IO[bytes]) -> float | None:
    seconds = 0.0
    for line in (raw.decode(errors="replace") for raw in log):
        if found := re.match(r"\s*Duration: (\d+):(\d+):([\d.]+)", line):
            seconds = 3600 * int(found[1]) + 60 * int(found[2]) + float(found[3])
        if found := re.search(r"Picture size (\d+)x(\d+) exceeds", line):
            _require_size(1, int(found[2]), int(found[1]))
        if found := re.match(r"\s*Stream #.*: Video: .*, (\d+)x(\d+)", line):
            rate = re.search(r"([\d.]+) (?:fps|tbr)", line)
            fps = float(rate[1]) if rate else None
            _require_size(max(round(seconds * (fps or 0)), 1), int(found[2]), int(found[1]))
            return fps
    raise Unusable("is cut off or damaged (ffmpeg found no video in it)")


def _ppm_frames(pipe: IO[bytes]) -> Iterator[Frames]:
    count = 0
    while pipe.readline():
        (width, height), _, count = map(int, pipe.readline().split()), pipe.readline(), count + 1
        _require_size(count, height, width)
        yield np.frombuffer(pipe.read(height * width * 3), np.uint8).reshape(height, width, 3)


def _numbered(folder: Path) -> list[Path]:
    """Images in the order of the last number in their names."""
    images = [path for path in visible_entries(folder) if path.suffix.lower() in IMAGES]
    numbered = sorted((int(found[-1]), path) for path in images if (found := re.findall(r"[0-9]+", path.stem)))
    if not numbered:
        raise Unusable("holds no numbered PNG or JPEG frames")
    for place, (number, path) in enumerate(numbered, numbered[0][0]):
        if number != place:
            raise Unusable(f"lacks frame {place}" if number > place else f"has two frames numbered as {path.name} is")
    return [path for _, path in numbered]


def _images(paths: list[Path]) -> Clip:
    frames, alpha = [], False
    for path in paths:
        with _open_image(path) as image:
            _require_size(len(paths), image.height, image.width)
            frames.append(np.asarray(image.convert("RGB")))
            alpha |= "A" in image.mode
        if frames[-1].shape != frames[0].shape:
            raise Unusable(f"has frames of different sizes, such as {paths[0].name} and {path.name}")
    return Clip(np.stack(frames), notes=("an alpha channel was dropped",) * alpha)


def _open_image(path: Path) -> Image.Image:
    with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
        return Image.open(path, formats=("PNG", "JPEG", "GIF"))


def _animation(path: Path, horizon: int) -> Clip:
    """A GIF or PNG. Their writers merge equal frames into one that lasts longer."""
    with _open_image(path) as image:
        _require_size(getattr(image, "n_frames", 1), image.height, image.width)
        shown = [(np.asarray(f.convert("RGB")), f.info.get("duration", 0)) for f in ImageSequence.Iterator(image)]
    frames, durations = np.stack([frame for frame, _ in shown]), np.array([ms for _, ms in shown], float)
    if not durations.all() or len(frames) == horizon == 1:
        return Clip(frames)
    unit = durations[durations < 1.5 * durations.min()].mean()  # GIF rounds 33 ms to 30 or 40
    if np.rint(durations / unit).sum() < horizon:  # even the shortest frame is a merged one
        ours = 1000 * FRAME_DT
        unit = durations.sum() / horizon if len(frames) == 1 else unit if (durations % ours).any() else ours
    repeats = np.rint(durations / unit).astype(int)
    _require_size(int(repeats.sum()), *frames.shape[1:3])
    notes = ("frames that the file had merged were repeated",) * bool((repeats > 1).any())
    return Clip(frames.repeat(repeats, axis=0), 1000 / unit, notes)
