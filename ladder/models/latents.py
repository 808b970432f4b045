"""Turn predicted latents into answers, with the model's own encoder: through a probe, and against true latents."""

from collections.abc import Callable, Iterable

import numpy as np

from wmladder.envs.core.arrays import Array, Floats, Frames
from wmladder.envs.core.kinds import kind_of
from wmladder.envs.core.resize import resize
from wmladder.envs.core.trajectory import Trajectory
from wmladder.ladder.core.exchange import Latents
from wmladder.ladder.models.question import Question
from wmladder.ladder.readout.probe.familiar import sketched
from wmladder.ladder.readout.probe.probe import Encode, ProbeClips, fit_probe

ROUNDING = 0.05  # of the distance between two frames' latents, by which one frame's may differ in another window


class LatentReader:
    """An encoder, with a probe that is fitted to it. The encoder is only ever given windows of `context` frames."""

    def __init__(self, encode: Encode, context: int, clips: Callable[[], Iterable[ProbeClips]], scenes: int) -> None:
        self._encode = encode
        self._context = context
        self._has_memory = False
        self._has_seen_motion = False
        self.probe, self.report = fit_probe(self._encode_and_test, clips, scenes)

    def _encode_and_test(self, frames: Frames, actions: Floats) -> Array:
        """Find out, on the first clip in which a latent moves, whether it depends on anything but its own frame."""
        latents = self._encode(frames, actions)
        moves = np.linalg.norm(sketched(latents[:, -1]) - sketched(latents[:, 0]), axis=-1)
        if not self._has_seen_motion and moves.any():
            self._has_seen_motion = True
            row = slice(moves.argmax(), moves.argmax() + 1)
            backwards = self._encode(frames[row, ::-1], actions[row, ::-1])[0, ::-1]
            gaps = np.linalg.norm(sketched(backwards) - sketched(latents[row][0]), axis=-1)
            self._has_memory = bool(gaps.max() > ROUNDING * moves.max())
        return latents

    def positions(self, question: Question, predicted: Array) -> Floats:
        """What the probe reads in one sample's latents [K, ...], as [K, O, 3]."""
        branch = question.branch
        return self.probe.read(branch.scene, predicted, branch.past.positions[-1])

    def past_positions(self, question: Question, context: Array) -> Floats:
        """The same for the latents of the model's context."""
        branch = question.branch
        return self.probe.read(branch.scene, context, branch.past.positions[-len(context)])

    def goal_distances(self, image: Frames, question: Question, ends: Array) -> Floats:
        """The distances [S] from the sketches of some last latents [S, D] to that of a goal's image, held at rest."""

        def goal_latent() -> Array:
            frames = np.tile(image, (1, self._context, 1, 1, 1))
            branch = question.branch
            actions = branch.scene.action_space.resting(self._context - 1, branch.stride)
            return sketched(self._encode(frames, actions[None])[:, -1])

        goal = question.filmed.remember(("goal latent", id(self)), goal_latent)
        return np.asarray(np.linalg.norm(ends - goal, axis=-1), float)

    def compare(self, question: Question, predicted: Array, context: Array) -> Latents:
        """Set one sample's latents [K, ...] beside the truth's. It shows the encoder the true future."""
        compared = question.request.compared
        assert compared is not None
        windows = self._windows(question, compared.steps)
        frames = [self._drawn(question, window) for window in windows]
        taken_out = []
        can_leave_out = kind_of(question.branch.scene).draws_from_positions
        for group, absent in compared.absent.items() if can_leave_out else ():
            for index in np.flatnonzero(absent.any(axis=-1)).tolist():
                bare = self._drawn(question, windows[index].without(np.tile(absent[index], (len(windows[index]), 1))))
                if not np.array_equal(bare[-1], frames[index][-1]):
                    taken_out.append((group, index))
                    frames.append(bare)
        steps = np.append(compared.steps, [compared.steps[index] for _, index in taken_out]).astype(int)
        latents = self._last_latents(question, np.stack(frames), steps)
        count = len(compared.steps)
        familiar = self.probe.familiar
        return Latents(
            predicted=sketched(predicted[compared.steps]),
            true=sketched(latents[:count]),
            last=sketched(context[-1:])[0],
            without=dict(zip(taken_out, sketched(latents)[count:], strict=True)),
            spread=familiar.spread,
            novelty=familiar.distance(predicted[compared.steps[-1]]),
            true_novelty=familiar.distance(latents[count - 1]),
        )

    def nearest_steps(self, question: Question, predicted: Array) -> Array:
        """For each predicted latent [K, ...], the true step whose latent is nearest. -1 is the context's last frame."""
        steps = np.arange(-1, len(predicted))
        frames = np.stack([self._drawn(question, window) for window in self._windows(question, steps)])
        true = sketched(self._last_latents(question, frames, steps))
        distances = np.linalg.norm(sketched(predicted)[:, None] - true, axis=-1)
        return np.asarray(steps[distances.argmin(axis=1)])

    def _windows(self, question: Question, steps: Array) -> list[Trajectory]:
        """What the encoder must see for the latent of each step: its frame, and those before if it has a memory."""
        length = self._context if self._has_memory else 1
        clip = question.branch.clip
        return [clip[end - length : end] for end in (question.branch.context + steps + 1).tolist()]

    def _drawn(self, question: Question, clip: Trajectory) -> Frames:
        filmed = question.filmed
        return resize(filmed.renderer(question.branch.scene).frames(clip), filmed.model_size)

    def _last_latents(self, question: Question, windows: Frames, steps: Array) -> Array:
        """The latents [N, ...] that end some windows [N, T, H, W, 3], which end at these steps."""
        branch = question.branch
        if self._has_memory:
            ends = (branch.context + steps).tolist()
            actions = np.stack([branch.actions[end - self._context + 1 : end] for end in ends])
            return self._encode(windows, actions)[:, -1]
        rows = -(-len(windows) // self._context)
        frames = np.resize(windows, (rows, self._context, *windows.shape[2:]))  # the last row is filled up
        latents = self._encode(frames, np.tile(branch.actions[: self._context - 1], (rows, 1, 1)))
        return latents.reshape(-1, *latents.shape[2:])[: len(windows)]
