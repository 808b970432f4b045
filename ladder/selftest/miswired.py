"""The oracle behind a wrongly wired adapter. These are written apart from the tests that recognise such mistakes."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from wmladder.envs.core.arrays import Floats, Frames
from wmladder.envs.core.scene import Scene
from wmladder.envs.core.trajectory import Trajectory
from wmladder.ladder.core.exchange import Answer
from wmladder.ladder.models.access import SimulatorAccess
from wmladder.ladder.models.builtin import BuiltinModel
from wmladder.ladder.models.question import Question

LATE_FRAMES = "late-frames"


def _with_column(actions: Floats, column: int, values: Floats) -> Floats:
    changed = actions.copy()
    changed[:, column] = values
    return changed


# From the future's actions [K, A], and the context's last one [1, A], to those that the model acts on.
ACTION_MISTAKES: dict[str, Callable[[Floats, Floats], Floats]] = {
    "late-actions": lambda actions, last: np.vstack([last, actions[:-1]]),
    "early-actions": lambda actions, _: np.vstack([actions[1:], actions[-1:]]),
    "swapped-actions": lambda actions, _: _with_column(_with_column(actions, 0, actions[:, 1]), 1, actions[:, 0]),
    "flipped-action": lambda actions, _: _with_column(actions, 1, -actions[:, 1]),
    "small-actions": lambda actions, _: 0.4 * actions,
    "large-actions": lambda actions, _: 3 * actions,
    "unsigned-actions": lambda actions, _: 0.5 * actions + 0.5,
}
FRAME_MISTAKES: dict[str, Callable[[Frames], Frames]] = {
    "bgr": lambda frames: frames[..., ::-1],
    "upside-down": lambda frames: frames[..., ::-1, :, :],
    "transposed": lambda frames: frames.swapaxes(-2, -3),
    "signed-frames": lambda frames: (255 * np.clip(frames / 127.5 - 1, 0, 1)).astype(np.uint8),
    "scaled-twice": lambda frames: frames * np.uint8(255),
}
MISTAKES = (*ACTION_MISTAKES, LATE_FRAMES, *FRAME_MISTAKES)


@dataclass(unsafe_hash=True)
class MiswiredModel(BuiltinModel):
    """It is for rungs 1 to 6, in a world whose actions run from -1 to 1."""

    name: str = "oracle"
    mistake: str = LATE_FRAMES

    def _answer(self, question: Question) -> Answer:
        answer = super()._answer(question)
        if answer.frames is None or self.mistake not in FRAME_MISTAKES:
            return answer
        return replace(answer, frames=np.ascontiguousarray(FRAME_MISTAKES[self.mistake](answer.frames)))

    def imagine(self, access: SimulatorAccess) -> tuple[Scene, Trajectory]:
        actions = access.actions
        if self.mistake in ACTION_MISTAKES:
            actions = np.clip(ACTION_MISTAKES[self.mistake](actions, access.branch.past_actions[-1:]), -1, 1)
        paths = access.simulate(actions)
        if self.mistake == LATE_FRAMES:
            paths = Trajectory.concatenate([access.still()[:, :1], paths[:, :-1]], axis=1)
        return access.scene, paths
