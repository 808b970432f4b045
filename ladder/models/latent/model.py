"""The network behind the model interface, like any user's."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from wmladder import assets
from wmladder.envs.core.arrays import Array, Frames
from wmladder.envs.tabletop.hues import HUES
from wmladder.ladder.core.threads import one_thread
from wmladder.ladder.models.interface import ModelSpec, Query
from wmladder.ladder.models.latent.dynamics import NOISE
from wmladder.ladder.models.latent.network import Encoded, Network, read_checkpoint
from wmladder.ladder.models.latent.perception import SIZE, warp


def draw_noise(rng: np.random.Generator, *shape: int) -> Array:
    """[..., steps, slots, NOISE]. Half of the numbers stay the same for a whole rollout."""
    noise = rng.standard_normal((*shape, NOISE), np.float32)
    noise[..., : NOISE // 2] = noise[..., :1, :, : NOISE // 2]
    return noise


class Latent:
    """It runs on the CPU: it is too small to gain from anything else."""

    spec = ModelSpec(size=(SIZE, SIZE), max_batch=32, inputs=("needed",))

    def __init__(self, checkpoint: Path) -> None:
        about, tensors = read_checkpoint(checkpoint)
        with torch.random.fork_rng([]):  # building it must not disturb a user's random numbers
            self.network, self._action_scale = Network().eval(), float(about["actions"])
        self.network.load_state_dict(tensors)
        self._last: tuple[bytes, Encoded] | None = None  # a planner asks about one context many times

    @torch.no_grad()
    @one_thread()
    def predict(self, query: Query) -> Frames:
        frames = np.zeros((len(query.frames), query.horizon, SIZE, SIZE, 3), np.uint8)
        needed = np.arange(query.horizon) if query.needed is None else query.needed
        for rows in _runs_of_equal(query.frames):
            encoded, slots, places = self.imagine(query, rows)
            points = warp(encoded.camera[None], places[:, needed][None])[0].flatten(0, 1)
            scenery = (encoded.scenery.expand(len(points), -1, -1, -1), encoded.cover[None])
            codes, present = encoded.codes[slots].expand(len(points), -1, -1), torch.ones(points.shape[:2])
            painted = self.network.perception.paint(scenery, codes, points, present)
            levels = painted.add(1).mul_(127.5).round_().clamp_(0, 255).byte().permute(0, 2, 3, 1)
            frames[rows, needed] = levels.numpy().reshape(len(places), len(needed), SIZE, SIZE, 3)
        return frames

    @torch.no_grad()
    def imagine(self, query: Query, rows: slice) -> tuple[Encoded, Tensor, Tensor]:
        """For rows that share their frames: the latents, the slots in use, and their future places [B, K, O, 2]."""
        if self._last is None or self._last[0] != query.frames[rows.start].tobytes():
            context = query.frames[rows.start]
            self._last = (context.tobytes(), self.network.encode(torch.from_numpy(context)))
        encoded, count = self._last[1], rows.stop - rows.start
        slots = ((encoded.seen.sum(dim=0) > 1) | (torch.arange(len(HUES)) == 0)).nonzero()[:, 0]
        given = (encoded.places[:, slots], encoded.seen[:, slots], encoded.kinds[slots], encoded.table)
        places, seen, kinds, table = (x.expand(count, *x.shape) for x in given)
        actions = torch.from_numpy(np.concatenate([query.past_actions[rows], query.actions[rows]], axis=1))
        noise = np.stack(
            [draw_noise(np.random.default_rng(seed), query.horizon, len(HUES)) for seed in query.seeds[rows]]
        )
        rolled = self.network.dynamics.roll(
            places, seen, kinds, table, actions * self._action_scale, torch.from_numpy(noise)[:, :, slots]
        )
        return encoded, slots, rolled[:, -query.horizon :]


def shipped() -> Latent:
    return Latent(Path(str(assets.find("latent.npz"))))


def _runs_of_equal(frames: Frames) -> list[slice]:
    starts = [row for row in range(len(frames)) if not row or not np.array_equal(frames[row], frames[row - 1])]
    return [slice(start, stop) for start, stop in zip(starts, [*starts[1:], len(frames)], strict=True)]
