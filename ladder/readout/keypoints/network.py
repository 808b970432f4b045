"""The keypoint network, which finds a task's parts in a frame.

A point is (column, row, depth): the first two as shares of the image's sides, and the last in widths of the view.
"""

import numpy as np
import torch
from torch import Tensor, nn

from wmladder.envs.core.arrays import Floats
from wmladder.envs.core.scene import Scene

SIZE = 64  # px a side
CELLS = 16  # a side of its heat maps
WIDTH = 32  # channels
PRESENCE_OFFSET = 6  # logits; a little above log(CELLS**2), so that a heat map of zeros means that a part is absent


def _layer(inputs: int, outputs: int, kernel: int, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    """A padded convolution, batch normalisation and a ReLU."""
    padding = dilation * ((kernel - 1) // 2)
    conv = nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Keypoints(nn.Module):
    """A small convolutional network. Each cell of a grid votes for where each part is, weighted by a heat map.

    Attributes:
        near: The layers that reduce a frame to features on the grid.
        place: The embedding of each cell's position.
        far: Dilated residual layers, which widen the receptive field.
        head: For each cell and part, the heat and an offset along the three axes of a point.
        sure: Each part's bias on the logit of being present, [O].
    """

    def __init__(self, parts: int) -> None:
        super().__init__()
        self.near = nn.Sequential(_layer(3, 16, kernel=4, stride=2), _layer(16, WIDTH, kernel=4, stride=2))
        self.place = nn.Linear(2, WIDTH)
        self.far = nn.ModuleList(_layer(WIDTH, WIDTH, kernel=3, dilation=dilation) for dilation in (1, 2, 3))
        self.head = nn.Conv2d(WIDTH, 4 * parts, 1)
        self.sure = nn.Parameter(torch.zeros(parts))

    def forward(self, frames: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Find the parts in frames [B, SIZE, SIZE, 3] in [0, 255].

        Returns:
            The points [B, O, 3], the logits of being present [B, O], and the log heat maps [B, O, CELLS * CELLS].
        """
        grid = cell_centres()
        images = frames.permute(0, 3, 1, 2) / 64 - 2  # in [-2, 2]
        features = self.near(images)
        features = features + self.place(grid - 0.5).T.reshape(-1, CELLS, CELLS)
        for layer in self.far:
            features = features + layer(features)
        maps = self.head(features).contiguous().view(len(frames), 4, -1, CELLS**2)
        heat, *offset_maps = maps.unbind(1)

        total_heat = heat.logsumexp(dim=-1)
        log_heat = heat - total_heat[..., None]
        weights = log_heat.exp()
        offsets = torch.stack([(weights * offset).sum(dim=-1) for offset in offset_maps], dim=-1) / CELLS
        mean_cells = nn.functional.pad(weights @ grid, (0, 1))  # at depth 0
        points = mean_cells + offsets
        logits = total_heat + self.sure - PRESENCE_OFFSET
        return points, logits, log_heat


def cell_centres() -> Tensor:
    """The centres of the grid's cells as shares of the image's sides, [CELLS * CELLS, (column, row)]."""
    line = (torch.arange(CELLS) + 0.5) / CELLS
    return torch.cartesian_prod(line, line).flip(-1)


def to_points(scene: Scene, positions: Floats) -> Floats:
    """The network's points [..., 3] for positions [..., 3]."""
    camera = scene.camera
    in_image = camera.project(positions, (1, 1))
    depth = positions[..., 2:] / camera.width
    return np.concatenate([in_image, depth], axis=-1)


def to_positions(scene: Scene, points: Floats) -> Floats:
    """The positions [..., 3] for the network's points [..., 3]. The inverse of `to_points`."""
    return scene.camera.unproject(points[..., :2], points[..., 2] * scene.camera.width)
