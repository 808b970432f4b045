import numpy as np
import torch

from zoo.networks.base import SPEC, as_frames
from zoo.networks.dreamer import CLASSES, VARIABLES, Dreamer


class Adapter:
    """It has a decoder, so it is judged on pixels."""

    spec = SPEC

    def __init__(self, checkpoint):
        self.network = Dreamer.load(checkpoint)

    def predict(self, query):
        latents, _, _ = self.network.observe(query.frames, query.past_actions)
        shape = (query.horizon, VARIABLES, CLASSES)
        gumbel = np.stack([np.random.default_rng(seed).gumbel(size=shape) for seed in query.seeds])
        imagined = self.network.imagine(latents[:, -1], query.actions, torch.from_numpy(gumbel))
        return as_frames(self.network.decoder(imagined))
