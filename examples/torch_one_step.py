"""A torch network that predicts one frame a call. wmladder feeds each prediction back in.

wmladder check model examples/torch_one_step.py:load
"""

import torch
from torch import nn

import wmladder


class Network(nn.Module):
    """It stands for yours. Untrained, it repeats the last frame with a little noise."""

    def __init__(self):
        super().__init__()
        self.change = nn.Conv2d(2 * 3 + 2, 3, kernel_size=3, padding=1)

    def forward(self, frames, action):  # [B, 2, 3, 64, 64] in [-1, 1], and [B, 2]
        planes = action[:, :, None, None].expand(-1, -1, 64, 64)
        change = self.change(torch.cat([frames.flatten(1, 2), planes], dim=1))
        return frames[:, -1] + 0.01 * change


def load():
    torch.manual_seed(0)  # load your weights here instead
    spec = {"size": (64, 64), "context": 2, "stochastic": False}
    return wmladder.TorchModel(Network(), spec, layout="BTCHW", value_range=(-1, 1), one_step=True)
