"""The whole network, and its checkpoint: arrays and JSON in one npz, without pickle."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn

from wmladder.envs.tabletop.hues import HUES
from wmladder.ladder.models.latent.dynamics import Dynamics
from wmladder.ladder.models.latent.metadata import CheckpointMetadata
from wmladder.ladder.models.latent.perception import Perception, as_images, homography, overhead_map, warp
from wmladder.scenarios.store.archive import as_dict, read_archive, write_archive

METADATA_NAME = "about"  # in the archive
MIN_VISIBILITY = 0.3  # above this a slot counts as observed
AGE_PENALTY = 0.004  # visibility per frame; makes appearance codes come from frames near the present


class Encoded(NamedTuple):
    """The latents of one clip of T frames, for all S slots."""

    positions: Tensor  # [T, S, 2], m on the table
    seen: Tensor  # [T, S], 0 or 1
    codes: Tensor  # [S, CODE_SIZE]
    attributes: Tensor  # [S, ATTRIBUTE_SIZE]
    table: Tensor  # [1, MAP_SIZE, MAP_SIZE]; the overhead map
    camera: Tensor  # [3, 3]; the homography from the table to the image
    background: Tensor  # [3, H, W]
    occlusion: Tensor  # [1, H, W]


class Network(nn.Module):
    """The encoder and decoder, and the dynamics between them."""

    def __init__(self) -> None:
        super().__init__()
        self.perception = Perception()
        self.dynamics = Dynamics()

    @torch.no_grad()
    def encode(self, frames: Tensor, now: int = -1) -> Encoded:
        """Encode uint8 frames [T, H, W, 3].

        The background and camera come from frame `now`, and each slot's appearance from a nearby frame that shows it.
        """
        images = as_images(frames)
        detections = self.perception.detect(images)
        visibility = detections.visibility_logits.sigmoid()

        times = torch.arange(len(frames), device=frames.device)
        slots = torch.arange(len(HUES), device=frames.device)
        ages = (times - times[now]).abs()
        clearest = (visibility - AGE_PENALTY * ages[:, None]).argmax(dim=0)
        codes = self.perception.appearance_codes(images[clearest], detections.points[clearest, slots], slots)

        present = images[now][None]
        layers = self.perception.background_layers(present)
        background = layers.background(present)
        camera = homography(self.perception.corners(present))
        return Encoded(
            positions=warp(camera.inverse(), detections.points[None])[0],
            seen=(visibility > MIN_VISIBILITY).float(),
            codes=codes,
            attributes=self.perception.attributes(codes),
            table=overhead_map(background, camera)[0],
            camera=camera[0],
            background=background[0],
            occlusion=layers.occlusion()[0],
        )


def save_checkpoint(path: Path, metadata: CheckpointMetadata, tensors: Mapping[str, Tensor]) -> None:
    """Write a checkpoint. The file appears only once it is complete."""
    with write_archive(path) as add:
        add(METADATA_NAME, metadata.to_dict())
        for name, tensor in tensors.items():
            add(name, tensor.detach().cpu().contiguous().numpy())


def read_checkpoint(path: Path) -> tuple[CheckpointMetadata, dict[str, Tensor]]:
    """Read a checkpoint's metadata and its tensors by name."""
    with read_archive(path) as archive:
        record = as_dict(archive[METADATA_NAME]) if METADATA_NAME in archive else {}
        metadata = CheckpointMetadata.from_dict(record, path)
        tensors = {name: torch.from_numpy(archive[name]) for name in archive if name != METADATA_NAME}
        return metadata, tensors
