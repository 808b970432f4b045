"""LeWM and PLDM are called alike. wmladder encodes each context once, and chains the steps."""

import numpy as np
import torch

from zoo.networks.base import SPEC, network_class, read_about


class Adapter:
    spec = {**SPEC, "stochastic": False, "block": 1, "inputs": ["latents"]}

    def __init__(self, checkpoint):
        self.network = network_class(read_about(checkpoint)["run"]["family"]).load(checkpoint)

    def encode(self, frames, actions):
        return self.network.encode(frames)

    def predict(self, query):
        actions = np.concatenate([query.past_actions, query.actions], axis=1)
        return {"latents": self.network.predict(torch.from_numpy(query.latents), actions)[:, -1:]}
