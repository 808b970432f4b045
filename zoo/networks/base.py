"""What the zoo's networks share: how they see a video, and how they are stored."""

import importlib
import json
from pathlib import Path
from typing import Any, Self

import torch
from safetensors import safe_open
from torch import Tensor, nn

SIZE = 64  # px a side
CONTEXT = 3  # frames
STRIDE = 2  # the models see every second frame
SPEC = {"size": SIZE, "context": CONTEXT, "stride": STRIDE, "max_batch": 64}
FAMILIES = ("unet", "diffusion", "dreamer", "lewm", "pldm")


class Network(nn.Module):
    """A world model. It learns from uint8 frames [B, T, H, W, 3], and the actions [B, T - 1, A] between them."""

    clip_length = CONTEXT + 1  # frames of a training clip
    batch_size = 32
    learning_rate = 1e-3

    def __init__(self, action_size: int) -> None:
        super().__init__()
        self.register_buffer("action_mean", torch.zeros(action_size))
        self.register_buffer("action_std", torch.ones(action_size))

    def scaled(self, actions: Any) -> Tensor:
        """Actions in units of their spread in training."""
        return (torch.as_tensor(actions) - self.action_mean) / self.action_std

    def loss(self, frames: Tensor, actions: Tensor) -> Tensor:
        raise NotImplementedError

    @classmethod
    def load(cls, checkpoint: str | Path) -> Self:
        with safe_open(checkpoint, "pt") as file:
            weights = {name: file.get_tensor(name) for name in file.offset_keys()}
        network = cls(len(weights["action_mean"]))
        network.load_state_dict(weights)
        return network.eval().requires_grad_(False)


def network_class(family: str) -> type[Network]:
    """Only the family that is asked for needs its library."""
    return importlib.import_module(f"zoo.networks.{family}").NETWORK


def read_about(checkpoint: str | Path) -> dict[str, Any]:
    """How a checkpoint was trained."""
    with safe_open(checkpoint, "pt") as file:
        return json.loads(file.metadata()["about"])


def as_video(frames: Any) -> Tensor:
    """uint8 frames [B, T, H, W, 3] as floats [B, T, 3, H, W] in [0, 1]."""
    return torch.as_tensor(frames).movedim(-1, -3) / 255


def as_frames(video: Tensor) -> Tensor:
    """Undo `as_video`, to floats [B, T, H, W, 3] in [0, 1]."""
    return video.movedim(-3, -1).float().clamp(0, 1)


def fast_arithmetic() -> torch.autocast:
    """bfloat16, on a processor that has it."""
    return torch.autocast("cpu", torch.bfloat16, enabled=bool(torch.cpu.get_capabilities().get("avx512_bf16")))
