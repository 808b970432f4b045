"""LeWM, from stable-worldmodel: it predicts its own latents, which one term keeps Gaussian."""

from torch import Tensor
from torch.nn.functional import mse_loss

from zoo.networks.jepa import Jepa, library

GAUSSIAN_WEIGHT = 0.09


class LeWM(Jepa):
    def __init__(self, action_size: int) -> None:
        super().__init__(action_size, library("lewm").LeWM, library("lewm.module"))
        self.gaussian = library("loss").SIGReg(num_proj=128)

    def loss(self, frames: Tensor, actions: Tensor) -> Tensor:
        latents = self.encode(frames)
        prediction = mse_loss(self.predict(latents[:, :-1], actions), latents[:, 1:])
        return prediction + GAUSSIAN_WEIGHT * self.gaussian(latents.transpose(0, 1)).float()


NETWORK = LeWM
