"""Resizing frames. The field of view stays the same, so another aspect ratio stretches it."""

import numpy as np
from PIL import Image

from wmladder.envs.core.arrays import Frames


def resize(frames: Frames, size: tuple[int, int]) -> Frames:
    """Bring [..., H, W, 3] to (height, width): block means for whole factors, else anti-aliased bicubic."""
    height, width = frames.shape[-3:-1]
    if (height, width) == size:
        return frames
    whole = height % size[0] == 0 and width % size[1] == 0
    resized = np.empty((*frames.shape[:-3], *size, 3), np.uint8)
    for index in np.ndindex(frames.shape[:-3]):
        image = Image.fromarray(frames[index])
        if whole:
            resized[index] = np.asarray(image.reduce((width // size[1], height // size[0])))
        else:
            resized[index] = np.asarray(image.resize(size[::-1], Image.Resampling.BICUBIC))
    return resized
