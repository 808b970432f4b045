"""The dynamics: a recurrent state for each slot, which sees the others, the table around it, and noise."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from wmladder.ladder.models.latent.perception import MAP_REACH, SHAPES, grid, mlp, sample

HIDDEN = 96
KIND = len(SHAPES) + 1
NOISE = 4  # numbers a slot and step
VIEW, VIEW_REACH = 7, 0.105  # cells a side that a slot sees of the table, and metres to their edge
STEP = 0.025  # m; a typical frame's travel


class Belief(NamedTuple):
    """[B, O, ...], in metres on the table."""

    place: Tensor
    travel: Tensor  # over the last frame
    memory: Tensor
    known: Tensor  # 1 once the body has been seen
    fresh: Tensor  # 1 if it was seen in the last frame
    surprise: Tensor  # where it was seen, less where it was expected


class Dynamics(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.view = nn.Linear(VIEW**2, 32)
        self.pair = mlp(11 + 2 * KIND, 64, 64, 25)
        self.gather = mlp(15 + KIND + 32 + 26 + NOISE, 128, HIDDEN)
        self.cell = nn.GRUCell(HIDDEN, HIDDEN)
        self.head = mlp(2 * HIDDEN, HIDDEN, 4)

    def start(self, like: Tensor) -> Belief:
        """A belief about the bodies of places [B, O, 2], before any is seen."""
        blank = torch.zeros_like(like)
        return Belief(blank, blank, like.new_zeros(*like.shape[:2], HIDDEN), blank[..., :1], blank[..., :1], blank)

    def observe(self, belief: Belief, place: Tensor, seen: Tensor) -> Belief:
        surprise = (place - belief.place) * seen * belief.known
        travel = belief.travel + surprise * belief.fresh
        place = torch.lerp(belief.place, place, seen)
        return Belief(place, travel, belief.memory, torch.maximum(belief.known, seen), seen, surprise)

    def forward(self, belief: Belief, kinds: Tensor, table: Tensor, action: Tensor, noise: Tensor) -> Belief:
        """One frame on. `fresh` is left as it was, for `observe`; clear it where no observation follows."""
        place, travel = belief.place.detach(), belief.travel
        ahead, drive = place + travel.detach(), action[:, None] * kinds[..., :1]
        points = (ahead[:, :, None] + grid(VIEW, place).flatten(0, 1) * VIEW_REACH) / MAP_REACH
        view = self.view(3 * sample(table, points)[:, 0])
        wall = ((ahead.abs() + kinds[..., -1:] / 10 - 0.47) / STEP).clamp(0, 4) * ahead.sign()
        push, contacts = self._contacts(belief, kinds, drive)
        own = (
            place,
            travel / STEP,
            travel.norm(dim=-1, keepdim=True).mul(100).tanh(),
            wall,
            wall.abs(),
            drive,
            belief.fresh,
        )
        scaled = (belief.surprise / STEP * 4).clamp(-4, 4)
        inputs = self.gather(torch.cat([*own, scaled, belief.known, kinds, view, push, contacts, noise], dim=-1))
        memory = self.cell(inputs.flatten(0, 1), belief.memory.flatten(0, 1)).view_as(inputs)
        change, damping = self.head(torch.cat([inputs, memory], dim=-1)).chunk(2, dim=-1)
        travel = (travel * (1 + damping.tanh() * 2).clamp(max=1.5) + STEP * (0.3 * change + push)).clamp(-0.12, 0.12)
        place = (belief.place + travel * belief.known).clamp(-MAP_REACH, MAP_REACH)
        return Belief(place, travel * belief.known, memory * belief.known, belief.known, belief.fresh, 0 * travel)

    def _contacts(self, belief: Belief, kinds: Tensor, drive: Tensor) -> tuple[Tensor, Tensor]:
        """What nearby bodies do to each: a push along the line between them, and a message."""
        count = kinds.shape[1]
        others = ~torch.eye(count, dtype=torch.bool, device=kinds.device)
        mine, theirs = others.nonzero().T
        apart, closing, forced = (x[:, mine] - x[:, theirs] for x in (belief.place, belief.travel, drive))
        later = apart + 0.5 * closing
        normal = later / (later.square().sum(dim=-1, keepdim=True) + 1e-6).sqrt()
        reach = (kinds[:, mine, -1:] + kinds[:, theirs, -1:]) / 10
        along = [(x * normal).sum(dim=-1, keepdim=True) for x in (apart, closing, forced)]
        gap = along[0] - reach
        gaps = [(gap + share * along[1]).div(STEP).clamp(-3, 4) for share in (0, 1, -1)]
        inputs = (*gaps, along[1] / STEP, along[2], normal, closing / STEP, forced, kinds[:, mine], kinds[:, theirs])
        near = ((0.07 - gap - along[1].clamp(max=0)) / 0.01).sigmoid() * belief.known[:, theirs]
        force, message = (self.pair(torch.cat(inputs, dim=-1)) * near).split((1, 24), dim=-1)
        push, contacts = (x.unflatten(1, (count, count - 1)).sum(dim=2) for x in (force * normal, message))
        return push, contacts

    def roll(
        self, places: Tensor, seen: Tensor, kinds: Tensor, table: Tensor, actions: Tensor, noise: Tensor
    ) -> Tensor:
        """Filter C frames of places [B, C, O, 2], and go on alone: every frame's prediction, [B, T, O, 2].

        There are T actions, from the first frame on, and noise [B, T - C + 1, O, NOISE] for the future's.
        """
        belief, predicted, context = self.start(places[:, 0]), [], places.shape[1]
        for t in range(actions.shape[1]):
            if t < context:
                belief = self.observe(belief, places[:, t], seen[:, t, :, None])
            else:
                belief = belief._replace(fresh=0 * belief.fresh)
            belief = self(belief, kinds, table, actions[:, t], noise[:, max(t - context + 1, 0)] * (t >= context - 1))
            predicted.append(belief.place)
        return torch.stack(predicted, dim=1)
