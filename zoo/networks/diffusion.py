"""A diffusion model of the change from one frame to the next, on the U-Net and the scheduler of diffusers."""

import torch
from diffusers import DDIMScheduler, UNet2DModel
from torch import Tensor
from torch.nn.functional import mse_loss

from zoo.networks.base import Network
from zoo.networks.patches import COLORS, crops_with_motion, input_channels, network_input

GAIN = 2.0  # on the change, which then spans about -1 to 1
SAMPLING_STEPS = 2  # it is trained on their levels of noise alone
CONTEXT_NOISE = 0.02  # at most, in training, so that it copes with its own frames


class Diffusion(Network):
    batch_size = 64
    learning_rate = 2e-3

    def __init__(self, action_size: int) -> None:
        super().__init__(action_size)
        self.denoiser = UNet2DModel(
            in_channels=input_channels(action_size) + COLORS,
            out_channels=COLORS,
            block_out_channels=(32, 64),
            down_block_types=("DownBlock2D",) * 2,
            up_block_types=("UpBlock2D",) * 2,
            layers_per_block=1,
            mid_block_type=None,
            norm_num_groups=1,
        ).to(memory_format=torch.channels_last)
        self.scheduler = DDIMScheduler(
            beta_schedule="squaredcos_cap_v2", prediction_type="sample", timestep_spacing="trailing", clip_sample=False
        )
        self.scheduler.set_timesteps(SAMPLING_STEPS)

    def sample(self, context: list[Tensor], actions: Tensor, noise: Tensor) -> Tensor:
        """A next frame's cells, after a context and as many actions, from noise of their shape."""
        given = network_input(context, self.scaled(actions))
        change = noise.movedim(-1, 1)
        for time in self.scheduler.timesteps:
            clean = self.denoiser(torch.cat([given, change], dim=1), time).sample.float()
            change = self.scheduler.step(clean, time, change).prev_sample
        return context[-1] + change.movedim(1, -1) / GAIN

    def loss(self, frames: Tensor, actions: Tensor) -> Tensor:
        (*context, target), corner = crops_with_motion(frames)
        spread = CONTEXT_NOISE * torch.rand(len(frames), 1, 1, 1)
        context = [frame + spread * torch.randn_like(frame) for frame in context]
        change = GAIN * (target - context[-1]).movedim(-1, 1)
        times = self.scheduler.timesteps[torch.randint(SAMPLING_STEPS, (len(frames),))]
        noisy = self.scheduler.add_noise(change, torch.randn_like(change), times)
        given = network_input(context, self.scaled(actions), corner)
        return mse_loss(self.denoiser(torch.cat([given, noisy], dim=1), times).sample.float(), change)


NETWORK = Diffusion
