"""The network. Its points are (column, row) as shares of the image's sides, and nearness in widths of the view."""

import numpy as np
import torch
from torch import Tensor, nn

from wmladder.envs.core.arrays import Floats
from wmladder.envs.core.scene import Scene

SIZE = 64  # px a side
CELLS = 16  # a side of its heat maps
WIDTH = 32  # channels


def _layer(inputs: int, outputs: int, kernel: int, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    conv = nn.Conv2d(inputs, outputs, kernel, stride, dilation * ((kernel - 1) // 2), dilation, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Keypoints(nn.Module):
    """Each cell votes for where each part is, with a weight."""

    def __init__(self, parts: int) -> None:
        super().__init__()
        self.near = nn.Sequential(_layer(3, 16, 4, 2), _layer(16, WIDTH, 4, 2))
        self.place = nn.Linear(2, WIDTH)
        self.far = nn.ModuleList(_layer(WIDTH, WIDTH, 3, 1, dilation) for dilation in (1, 2, 3))
        self.head = nn.Conv2d(WIDTH, 4 * parts, 1)
        self.sure = nn.Parameter(torch.zeros(parts))

    def forward(self, frames: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """From [B, SIZE, SIZE, 3] in [0, 255]: points [B, O, 3], logits of being there [B, O], and log heat."""
        grid = cell_centres()
        features = self.near(frames.permute(0, 3, 1, 2) / 64 - 2)
        features = features + self.place(grid - 0.5).T.reshape(-1, CELLS, CELLS)
        for layer in self.far:
            features = features + layer(features)
        heat, *votes = self.head(features).contiguous().view(len(frames), 4, -1, CELLS**2).unbind(1)
        total = heat.logsumexp(dim=-1)
        logs = heat - total[..., None]
        weights = logs.exp()
        shifts = torch.stack([(weights * vote).sum(dim=-1) for vote in votes], dim=-1) / CELLS
        return nn.functional.pad(weights @ grid, (0, 1)) + shifts, total + self.sure - 6, logs


def cell_centres() -> Tensor:
    """[CELLS * CELLS, (column, row)]"""
    line = (torch.arange(CELLS) + 0.5) / CELLS
    return torch.cartesian_prod(line, line).flip(-1)


def to_points(scene: Scene, positions: Floats) -> Floats:
    """The network's points [..., 3] for positions [..., 3]."""
    camera = scene.camera
    return np.concatenate([camera.project(positions, (1, 1)), positions[..., 2:] / camera.width], axis=-1)


def to_positions(scene: Scene, points: Floats) -> Floats:
    """Undo `to_points`."""
    return scene.camera.unproject(points[..., :2], points[..., 2] * scene.camera.width)
