"""Decode clips that were saved as npy or npz files."""

import math
import zipfile
from pathlib import Path
from typing import IO

import numpy as np

from wmladder.envs.core.arrays import Array, Frames
from wmladder.ladder.models.outputs import to_bytes
from wmladder.ladder.models.predictions.clip import ALPHA_NOTE, MAX_PIXELS, MAX_SIDE, Clip, Unusable, require_size

MAX_BYTES = 4 * MAX_PIXELS
RGB = 3  # channels
RGBA = 4  # channels
CHANNELS_LAST = 3  # the colour axis of [N, H, W, C]
CHANNEL_AXES = (CHANNELS_LAST, 1, 0)  # where the colour axis may be, likeliest first

BYTE_RANGE = (0, 255)
FLOAT_RANGES = ((0, 1), (-1, 1), BYTE_RANGE)  # (black, white), narrowest first
OVERSHOOT = 0.1  # share of white by which a decoder's output may leave its range
MIN_BYTE_PEAK = 16  # floats that peak below this are more likely normalised than dark frames in [0, 255]


def read_array(path: Path) -> Array:
    """Read an npy file, or from an npz file its only array or the one called `frames`."""
    if not zipfile.is_zipfile(path):
        with path.open("rb") as file:
            return _read_npy(file)
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        if len(names) == 1:
            name = names[0]
        elif "frames.npy" in names:
            name = "frames.npy"
        else:
            raise Unusable(f"holds {len(names)} arrays; call the predicted one 'frames'")
        with archive.open(name) as member:
            return _read_npy(member)


def _read_npy(file: IO[bytes]) -> Array:
    """Read an array, after checking its type and size from its header."""
    version = np.lib.format.read_magic(file)
    if version == (1, 0):
        shape, _, dtype = np.lib.format.read_array_header_1_0(file)
    else:
        shape, _, dtype = np.lib.format.read_array_header_2_0(file)
    if dtype.kind not in "uif":
        raise Unusable(f"holds {dtype} values; save one array of numbers, without pickle")
    if math.prod(shape) * dtype.itemsize > MAX_BYTES or max(shape, default=0) > MAX_SIDE:
        raise Unusable(f"is {list(shape)} of {dtype}; the limits are {MAX_SIDE:,} an axis and {MAX_BYTES:,} bytes")
    file.seek(0)
    return np.lib.format.read_array(file, allow_pickle=False)


def decode_array(path: Path) -> Clip:
    """Read an array of frames in any common layout and range, as uint8 [N, H, W, 3]."""
    array = read_array(path)
    saved_shape = list(array.shape)
    notes = []
    if array.ndim == 5 and len(array) == 1:  # a batch of one clip
        array = array[0]
    elif array.ndim == 3:  # a single frame
        array = array[None]
    channel_axis = _channel_axis(array, saved_shape)
    if channel_axis != CHANNELS_LAST:
        array = np.moveaxis(array, channel_axis, CHANNELS_LAST)
        notes.append("channels were moved last")
    count, height, width, channels = array.shape
    require_size(count, height, width)
    if channels == RGBA:
        array = array[..., :RGB]
        notes.append(ALPHA_NOTE)
    if array.dtype != np.uint8:
        array, note = _rescale_to_bytes(array)
        notes.append(note)
    return Clip(np.ascontiguousarray(array), notes=tuple(notes))


def _channel_axis(array: Array, saved_shape: list[int]) -> int:
    """Find which of an array's four axes is colour."""
    candidates = []
    if array.ndim == 4:
        candidates = [axis for axis in CHANNEL_AXES if array.shape[axis] in (RGB, RGBA)]
    if not candidates or array.size == 0:
        raise Unusable(f"is {saved_shape}; save [frames, height, width, 3]")
    if candidates == [1, 0] and array.shape[:2] == (RGB, RGBA):
        raise Unusable(f"is {saved_shape}, in which either of the first two axes could be colour; put channels last")
    return candidates[0]


def _rescale_to_bytes(array: Array) -> tuple[Frames, str]:
    """Convert frames to uint8, and return a note on the range that they were taken to have."""
    low = float(array.min())
    high = float(array.max())
    value_range = _value_range(low, high, is_float=array.dtype.kind == "f")
    if value_range is None:
        raise Unusable(f"has values from {low:.3g} to {high:.3g}; use uint8, or floats in [0, 1] or [-1, 1]")
    black, white = value_range
    frames = to_bytes((array.astype(np.float32) - black) / (white - black))
    note = f"values were read as lying in [{black}, {white}]"
    if low < black or high > white:
        note += ", and clipped to that"
    return frames, note


def _value_range(low: float, high: float, *, is_float: bool) -> tuple[int, int] | None:
    """Return the narrowest usual (black, white) that holds values from `low` to `high`, or None."""
    ranges = FLOAT_RANGES if is_float else (BYTE_RANGE,)
    for black, white in ranges:
        margin = OVERSHOOT * white
        if black - margin <= low and high <= white + margin:
            if is_float and (black, white) == BYTE_RANGE and 0 < high < MIN_BYTE_PEAK:
                return None
            return black, white
    return None
