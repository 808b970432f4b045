"""A plain U-Net that repaints the last frame, trained on its own predictions for three steps."""

import torch
from torch import Tensor, nn
from torch.nn.functional import relu

from zoo.networks.base import CONTEXT, Network
from zoo.networks.patches import COLORS, PATCH, crops_with_motion, input_channels, network_input

FINE, COARSE = 64, 96  # channels
CELL_WEIGHT = 2.0  # of the error in each cell's mean colour, which keeps a body from being rubbed out


class Block(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.spread = nn.Conv2d(channels, channels, 3, padding=1)
        self.mix = nn.Conv2d(channels, channels, 1)

    def forward(self, cells: Tensor) -> Tensor:
        return cells + self.mix(relu(self.spread(cells)))


class UNet(Network):
    clip_length = CONTEXT + 3
    learning_rate = 3e-3

    def __init__(self, action_size: int) -> None:
        super().__init__(action_size)
        self.down = nn.Sequential(nn.Conv2d(input_channels(action_size), FINE, 1), Block(FINE))
        self.middle = nn.Sequential(
            nn.Conv2d(FINE, COARSE, 2, stride=2),
            Block(COARSE),
            Block(COARSE),
            nn.ConvTranspose2d(COARSE, FINE, 2, stride=2),
        )
        self.up = nn.Sequential(Block(FINE), Block(FINE), nn.Conv2d(FINE, 2 * COLORS, 1))
        self.to(memory_format=torch.channels_last)

    def forward(self, context: list[Tensor], actions: Tensor, corner: Tensor | None = None) -> Tensor:
        """The next frame's cells, after a context and as many actions."""
        fine = self.down(network_input(context, self.scaled(actions), corner))
        paint, cover = self.up(fine + self.middle(fine)).movedim(1, -1).float().split(COLORS, dim=-1)
        return torch.lerp(context[-1], paint + 0.5, torch.sigmoid(cover - 2))

    def loss(self, frames: Tensor, actions: Tensor) -> Tensor:
        true, corner = crops_with_motion(frames)
        cells = true[:CONTEXT]
        for step in range(len(true) - CONTEXT):
            context = [frame.detach() for frame in cells[-CONTEXT:]]
            cells.append(self(context, actions[:, step : step + CONTEXT], corner))
        errors = torch.stack(cells[CONTEXT:]) - torch.stack(true[CONTEXT:])
        of_cells = errors.unflatten(-1, (PATCH**2, 3)).mean(dim=-2)
        return errors.square().mean() + CELL_WEIGHT * of_cells.square().mean()


NETWORK = UNet
