"""The encoder and the decoder.

A frame's latent is its background and one slot for each hue, which holds a position, a visibility and an appearance
code. Images are [B, 3, H, W] in [-1, 1], and points of an image are (x, y) in [-1, 1]. S counts slots and O bodies.
"""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from wmladder.envs.tabletop.hues import HUES

SIZE = 64  # px per side of a frame
SHAPES = ("pusher", "ball", "puck", "block", "roof")
CODE_SIZE = 24  # numbers in an appearance code
ATTRIBUTE_SIZE = len(SHAPES) + 1  # each shape's probability, then the radius in decimetres
PATCH_SIZE = 16  # px per side of the patch that a slot reads and paints
MAP_SIZE = 56  # cells per side of the overhead map of the table
MAP_REACH = 0.58  # m from the centre of that map to its edge
CORNERS = ((-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5))  # m; of the table
TYPICAL_PROJECTION = (1.6, -1.4)  # image units per metre along x and y, for a typical camera


def mlp(*sizes: int) -> nn.Sequential:
    """Linear layers of the given widths, with SiLU between them."""
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(sizes):
        if layers:
            layers.append(nn.SiLU())
        layers.append(nn.Linear(inputs, outputs))
    return nn.Sequential(*layers)


def _conv(inputs: int, outputs: int, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, 3, stride=stride, padding=dilation, dilation=dilation)
    return nn.Sequential(convolution, nn.ReLU(inplace=True))


def grid(size: int, like: Tensor) -> Tensor:
    """The centres of an image's pixels, [size, size, (x, y)], on the device of `like`."""
    centres = (torch.arange(size, device=like.device) + 0.5) * 2 / size - 1
    return torch.stack(torch.meshgrid(centres, centres, indexing="xy"), dim=-1)


def sample(images: Tensor, points: Tensor, padding: str = "border") -> Tensor:
    """Interpolate images [B, C, H, W] bilinearly at points [B, h, w, 2]: [B, C, h, w]."""
    return functional.grid_sample(images, points, padding_mode=padding, align_corners=False)


def as_images(frames: Tensor) -> Tensor:
    """Convert uint8 frames [B, H, W, 3] to images [B, 3, H, W] in [-1, 1]."""
    return frames.permute(0, 3, 1, 2) / 127.5 - 1


def as_frames(images: Tensor) -> Tensor:
    """Convert images [B, 3, H, W] in [-1, 1] to uint8 frames [B, H, W, 3]."""
    levels = images.add(1).mul_(127.5).round_().clamp_(0, 255)
    return levels.byte().permute(0, 2, 3, 1)


def _homogeneous(points: Tensor) -> Tensor:
    """Append a 1 to the last axis."""
    return functional.pad(points, (0, 1), value=1)


def homography(corners: Tensor) -> Tensor:
    """The homographies [B, 3, 3] from the table to the image, given where the table's corners [B, 4, 2] appear."""
    # The direct linear transform: each corner gives one equation in x and one in y, and the last entry is 1.
    table = _homogeneous(corners.new_tensor(CORNERS)).expand(len(corners), 4, 3)
    zeros = torch.zeros_like(table)
    x_equations = torch.cat([table, zeros, -corners[..., :1] * table[..., :2]], dim=-1)
    y_equations = torch.cat([zeros, table, -corners[..., 1:] * table[..., :2]], dim=-1)
    equations = torch.cat([x_equations, y_equations], dim=1)
    entries = torch.linalg.solve(equations, corners.transpose(1, 2).flatten(1))
    return _homogeneous(entries).view(-1, 3, 3)


def warp(matrices: Tensor, points: Tensor) -> Tensor:
    """Map points [B, ..., 2] through homographies [B, 3, 3]."""
    mapped = _homogeneous(points.flatten(1, -2)) @ matrices.transpose(1, 2)
    return (mapped[..., :2] / mapped[..., 2:]).view(points.shape)


def overhead_map(background: Tensor, matrices: Tensor) -> Tensor:
    """The table's brightness seen from above, [B, 1, MAP_SIZE, MAP_SIZE], as a share of its median less 1."""
    table_points = (grid(MAP_SIZE, background) * MAP_REACH).expand(len(background), -1, -1, -1)
    image_brightness = background.mean(dim=1, keepdim=True) + 1
    brightness = sample(image_brightness, warp(matrices, table_points))
    median = brightness.flatten(1).median(dim=1).values
    return brightness / median[:, None, None, None] - 1


class Detections(NamedTuple):
    """Where each slot's body is in a batch of images."""

    points: Tensor  # [B, S, 2]; where it stands on the table, in the image
    visibility_logits: Tensor  # [B, S]
    log_heatmaps: Tensor  # [B, S, H * W]; log probabilities over the pixels


class BackgroundLayers(NamedTuple):
    """What is needed to take the bodies out of a batch of images, and to draw them in again."""

    inpainting: Tensor  # [B, 3, H, W]; what lies behind the bodies
    body_logits: Tensor  # [B, 1, H, W]; where the bodies and their shadows are
    occlusion_logits: Tensor  # [B, 1, H, W]; where something would hide a body

    def background(self, images: Tensor) -> Tensor:
        """The images without their bodies, [B, 3, H, W]."""
        return torch.lerp(images, self.inpainting, self.body_logits.sigmoid())

    def occlusion(self) -> Tensor:
        """The probability that a body would be hidden at each pixel, [B, 1, H, W]."""
        return self.occlusion_logits.sigmoid()


class Perception(nn.Module):
    """Encodes images into slots and a background, and paints images from them."""

    def __init__(self) -> None:
        super().__init__()
        # Checkpoints store these attribute names, and their order decides the initial weights for a seed.
        # A heatmap for each slot, and its visibility from that heatmap's total and peak.
        self.heat = nn.Sequential(_conv(3, 16), _conv(16, 16), nn.Conv2d(16, len(HUES), 3, padding=1))
        self.sight = mlp(2, 16, 1)
        # The table's corners.
        self.surveyor = nn.Sequential(
            _conv(3, 8, stride=2),
            _conv(8, 16, stride=2),
            _conv(16, 16, stride=2),
            nn.Flatten(),
            mlp(16 * 8 * 8, 96, 8),
        )
        # The background layers, from features with a small and a large receptive field.
        self.near = _conv(3, 16)
        self.far = nn.Sequential(
            _conv(16, 24, stride=2),
            _conv(24, 24, dilation=2),
            _conv(24, 24, dilation=3),
            nn.Conv2d(24, 64, 1),
        )
        self.scenery_head = nn.Conv2d(16, 5, 3, padding=1)
        # A slot's appearance code, and the attributes and RGBA sprite that are decoded from it.
        self.appearance = mlp(3 * PATCH_SIZE**2 + len(HUES), 192, 96, CODE_SIZE)
        self.kind = mlp(CODE_SIZE, 48, ATTRIBUTE_SIZE)
        self.sprite = mlp(CODE_SIZE + 2, 96, 192, 4 * PATCH_SIZE**2)

    def detect(self, images: Tensor) -> Detections:
        """Locate each slot's body, by the soft argmax of its heatmap."""
        logits = 4 * self.heat(images).flatten(2).contiguous()
        total = logits.logsumexp(dim=-1)
        log_heatmaps = logits - total[..., None]
        total_and_peak = torch.stack([total, logits.amax(dim=-1)], dim=-1)
        visibility_logits = self.sight(total_and_peak / 4)[..., 0]
        points = log_heatmaps.exp() @ grid(SIZE, images).flatten(0, 1)
        return Detections(points, visibility_logits, log_heatmaps)

    def corners(self, images: Tensor) -> Tensor:
        """Predict where the table's corners appear, [B, 4, 2]."""
        typical = images.new_tensor(CORNERS) * images.new_tensor(TYPICAL_PROJECTION)
        offsets: Tensor = self.surveyor(images).view(-1, 4, 2)
        return typical + 0.1 * offsets

    def background_layers(self, images: Tensor) -> BackgroundLayers:
        """Predict what lies behind the bodies, where they are, and where something would hide one."""
        local = self.near(images)
        surroundings = functional.pixel_shuffle(self.far(local), 2)
        maps = self.scenery_head((local + surroundings).relu())
        return BackgroundLayers(
            inpainting=maps[:, :3],
            body_logits=4 * maps[:, 3:4],
            occlusion_logits=4 * maps[:, 4:] - 3,
        )

    def appearance_codes(self, images: Tensor, points: Tensor, slots: Tensor) -> Tensor:
        """Encode the appearance [N, CODE_SIZE] of one slot [N] at one point [N, 2] in each of N images."""
        patch_points = points[:, None, None] + grid(PATCH_SIZE, images) * PATCH_SIZE / SIZE
        patches = sample(images, patch_points)
        inputs = torch.cat([patches.flatten(1), functional.one_hot(slots, len(HUES))], dim=1)
        codes: Tensor = self.appearance(inputs)
        return codes

    def attributes(self, codes: Tensor) -> Tensor:
        """Decode each shape's probability and the radius in decimetres, [..., ATTRIBUTE_SIZE]."""
        outputs = self.kind(codes)
        shape_probabilities = outputs[..., :-1].softmax(dim=-1)
        return torch.cat([shape_probabilities, outputs[..., -1:]], dim=-1)

    def paint(self, background: Tensor, occlusion: Tensor, codes: Tensor, points: Tensor, present: Tensor) -> Tensor:
        """Draw bodies over the background from the furthest to the nearest, and return images [B, 3, H, W].

        Codes are [B, O, CODE_SIZE], points [B, O, 2], and `present` [B, O] is 1 for the bodies to draw.
        """
        rows = torch.arange(len(background), device=background.device)
        far_to_near = points[..., 1].argsort(dim=1)
        # Opacity is biased towards a disc. Without that, sprites start transparent and stay so.
        pixels_from_centre = (grid(PATCH_SIZE, background) * PATCH_SIZE / 2).norm(dim=-1)
        disc_logits = 4 - 1.5 * pixels_from_centre.clamp(max=6)

        images = background
        for body in far_to_near.T:
            point = points[rows, body]
            sprite = self.sprite(torch.cat([codes[rows, body], point], dim=1)).view(-1, 4, PATCH_SIZE, PATCH_SIZE)
            alpha = (3 * sprite[:, 3:] + disc_logits).sigmoid() * present[rows, body, None, None, None]
            premultiplied = torch.cat([sprite[:, :3] * alpha, alpha], dim=1)
            sprite_points = (grid(SIZE, images) - point[:, None, None]) * SIZE / PATCH_SIZE
            layer = sample(premultiplied, sprite_points, padding="zeros") * (1 - occlusion)
            images = images * (1 - layer[:, 3:]) + layer[:, :3]
        return images
