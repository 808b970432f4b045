"""The optional perceptual score: how far apart two frames' DINOv2 features are. No verdict rests on it."""

from functools import cache
from typing import Any

import numpy as np

from wmladder.envs.core.arrays import Frames
from wmladder.envs.core.errors import InputError, need_extra
from wmladder.ladder.core.resize import resize

MODEL = "facebook/dinov2-small"
SIZE = (112, 112)  # px; 8 by 8 patches
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # of ImageNet, as the model expects


@cache
def network() -> Any:
    need_extra("torch", "perceptual")
    need_extra("transformers", "perceptual")
    from transformers import AutoModel

    try:
        return AutoModel.from_pretrained(MODEL, use_safetensors=True).eval()
    except OSError as error:
        raise InputError(
            f"Cannot load {MODEL} ({error}). Connect to Hugging Face once, or leave --perceptual out."
        ) from None


def feature_distance(first: Frames, second: Frames) -> float:
    """One less the cosine between like patches' features, averaged over the patches of [T, H, W, 3]."""
    import torch

    pixels = (resize(np.concatenate([first, second]), SIZE) / 255 - MEAN) / STD
    with torch.no_grad():
        tokens = network()(torch.from_numpy(pixels).float().permute(0, 3, 1, 2)).last_hidden_state[:, 1:]
    return max(1 - float(torch.cosine_similarity(tokens[: len(first)], tokens[len(first) :], dim=-1).mean()), 0.0)


def perceptual_distance(predicted: Frames, truth: Frames) -> float:
    """The feature distance between two futures [K, H, W, 3], in the last frame of each half."""
    last = len(truth) - 1
    steps = [last // 2, last]
    return feature_distance(predicted[steps], truth[steps])
