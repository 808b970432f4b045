"""A predictor on frozen DINOv2 features. It has no decoder, so wmladder fits a probe on what `encode` gives.

pip install ".[perceptual]"
wmladder generate train --episodes 60 --out data/small
wmladder eval examples/dinov2.py:Predictor --episodes 4 --out runs/dinov2
"""

import os

import numpy as np
import torch
from torch import nn
from transformers import AutoModel

import wmladder

SIDE, WIDTH = 112, 384  # px, which makes 8 by 8 patches; and the features of each
MEAN, STD = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])


class Predictor:
    spec = {
        "size": (SIDE, SIDE),
        "context": 2,
        "stride": 2,
        "stochastic": False,
        "max_batch": 32,
        "inputs": ["latents"],
    }

    def __init__(self):
        self.backbone = AutoModel.from_pretrained("facebook/dinov2-small").eval()
        torch.manual_seed(0)
        mixing = (nn.Conv2d(2 * WIDTH + 4, 64, 1), nn.GELU(), nn.Conv2d(64, 64, 3, padding=1), nn.GELU())
        self.net = nn.Sequential(*mixing, nn.Conv2d(64, WIDTH, 1))
        self.fit(wmladder.load(os.environ.get("DINOV2_EXAMPLE_DATA", "data/small")))

    @torch.no_grad()
    def encode(self, frames, actions):  # [B, T, H, W, 3] to [B, T, WIDTH, 8, 8]
        images = ((torch.tensor(frames) / 255 - MEAN) / STD).flatten(0, 1).permute(0, 3, 1, 2)
        patches = self.backbone(nn.functional.interpolate(images, SIDE, mode="area")).last_hidden_state[:, 1:]
        return patches.mT.reshape(*frames.shape[:2], WIDTH, 8, 8)

    def step(self, before, now, action):
        return now + self.net(torch.cat([before, now, action[:, :, None, None].expand(-1, -1, 8, 8)], dim=1))

    @torch.no_grad()
    def predict(self, query):
        latents = list(torch.from_numpy(query.latents).unbind(1))
        for action in torch.from_numpy(query.actions).unbind(1):
            latents.append(self.step(*latents[-2:], action))
        return {"latents": torch.stack(latents[2:], dim=1)}

    def fit(self, dataset, steps=600):
        """A minute's training, in place of loading a checkpoint."""
        latents = [self.encode(episode.pixels[None, ::2], None)[0] for episode in dataset]
        before, now, after = (torch.cat([z[i : len(z) - 2 + i] for z in latents]) for i in range(3))
        actions = [
            episode.actions[2 : 2 * len(z) - 2].reshape(-1, 4) for episode, z in zip(dataset, latents, strict=True)
        ]
        actions, optimizer = torch.from_numpy(np.concatenate(actions)), torch.optim.Adam(self.net.parameters(), 1e-3)
        for rows in torch.randint(len(now), (steps, 32)):
            optimizer.zero_grad()
            nn.functional.mse_loss(self.step(before[rows], now[rows], actions[rows]), after[rows]).backward()
            optimizer.step()
