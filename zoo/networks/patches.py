"""What the two convolutional predictors share: frames as cells of 4 by 4 px, and crops in which something moves."""

from typing import Any

import torch
from einops import rearrange
from torch import Tensor

from zoo.networks.base import CONTEXT, SIZE

PATCH = 4  # px a side of a cell
CROP = 32  # px a side
COLORS = 3 * PATCH**2  # numbers in a cell of one frame


def as_cells(frames: Any) -> list[Tensor]:
    """uint8 frames [B, T, H, W, 3] as T grids [B, h, w, COLORS] in [0, 1]."""
    cells = rearrange(torch.as_tensor(frames), "b t (h y) (w x) c -> t b h w (y x c)", y=PATCH, x=PATCH)
    return list(cells / 255)


def cells_as_frames(cells: list[Tensor]) -> Tensor:
    """Undo `as_cells`, to floats [B, T, H, W, 3] in [0, 1]."""
    return rearrange(cells, "t b h w (y x c) -> b t (h y) (w x) c", y=PATCH, x=PATCH).clamp(0, 1)


def input_channels(action_size: int) -> int:
    return CONTEXT * (COLORS + action_size) + 2


def network_input(context: list[Tensor], actions: Tensor, corner: Tensor | None = None) -> Tensor:
    """The last frame, its differences from earlier ones, the actions and each cell's place: [B, channels, h, w].

    Args:
        context: CONTEXT grids of cells.
        actions: [B, CONTEXT, A], scaled; the last one leads to the frame that is predicted.
        corner: [B, 2], the row and the column at which a crop begins.
    """
    *earlier, last = context
    count, side = last.shape[:2]
    steps = torch.arange(0, side * PATCH, PATCH)
    places = torch.cartesian_prod(steps, steps).view(side, side, 2).expand(count, -1, -1, -1)
    if corner is not None:
        places = places + corner[:, None, None]
    planes = actions.reshape(count, 1, 1, -1).expand(-1, side, side, -1)
    parts = [last - 0.6, *(last - frame for frame in earlier), planes / 2, 2 * places / SIZE - 1]
    return torch.cat(parts, dim=-1).mul_(2).movedim(-1, 1)


def crops_with_motion(frames: Tensor) -> tuple[list[Tensor], Tensor]:
    """The cells of a crop of each clip, near a pixel that changes after the context, and its corner [B, 2]."""
    change = (frames[:, CONTEXT, ::2, ::2].float() - frames[:, CONTEXT - 1, ::2, ::2]).square().sum(dim=-1)
    chosen = torch.multinomial(change.flatten(1) + 1, 1)[:, 0]
    centre = 2 * torch.stack(torch.unravel_index(chosen, change.shape[1:]), dim=1)
    corner = (centre + torch.randint(-4, 5, centre.shape) - CROP // 2).clamp(0, SIZE - CROP)
    crops = []
    for clip, (row, column) in zip(frames, corner.tolist(), strict=True):
        crops.append(clip[:, row : row + CROP, column : column + CROP])
    return as_cells(torch.stack(crops)), corner
