"""Put candidate plans to a model, and turn what it predicts into costs."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.core.episode import Episode, GoalEpisode
from wmladder.envs.tabletop.world import Motion
from wmladder.envs.tasks.scene import OutsideScene
from wmladder.ladder.core.exchange import COST, PIXELS, POSITIONS, PROBE, Answer, Request
from wmladder.ladder.core.resize import resize
from wmladder.ladder.core.views import with_stride
from wmladder.ladder.planning.rewards import reward_reader, spacing
from wmladder.ladder.readout import read
from wmladder.ladder.readout.filmed import Reference
from wmladder.scenarios.core.case import MAIN, Branch

Ask = Callable[[Reference, Request], Answer]


class ModelCost:
    """One model's view of one episode."""

    def __init__(self, ask: Ask, reference: Reference, stride: int) -> None:
        self._ask, self._reference, self._stride = ask, reference, stride
        self.track = PIXELS  # what the costs came from

    def __call__(self, episode: Episode, draw: int = 0) -> Callable[[Floats], Floats]:
        """All of a search's candidates share a seed, so that they differ by their actions and not by luck."""
        now, salt, scene = self._now(episode), f"{episode.steps_left}/{draw}", episode.scene
        apart = 0 if isinstance(episode, GoalEpisode) else spacing(self._stride)

        def cost(plans: Floats) -> Floats:
            request = Request(MAIN, MAIN, len(plans), plans=plans, spacing=apart, salt=salt)
            answer = self._ask(now, request)
            if answer.cost is not None:
                self.track = COST
                return answer.cost
            paths = self._paths(answer, now)
            if not isinstance(scene, OutsideScene):
                return episode.costs(paths)
            ends = (request.steps(now.case.first.horizon) + 1) * self._stride
            return reward_reader(scene.rig, apart * self._stride).cost(scene, paths, plans, ends)

        return cost

    def _paths(self, answer: Answer, now: Reference) -> Floats:
        """Positions [N, steps, O, 3] at the steps that are read."""
        if answer.frames is not None:
            frames = resize(answer.frames.reshape(-1, *answer.frames.shape[2:]), now.read_size)
            return read(now.case.first.scene, frames).positions.reshape(*answer.frames.shape[:2], -1, 3)
        self.track, paths = (PROBE, answer.probe) if answer.positions is None else (POSITIONS, answer.positions)
        assert paths is not None
        return paths

    def _now(self, episode: Episode) -> Reference:
        """The episode so far as a case. Its future stands still: the real one does not exist yet."""
        frames = max(round(episode.steps_left / self._stride), 1) * self._stride
        still = episode.past.poses[:, -1:].repeat(frames, axis=1)
        actions = np.pad(episode.actions, ((0, frames), (0, 0)))
        branch = Branch(episode.scene, actions, episode.past, Motion(still, 0 * still), episode.world.snapshot())
        case, _ = with_stride(replace(self._reference.case, branches={MAIN: branch}), {}, self._stride)
        return Reference(case, self._reference.size, self._reference.model_size)
