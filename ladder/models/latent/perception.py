"""The encoder and the decoder.

A frame's latent is one slot for each hue, with a place, a visibility and an appearance, beside the scenery
behind them. Points of an image are (x, y) in [-1, 1].
"""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from wmladder.envs.tabletop.hues import HUES

SIZE = 64  # px a side
SHAPES = ("pusher", "ball", "puck", "block", "roof")
CODE = 24  # numbers in an appearance
PATCH = 16  # px a side that a slot looks at, and paints
MAP_SIZE, MAP_REACH = 56, 0.58  # cells a side of the table seen from above, and metres from its centre to its edge
CORNERS = ((-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5))  # m


def mlp(*sizes: int) -> nn.Sequential:
    layers = [layer for pair in pairwise(sizes) for layer in (nn.Linear(*pair), nn.SiLU())]
    return nn.Sequential(*layers[:-1])


def _conv(inputs: int, outputs: int, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, dilation, dilation), nn.ReLU(inplace=True))


def grid(size: int, like: Tensor) -> Tensor:
    """The centres of an image's pixels, [size, size, (x, y)]."""
    line = (torch.arange(size, device=like.device) + 0.5) * 2 / size - 1
    return torch.stack(torch.meshgrid(line, line, indexing="xy"), dim=-1)


def sample(images: Tensor, points: Tensor, padding: str = "border") -> Tensor:
    return functional.grid_sample(images, points, padding_mode=padding, align_corners=False)


def as_images(frames: Tensor) -> Tensor:
    """uint8 [B, H, W, 3] to [B, 3, H, W] in [-1, 1]."""
    return frames.permute(0, 3, 1, 2) / 127.5 - 1


def homography(corners: Tensor) -> Tensor:
    """[B, 3, 3] from the table to the image, given where its corners [B, 4, 2] appear."""
    table = functional.pad(corners.new_tensor(CORNERS), (0, 1), value=1).expand(len(corners), 4, 3)
    rows = [
        torch.cat([table * (axis == 0), table * (axis == 1), -corners[..., axis, None] * table[..., :2]], dim=-1)
        for axis in (0, 1)
    ]
    entries = torch.linalg.solve(torch.cat(rows, dim=1), corners.transpose(1, 2).flatten(1))
    return functional.pad(entries, (0, 1), value=1).view(-1, 3, 3)


def warp(matrices: Tensor, points: Tensor) -> Tensor:
    """Take points [B, ..., 2] through homographies [B, 3, 3]."""
    mapped = functional.pad(points.flatten(1, -2), (0, 1), value=1) @ matrices.transpose(1, 2)
    return (mapped[..., :2] / mapped[..., 2:]).view(points.shape)


class Perception(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.heat = nn.Sequential(_conv(3, 16), _conv(16, 16), nn.Conv2d(16, len(HUES), 3, padding=1))
        self.sight = mlp(2, 16, 1)
        self.surveyor = nn.Sequential(
            _conv(3, 8, 2), _conv(8, 16, 2), _conv(16, 16, 2), nn.Flatten(), mlp(16 * 8 * 8, 96, 8)
        )
        self.near = _conv(3, 16)
        self.far = nn.Sequential(_conv(16, 24, 2), _conv(24, 24, 1, 2), _conv(24, 24, 1, 3), nn.Conv2d(24, 64, 1))
        self.scenery_head = nn.Conv2d(16, 5, 3, padding=1)
        self.appearance = mlp(3 * PATCH**2 + len(HUES), 192, 96, CODE)
        self.kind = mlp(CODE, 48, len(SHAPES) + 1)
        self.sprite = mlp(CODE + 2, 96, 192, 4 * PATCH**2)

    def find(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """For each slot: where it stands [B, S, 2], the logit of its visibility [B, S], and log heat [B, S, H * W]."""
        heat = 4 * self.heat(images).flatten(2).contiguous()
        total = heat.logsumexp(dim=-1)
        logs = heat - total[..., None]
        sight = self.sight(torch.stack([total, heat.amax(dim=-1)], dim=-1) / 4)[..., 0]
        return logs.exp() @ grid(SIZE, images).flatten(0, 1), sight, logs

    def corners(self, images: Tensor) -> Tensor:
        """Where the table's corners appear, [B, 4, 2]."""
        return images.new_tensor(CORNERS) * images.new_tensor([1.6, -1.4]) + 0.1 * self.surveyor(images).view(-1, 4, 2)  # type: ignore[no-any-return]

    def layers(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """What lies behind the bodies, and the logits of where they are and of where something would cover one."""
        near = self.near(images)
        maps = self.scenery_head((near + functional.pixel_shuffle(self.far(near), 2)).relu())
        return maps[:, :3], 4 * maps[:, 3:4], 4 * maps[:, 4:] - 3

    def scenery(self, images: Tensor, layers: tuple[Tensor, Tensor, Tensor] | None = None) -> tuple[Tensor, Tensor]:
        """The frame without its bodies [B, 3, H, W], and where something would cover one [B, 1, H, W]."""
        fill, erase, cover = layers or self.layers(images)
        return torch.lerp(images, fill, erase.sigmoid()), cover.sigmoid()

    def describe(self, images: Tensor, points: Tensor, slots: Tensor) -> Tensor:
        """The appearance [N, CODE] of one slot [N] at one point [N, 2] in each image."""
        patches = sample(images, points[:, None, None] + grid(PATCH, images) * PATCH / SIZE)
        return self.appearance(torch.cat([patches.flatten(1), functional.one_hot(slots, len(HUES))], dim=1))  # type: ignore[no-any-return]

    def paint(self, scenery: tuple[Tensor, Tensor], codes: Tensor, points: Tensor, present: Tensor) -> Tensor:
        """Draw [B, O] bodies over the scenery, from the furthest to the nearest: [B, 3, H, W]."""
        images, cover = scenery
        order, rows = points[..., 1].argsort(dim=1), torch.arange(len(images), device=images.device)
        # Without this, sprites start clear and stay so.
        disc = 4 - 1.5 * (grid(PATCH, images) * PATCH / 2).norm(dim=-1).clamp(max=6)
        for body in order.T:
            point, shown = points[rows, body], present[rows, body, None, None, None]
            sprite = self.sprite(torch.cat([codes[rows, body], point], dim=1)).view(-1, 4, PATCH, PATCH)
            alpha = (3 * sprite[:, 3:] + disc).sigmoid() * shown
            where = (grid(SIZE, images) - point[:, None, None]) * SIZE / PATCH
            layer = sample(torch.cat([sprite[:, :3] * alpha, alpha], dim=1), where, "zeros") * (1 - cover)
            images = images * (1 - layer[:, 3:]) + layer[:, :3]
        return images

    def kinds(self, codes: Tensor) -> Tensor:
        """Each shape's probability, and the radius in decimetres."""
        values = self.kind(codes)
        return torch.cat([values[..., :-1].softmax(dim=-1), values[..., -1:]], dim=-1)


def overhead(scenery: Tensor, matrices: Tensor) -> Tensor:
    """The table's brightness from above, [B, 1, MAP_SIZE, MAP_SIZE], as a share of its usual brightness less 1."""
    points = (grid(MAP_SIZE, scenery) * MAP_REACH).expand(len(scenery), -1, -1, -1)
    light = sample(scenery.mean(dim=1, keepdim=True) + 1, warp(matrices, points))
    return light / light.flatten(1).median(dim=1).values[:, None, None, None] - 1
