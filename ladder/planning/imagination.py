"""Put candidate plans to a model, and turn what it predicts into costs."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from wmladder.envs.arrays import Floats
from wmladder.envs.episode import Episode
from wmladder.envs.world import Motion
from wmladder.ladder.exchange import COST, PIXELS, POSITIONS, PROBE, Answer, Request
from wmladder.ladder.readout import read
from wmladder.ladder.reference import Reference
from wmladder.ladder.resize import resize
from wmladder.ladder.views import thinned
from wmladder.scenarios.case import MAIN, Branch

Ask = Callable[[Reference, Request], Answer]


class Imagination:
    """One model's view of one episode."""

    def __init__(self, ask: Ask, reference: Reference, stride: int) -> None:
        self._ask, self._reference, self._stride = ask, reference, stride
        self.track = PIXELS  # what the costs came from

    def __call__(self, episode: Episode, draw: int = 0) -> Callable[[Floats], Floats]:
        """All of a search's candidates share a seed, so that they differ by their actions and not by luck."""
        now, salt = self._now(episode), f"{episode.steps_left}/{draw}"

        def cost(plans: Floats) -> Floats:
            answer = self._ask(now, Request(MAIN, MAIN, len(plans), plans=plans, salt=salt))
            if answer.cost is not None:
                self.track = COST
                return answer.cost
            if answer.frames is not None:
                return episode.task.cost(read(episode.scene, resize(answer.frames[:, -1], now.read_size)).positions)
            self.track, paths = (PROBE, answer.probe) if answer.positions is None else (POSITIONS, answer.positions)
            assert paths is not None
            return episode.task.cost(paths[:, -1])

        return cost

    def _now(self, episode: Episode) -> Reference:
        """The episode so far as a case. Its future stands still: the real one does not exist yet."""
        frames = max(round(episode.steps_left / self._stride), 1) * self._stride
        still = episode.past.poses[:, -1:].repeat(frames, axis=1)
        actions = np.pad(episode.actions, ((0, frames), (0, 0)))
        branch = Branch(episode.scene, actions, episode.past, Motion(still, 0 * still), episode.world.snapshot())
        case, _ = thinned(replace(self._reference.case, branches={MAIN: branch}), {}, self._stride)
        return Reference(case, self._reference.size, self._reference.model_size)
