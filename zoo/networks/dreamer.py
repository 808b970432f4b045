"""The world model of DreamerV3, from the parts in torchrl. It has no heads for reward or for an episode's end."""

import torch
from torch import Tensor
from torch.nn.functional import one_hot
from torchrl.modules import DreamerV3ImageDecoder, DreamerV3ImageEncoder, RSSMPosteriorV3, RSSMPriorV3
from torchrl.objectives.dreamer_v3 import categorical_kl_terms

from zoo.networks.base import SIZE, Network, as_video

BELIEF = 256
VARIABLES, CLASSES = 32, 16  # of the stochastic state
IMAGE = {"depth": 8, "mults": (1, 2, 4, 8), "kernel_size": 3}
REPRESENTATION_WEIGHT = 0.1


class Dreamer(Network):
    """Its latent is the stochastic state, followed by the belief."""

    clip_length = 6
    batch_size = 16
    learning_rate = 2e-3

    def __init__(self, action_size: int) -> None:
        super().__init__(action_size)
        self.encoder = DreamerV3ImageEncoder(**IMAGE)
        state = {
            "hidden_dim": BELIEF,
            "rnn_hidden_dim": BELIEF,
            "num_categoricals": VARIABLES,
            "num_classes": CLASSES,
            "unimix": 0.01,
        }
        self.prior = RSSMPriorV3(
            action_shape=(action_size,), action_dim=action_size, recurrent_model="block_gru", **state
        )
        features = self.encoder.output_features((3, SIZE, SIZE))
        self.posterior = RSSMPosteriorV3(obs_embed_dim=features, use_rms_norm=True, **state)
        self.decoder = DreamerV3ImageDecoder(VARIABLES * CLASSES + BELIEF, (3, SIZE, SIZE), num_blocks=1, **IMAGE)

    def observe(self, frames: Tensor, actions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Latents [B, T, D], and the logits of the posteriors and of the priors. Only training samples the state."""
        state = torch.zeros(len(frames), VARIABLES * CLASSES)
        belief = torch.zeros(len(frames), BELIEF)
        before = torch.nn.functional.pad(self.scaled(actions), (0, 0, 1, 0))
        steps = []
        for seen, action in zip(self.encoder(as_video(frames)).unbind(1), before.unbind(1), strict=True):
            prior, _, belief = self.prior(state, belief, action)
            posterior, sampled = self.posterior(belief, seen)
            state = sampled if self.training else _chosen(posterior)
            steps.append((torch.cat([state, belief], dim=-1), posterior, prior))
        latents, posteriors, priors = (torch.stack(column, dim=1).float() for column in zip(*steps, strict=True))
        return latents, posteriors, priors

    def imagine(self, latent: Tensor, actions: Tensor, gumbel: Tensor) -> Tensor:
        """Latents [B, K, D] after one [B, D], sampled with Gumbel noise [B, K, VARIABLES, CLASSES]."""
        state, belief = latent.split(VARIABLES * CLASSES, dim=-1)
        latents = []
        for action, noise in zip(self.scaled(actions).unbind(1), gumbel.unbind(1), strict=True):
            logits, _, belief = self.prior(state, belief, action)
            state = _chosen(logits + noise)
            latents.append(torch.cat([state, belief], dim=-1))
        return torch.stack(latents, dim=1).float()

    def loss(self, frames: Tensor, actions: Tensor) -> Tensor:
        latents, posteriors, priors = self.observe(frames, actions)
        reconstruction = (self.decoder(latents).float() - as_video(frames)).square().sum(dim=(2, 3, 4)).mean()
        dynamics, representation = categorical_kl_terms(posteriors, priors)
        return reconstruction + dynamics + REPRESENTATION_WEIGHT * representation


def _chosen(logits: Tensor) -> Tensor:
    return one_hot(logits.argmax(dim=-1), CLASSES).flatten(1).float()


NETWORK = Dreamer
