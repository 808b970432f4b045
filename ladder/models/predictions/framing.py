"""Find the scene within a frame of another shape: stretched over all of it, or between bars."""

import numpy as np

from wmladder.envs.core.arrays import Frames
from wmladder.ladder.core.resize import resize

BAR_LEVELS = 12  # of 255, by which a bar's pixels may differ from its colour
BAR_BLEED = 2  # px at a bar's inner edge, which compression smears
COMPARED_AT = (32, 32)


def crop_bars(frames: Frames, context: Frames) -> Frames:
    """Cut [N, H, W, 3] to a square between plain bars, if that looks more like the context than the whole does."""
    height, width = frames.shape[1:3]
    if height == width:
        return frames
    tall = frames if height > width else frames.swapaxes(1, 2)
    side, spare = min(height, width), abs(height - width)
    candidates = [frames]
    for start in {spare // 2, spare - spare // 2, 0}:  # centred, or padded at the end
        bars = np.concatenate([tall[0, : max(start - BAR_BLEED, 0)], tall[0, start + side + BAR_BLEED :]])
        if bars.size and np.quantile(np.abs(bars - np.median(bars, axis=(0, 1))), 0.99) <= BAR_LEVELS:
            square = tall[:, start : start + side]
            candidates.append(square if height > width else square.swapaxes(1, 2))
    wanted = resize(context, COMPARED_AT).astype(int)
    return min(candidates, key=lambda clip: float(np.abs(resize(clip[0], COMPARED_AT) - wanted).mean()))
