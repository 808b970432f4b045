"""PLDM, from stable-worldmodel: it predicts its own latents, which must vary and must tell the action between them."""

import torch
from torch import Tensor, nn
from torch.nn.functional import mse_loss

from zoo.networks.jepa import WIDTH, Jepa, library

# Variance over time and the action weigh most, or it settles for the background, which never changes in a clip.
WEIGHTS = {"std_loss": 1.0, "std_t_loss": 10.0, "cov_loss": 1.0, "temp_align_loss": 0.1, "idm_loss": 10.0}


class PLDM(Jepa):
    def __init__(self, action_size: int) -> None:
        super().__init__(action_size, library("pldm").PLDM, library("pldm.module"))
        self.terms = library("loss").PLDMLoss()
        self.inverse = nn.Sequential(nn.Linear(2 * WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, action_size))

    def loss(self, frames: Tensor, actions: Tensor) -> Tensor:
        latents = self.encode(frames)
        prediction = mse_loss(self.predict(latents[:, :-1], actions), latents[:, 1:])
        guessed = self.inverse(torch.cat([latents[:, :-1], latents[:, 1:]], dim=-1)).float()
        terms = self.terms(latents, guessed, self.scaled(actions))
        return prediction + sum(weight * terms[name].float() for name, weight in WEIGHTS.items())


NETWORK = PLDM
