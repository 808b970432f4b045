"""The dynamics: a recurrent network per body, whose inputs are the other bodies, the table around it, and noise.

Positions are metres on the table, and velocities metres per frame. O counts bodies.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from wmladder.ladder.models.latent.perception import ATTRIBUTE_SIZE, MAP_REACH, grid, mlp, sample

HIDDEN_SIZE = 96
NOISE_SIZE = 4  # random numbers per body and frame
MESSAGE_SIZE = 24  # numbers that one body sends to another
VIEW_FEATURES = 32  # numbers that describe the table around a body
VIEW_SIZE = 7  # cells per side of the patch of table that a body sees
VIEW_REACH = 0.105  # m from the centre of that patch to its edge
TYPICAL_SPEED = 0.025  # m per frame; the unit in which the layers see velocities and gaps
MAX_SPEED = 0.12  # m per frame, along each axis
WALL_ONSET = 0.47  # m from the table's centre, beyond which a body's edge senses the wall
CONTACT_RANGE = 0.07  # m; the gap between two bodies at which their interaction is halved
CONTACT_SOFTNESS = 0.01  # m over which it fades


class Belief(NamedTuple):
    """The filter's state for each body."""

    position: Tensor  # [B, O, 2]
    velocity: Tensor  # [B, O, 2]; over the last frame
    hidden: Tensor  # [B, O, HIDDEN_SIZE]
    ever_seen: Tensor  # [B, O, 1]; 1 once the body has been seen
    just_seen: Tensor  # [B, O, 1]; 1 if it was seen in the last frame
    innovation: Tensor  # [B, O, 2]; where it was seen, less where it was expected

    @classmethod
    def initial(cls, like: Tensor) -> "Belief":
        """The belief before anything is seen, for bodies with positions like `like` [B, O, 2]."""
        zeros = torch.zeros_like(like)
        return cls(
            position=zeros,
            velocity=zeros,
            hidden=like.new_zeros(*like.shape[:2], HIDDEN_SIZE),
            ever_seen=zeros[..., :1],
            just_seen=zeros[..., :1],
            innovation=zeros,
        )

    def observe(self, position: Tensor, seen: Tensor) -> "Belief":
        """Correct the belief with observed positions [B, O, 2], for the bodies where `seen` [B, O, 1] is 1."""
        innovation = (position - self.position) * seen * self.ever_seen
        return Belief(
            # Only a body that is seen in two frames in a row shows its velocity.
            velocity=self.velocity + innovation * self.just_seen,
            position=torch.lerp(self.position, position, seen),
            hidden=self.hidden,
            ever_seen=torch.maximum(self.ever_seen, seen),
            just_seen=seen,
            innovation=innovation,
        )

    def unobserved(self) -> "Belief":
        """The belief in a frame that has no observation."""
        return self._replace(just_seen=torch.zeros_like(self.just_seen))


def _radii(attributes: Tensor) -> Tensor:
    """The radii [..., 1] in decimetres, from attributes [..., ATTRIBUTE_SIZE]."""
    return attributes[..., -1:]


def _dot(a: Tensor, b: Tensor) -> Tensor:
    return (a * b).sum(dim=-1, keepdim=True)


class Dynamics(nn.Module):
    """Advances a belief about the bodies, one frame at a time."""

    def __init__(self) -> None:
        super().__init__()
        pair_inputs = 11 + 2 * ATTRIBUTE_SIZE  # as listed in `_interactions`
        body_inputs = 17 + ATTRIBUTE_SIZE + VIEW_FEATURES + MESSAGE_SIZE + NOISE_SIZE  # as listed in `forward`
        # Checkpoints store these attribute names, and their order decides the initial weights for a seed.
        self.view = nn.Linear(VIEW_SIZE**2, VIEW_FEATURES)
        self.pair = mlp(pair_inputs, 64, 64, 1 + MESSAGE_SIZE)
        self.gather = mlp(body_inputs, 128, HIDDEN_SIZE)
        self.cell = nn.GRUCell(HIDDEN_SIZE, HIDDEN_SIZE)
        self.head = mlp(2 * HIDDEN_SIZE, HIDDEN_SIZE, 4)

    def rollout(
        self, positions: Tensor, seen: Tensor, attributes: Tensor, table: Tensor, actions: Tensor, noise: Tensor
    ) -> Tensor:
        """Filter C observed frames, go on open loop, and return the positions after each action, [B, T, O, 2].

        Args:
            positions: [B, C, O, 2], as observed.
            seen: [B, C, O], 1 where a position was observed.
            attributes: [B, O, ATTRIBUTE_SIZE].
            table: [B, 1, MAP_SIZE, MAP_SIZE], the overhead map.
            actions: [B, T, 2], from the first frame on.
            noise: [B, T - C + 1, O, NOISE_SIZE], for the steps into the future.
        """
        context = positions.shape[1]
        present = context - 1
        no_noise = torch.zeros_like(noise[:, 0])
        belief = Belief.initial(positions[:, 0])
        predicted = []
        for t in range(actions.shape[1]):
            if t < context:
                observed = seen[:, t, :, None]
                belief = belief.observe(positions[:, t], observed)
            else:
                belief = belief.unobserved()
            step_noise = noise[:, t - present] if t >= present else no_noise
            belief = self(belief, attributes, table, actions[:, t], step_noise)
            predicted.append(belief.position)
        return torch.stack(predicted, dim=1)

    def forward(self, belief: Belief, attributes: Tensor, table: Tensor, action: Tensor, noise: Tensor) -> Belief:
        """Predict the next frame. Follow it with `Belief.observe` or `Belief.unobserved`."""
        position = belief.position.detach()
        velocity = belief.velocity
        extrapolated = position + velocity.detach()
        pusher_probability = attributes[..., :1]
        drive = action[:, None] * pusher_probability

        view = self._view_table(table, extrapolated)
        past_wall_onset = extrapolated.abs() + _radii(attributes) / 10 - WALL_ONSET
        wall = (past_wall_onset / TYPICAL_SPEED).clamp(0, 4) * extrapolated.sign()
        push, messages = self._interactions(belief, attributes, drive)
        scaled_velocity = velocity / TYPICAL_SPEED
        moving = (velocity.norm(dim=-1, keepdim=True) * 100).tanh()  # 0 at rest, and near 1 from 2 cm per frame
        scaled_innovation = (belief.innovation / TYPICAL_SPEED * 4).clamp(-4, 4)
        inputs = [
            position,
            scaled_velocity,
            moving,
            wall,
            wall.abs(),
            drive,
            belief.just_seen,
            scaled_innovation,
            belief.ever_seen,
            attributes,
            view,
            push,
            messages,
            noise,
        ]
        features = self.gather(torch.cat(inputs, dim=-1))
        hidden = self.cell(features.flatten(0, 1), belief.hidden.flatten(0, 1)).view_as(features)
        acceleration, damping = self.head(torch.cat([features, hidden], dim=-1)).chunk(2, dim=-1)

        gain = (1 + damping.tanh() * 2).clamp(max=1.5)  # -1 reverses the velocity, as a bounce does
        velocity = velocity * gain + TYPICAL_SPEED * (0.3 * acceleration + push)
        velocity = velocity.clamp(-MAX_SPEED, MAX_SPEED) * belief.ever_seen
        return Belief(
            position=(belief.position + velocity).clamp(-MAP_REACH, MAP_REACH),
            velocity=velocity,
            hidden=hidden * belief.ever_seen,
            ever_seen=belief.ever_seen,
            just_seen=belief.just_seen,
            innovation=torch.zeros_like(velocity),
        )

    def _view_table(self, table: Tensor, positions: Tensor) -> Tensor:
        """Encode the overhead map around positions [B, O, 2], as [B, O, VIEW_FEATURES]."""
        offsets = grid(VIEW_SIZE, positions).flatten(0, 1) * VIEW_REACH
        points = (positions[:, :, None] + offsets) / MAP_REACH
        features: Tensor = self.view(3 * sample(table, points)[:, 0])
        return features

    def _interactions(self, belief: Belief, attributes: Tensor, drive: Tensor) -> tuple[Tensor, Tensor]:
        """Sum what nearby bodies do to each body: pushes [B, O, 2], and messages [B, O, MESSAGE_SIZE]."""
        count = attributes.shape[1]
        distinct = ~torch.eye(count, dtype=torch.bool, device=attributes.device)
        receivers, senders = distinct.nonzero().T
        relative_position = belief.position[:, receivers] - belief.position[:, senders]
        relative_velocity = belief.velocity[:, receivers] - belief.velocity[:, senders]
        relative_drive = drive[:, receivers] - drive[:, senders]

        # The contact normal is the line between the two bodies, half a frame from now.
        midway = relative_position + 0.5 * relative_velocity
        normal = midway / (midway.square().sum(dim=-1, keepdim=True) + 1e-6).sqrt()
        normal_distance = _dot(relative_position, normal)
        normal_velocity = _dot(relative_velocity, normal)
        normal_drive = _dot(relative_drive, normal)

        touching_distance = (_radii(attributes[:, receivers]) + _radii(attributes[:, senders])) / 10  # m
        gap = normal_distance - touching_distance
        inputs = []
        for frames_ahead in (0, 1, -1):
            extrapolated_gap = gap + frames_ahead * normal_velocity
            inputs.append((extrapolated_gap / TYPICAL_SPEED).clamp(-3, 4))
        inputs += [
            normal_velocity / TYPICAL_SPEED,
            normal_drive,
            normal,
            relative_velocity / TYPICAL_SPEED,
            relative_drive,
            attributes[:, receivers],
            attributes[:, senders],
        ]
        within_range = CONTACT_RANGE - gap - normal_velocity.clamp(max=0)
        gate = (within_range / CONTACT_SOFTNESS).sigmoid() * belief.ever_seen[:, senders]
        outputs = self.pair(torch.cat(inputs, dim=-1)) * gate
        force, message = outputs.split((1, MESSAGE_SIZE), dim=-1)

        by_receiver = (count, count - 1)
        pushes = (force * normal).unflatten(1, by_receiver).sum(dim=2)
        messages = message.unflatten(1, by_receiver).sum(dim=2)
        return pushes, messages
