"""Put candidate plans to a model, and turn what it predicts into costs."""

from dataclasses import replace

import numpy as np

from wmladder.envs.core.arrays import Bools, Floats, Frames
from wmladder.envs.core.episode import LiveEpisode
from wmladder.ladder.core.exchange import COST, LATENT, PIXELS, Answer, Request
from wmladder.ladder.models.predictor import Predictor
from wmladder.ladder.models.question import Question
from wmladder.ladder.planning.objectives import Objective
from wmladder.ladder.planning.planners import Cost
from wmladder.ladder.readout.filmed import FilmedCase
from wmladder.scenarios.core.case import Branch
from wmladder.scenarios.core.ids import MAIN
from wmladder.scenarios.core.views import with_stride


class ModelCost:
    """One model's foresight in one episode.

    Attributes:
        track: What its costs came from, once it has given some.
        gave_latents: Whether its answers were read by a probe, alone or beside another track.
        lost: For each plan in the order of asking, the bodies [O] that its last frame lacks. Empty for its own costs.
    """

    def __init__(
        self, predictor: Predictor, filmed: FilmedCase, objective: Objective, *, by_goal_latent: bool = False
    ) -> None:
        self._predictor = predictor
        self._filmed = filmed
        self._objective = objective
        self._stride = predictor.spec.stride
        self._by_goal_latent = by_goal_latent
        self.track = PIXELS
        self.gave_latents = False
        self.lost: list[Bools] = []

    def __call__(self, episode: LiveEpisode, draw: int = 0) -> Cost:
        """All of a search's candidates share a seed, so that they differ by their actions and not by luck."""
        now = self._episode_so_far(episode)
        salt = _salt(episode, draw)
        spacing = self._objective.spacing(self._stride)

        def cost(plans: Floats) -> Floats:
            request = Request(MAIN, MAIN, len(plans), plans=plans, spacing=spacing, salt=salt)
            question = Question(now, replace(request, by_goal_latent=self._by_goal_latent))
            (answer,) = self._predictor.answer([question])
            if answer.cost is not None:
                self.track = LATENT if self._by_goal_latent else COST
                return answer.cost
            self.track = answer.tracks[0]
            self.gave_latents = answer.probe is not None
            ends = (question.steps + 1) * self._stride
            positions = self._positions(answer, now)
            self.lost.extend(np.isnan(positions[:, -1, :, 0]))
            return self._objective.predicted_cost(positions, plans, ends, self._stride)

        return cost

    def imagine(self, episode: LiveEpisode, plan: Floats) -> tuple[Floats, Frames | None]:
        """Every step that the model predicts for one plan [K, A], under the seed that the search had.

        Returns:
            The positions [steps, O, 3], and the frames [steps, H, W, 3] if it draws.
        """
        now = self._episode_so_far(episode)
        request = Request(MAIN, MAIN, plans=plan[None], spacing=1, salt=_salt(episode, draw=0))
        (answer,) = self._predictor.answer([Question(now, request)])
        self.track = answer.tracks[0]
        return self._positions(answer, now)[0], None if answer.frames is None else answer.frames[0]

    def _positions(self, answer: Answer, now: FilmedCase) -> Floats:
        """The positions [N, steps, O, 3] at the steps that are read."""
        predicted = answer.on(self.track)
        assert predicted is not None
        if self.track != PIXELS:
            return predicted
        reading = now.read(MAIN, predicted.reshape(-1, *predicted.shape[2:]), clip_length=predicted.shape[1])
        return reading.positions.reshape(*predicted.shape[:2], -1, 3)

    def _episode_so_far(self, episode: LiveEpisode) -> FilmedCase:
        """The episode as a case. Its future stands still, since the real one does not exist yet."""
        frames = model_steps(episode.steps_left, self._stride) * self._stride
        still = episode.past[None, -1:].repeat(frames, axis=1)
        actions = episode.scene.action_space.padded(episode.actions, frames)
        branch = Branch(episode.scene, actions, episode.past, still, episode.world.snapshot())
        filmed = self._filmed
        case = with_stride(replace(filmed.case, branches={MAIN: branch}), self._stride)
        return FilmedCase(case, filmed.size, filmed.model_size, filmed.readout)


def _salt(episode: LiveEpisode, draw: int) -> str:
    return f"{episode.steps_left}/{draw}"


def model_steps(frames: int, stride: int) -> int:
    """The steps of a model that end nearest to a deadline which is `frames` away."""
    return max(round(frames / stride), 1)
