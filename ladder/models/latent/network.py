"""The whole network, and its checkpoint: arrays and JSON in one npz, without pickle."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from wmladder.envs.core.errors import InputError
from wmladder.envs.tabletop.hues import HUES
from wmladder.ladder.models.latent.dynamics import Dynamics
from wmladder.ladder.models.latent.perception import Perception, as_images, homography, overhead, warp
from wmladder.scenarios.store.archive import as_dict, read_archive, write_archive

FORMAT = 1
KIND = "latent checkpoint"
SEEN = 0.3  # visibility from which a slot counts as observed


class Encoded(NamedTuple):
    """One clip's latents, for every slot S."""

    places: Tensor  # [T, S, 2], metres
    seen: Tensor  # [T, S], 0 or 1
    codes: Tensor  # [S, CODE]
    kinds: Tensor  # [S, KIND]
    table: Tensor  # [1, MAP_SIZE, MAP_SIZE]
    camera: Tensor  # [3, 3]
    scenery: Tensor  # [3, H, W]
    cover: Tensor  # [1, H, W]


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.perception, self.dynamics = Perception(), Dynamics()

    @torch.no_grad()
    def encode(self, frames: Tensor, now: int = -1) -> Encoded:
        """Take uint8 [T, H, W, 3]. The scenery is frame `now`'s, and each appearance a clear nearby frame's."""
        images, times, see = as_images(frames), torch.arange(len(frames), device=frames.device), self.perception
        points, sight, _ = see.find(images)
        visible, slots = sight.sigmoid(), torch.arange(len(HUES), device=frames.device)
        clearest = (visible - 0.004 * (times - times[now]).abs()[:, None]).argmax(dim=0)
        codes = see.describe(images[clearest], points[clearest, slots], slots)
        (scenery, cover), camera = see.scenery(images[now][None]), homography(see.corners(images[now][None]))
        places, table = warp(camera.inverse(), points[None])[0], overhead(scenery, camera)[0]
        return Encoded(
            places, (visible > SEEN).float(), codes, see.kinds(codes), table, camera[0], scenery[0], cover[0]
        )


def save_checkpoint(path: Path, about: Mapping[str, Any], tensors: Mapping[str, Tensor]) -> None:
    with write_archive(path) as add:
        add("about", {"format": FORMAT, "kind": KIND, **about})
        for name, tensor in tensors.items():
            add(name, tensor.detach().cpu().contiguous().numpy())


def read_checkpoint(path: Path) -> tuple[dict[str, Any], dict[str, Tensor]]:
    with read_archive(path) as archive:
        about = as_dict(archive["about"]) if "about" in archive else {}
        if about.get("kind") != KIND:
            raise InputError(f"{path} is not a checkpoint from `wmladder train`. For your own model, use file.py:attr.")
        if about["format"] > FORMAT:
            raise InputError(
                f"{path} has format {about['format']}, and this wmladder reads up to {FORMAT}. Upgrade wmladder."
            )
        return about, {name: torch.from_numpy(archive[name]) for name in archive if name != "about"}
