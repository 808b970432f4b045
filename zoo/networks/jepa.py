"""What LeWM and PLDM share: a small vision transformer, and a predictor of its class token. Neither has a decoder."""

import importlib
import importlib.util
import sys
from types import ModuleType

from torch import Tensor, nn
from transformers import ViTConfig, ViTModel

from zoo.networks.base import CONTEXT, SIZE, Network, as_video

WIDTH = 64  # of a token, and of the latent


def library(module: str) -> ModuleType:
    """A module of stable-worldmodel's `wm`. The packages above it are not run, since they import every data format."""
    for package in ("stable_worldmodel", "stable_worldmodel.wm"):
        if package not in sys.modules:
            sys.modules[package] = importlib.util.module_from_spec(importlib.util.find_spec(package))
    return importlib.import_module(f"stable_worldmodel.wm.{module}")


class Jepa(Network):
    def __init__(self, action_size: int, design: type[nn.Module], parts: ModuleType) -> None:
        super().__init__(action_size)
        vision = ViTConfig(
            hidden_size=WIDTH,
            num_hidden_layers=2,
            num_attention_heads=2,
            intermediate_size=2 * WIDTH,
            image_size=SIZE,
            patch_size=8,
            attn_implementation="eager",
        )
        self.model = design(
            encoder=ViTModel(vision, add_pooling_layer=False),
            predictor=parts.Predictor(
                num_frames=CONTEXT, depth=2, heads=2, dim_head=32, mlp_dim=4 * WIDTH, input_dim=WIDTH, hidden_dim=WIDTH
            ),
            action_encoder=parts.Embedder(action_size, action_size, WIDTH),
            projector=parts.MLP(WIDTH, 4 * WIDTH, norm_fn=nn.BatchNorm1d),
            pred_proj=parts.MLP(WIDTH, 4 * WIDTH, norm_fn=nn.BatchNorm1d),
        )

    def encode(self, frames: Tensor) -> Tensor:
        """Latents [B, T, WIDTH]."""
        return self.model.encode({"pixels": 4 * (as_video(frames) - 0.5)})["emb"].float()

    def predict(self, latents: Tensor, actions: Tensor) -> Tensor:
        """The latent after each of [B, T, WIDTH], given as many actions."""
        return self.model.predict(latents, self.model.action_encoder(self.scaled(actions))).float()
