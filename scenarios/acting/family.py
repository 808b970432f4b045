"""What the families of outside tasks have in common."""

from abc import abstractmethod
from functools import lru_cache
from pathlib import Path
from typing import cast

import numpy as np

from wmladder.envs.core.acting import EXPERT, POLICY, RANDOM, RECORDED, SWEEP, Acting
from wmladder.envs.core.actions import ActionSpace, snap_actions
from wmladder.envs.core.arrays import Floats
from wmladder.envs.core.codec import SceneT
from wmladder.envs.core.errors import InputError
from wmladder.scenarios.acting.recordings import Recording, Recordings, load_recordings
from wmladder.scenarios.acting.templates import rejecting_unstable
from wmladder.scenarios.core.case import Branch, Case, require
from wmladder.scenarios.core.drawing import first_valid
from wmladder.scenarios.core.family import PRACTICE_EPISODES, Family
from wmladder.scenarios.core.ids import MAIN, CaseId
from wmladder.scenarios.core.mix import PRACTICE_MIX
from wmladder.scenarios.core.seeds import Draw, derive
from wmladder.scenarios.core.simulate import branch_off, play

HOLDS = (2, 8)  # frames for which a random action lasts
LONGEST_LEAD = 60  # frames of a policy's episode before a scene starts
SOURCE_WORDS = {
    RANDOM: "random actions",
    EXPERT: "the actions of the task's own expert",
    SWEEP: "the actions of a player that sweeps the hand through the objects",
    POLICY: "the actions of your policy",
    RECORDED: "your recorded actions",
}


def held_random_actions(rng: Draw, space: ActionSpace, frames: int, effort: float) -> Floats:
    """Actions [frames, A] that are uniform from rest to `effort` of the way to the bounds, each held a few frames."""
    low, high = space.bounds
    if space.choices:
        effort = 1.0
    knots = rng.uniform(space.scaled(low, effort), space.scaled(high, effort), (frames, len(low))).astype(np.float32)
    holds = rng.integers(HOLDS[0], HOLDS[1] + 1, frames)
    return snap_actions(np.clip(knots.repeat(holds, axis=0)[:frames], low, high), space.choices)


def draw_effort(rng: Draw) -> float:
    """Half of the scenes get gentler actions, or some tasks would always fly out of view."""
    return min(rng.uniform(0.02, 2), 1)


class ActingFamily(Family[SceneT]):
    """A task whose scenes follow random actions, a policy or recordings."""

    default_size = 64  # at which most agents of these tasks learn
    takes_other_frame_rates = False

    @property
    @abstractmethod
    def acting(self) -> Acting: ...

    @abstractmethod
    def follow(self, rng: Draw, lead: int, frames: int) -> tuple[SceneT, Floats]:
        """The scene that `lead` frames of the policy reach from a reset, and the actions [frames, A] that follow."""

    @abstractmethod
    def recorded_start(self, rng: Draw, recording: Recording, first: int) -> SceneT:
        """The scene on which a recording's action number `first` acts, as nearly as the recording tells."""

    @abstractmethod
    def after(self, scene: SceneT, actions: Floats) -> SceneT:
        """The scene that starts where some actions [K, A] lead."""

    def places(self, recording: Recording) -> bool:
        """Whether a recording tells where its episode began."""
        return recording.seed is not None

    def random_actions(self, rng: Draw, scene: SceneT, frames: int, effort: float = 1.0) -> Floats:
        return held_random_actions(rng, scene.action_space, frames, effort)

    def on_policy(self, rng: Draw, horizon: int, spare: int = 0) -> Branch:
        """A stretch of an episode under the task's source of actions, `spare` frames longer if the episode has them."""
        frames = self.world.context - 1 + horizon
        if self.acting.source != RECORDED:
            return play(*self.follow(rng, int(rng.integers(1, LONGEST_LEAD)), frames + spare))
        episodes = self._recordings().episodes
        starts = np.array([max(len(episode.actions) - frames, 0) for episode in episodes])
        require(starts.any(), f"no recorded episode has over {frames} steps; horizon= shortens rung 2")
        index = rng.choice(len(episodes), p=starts / starts.sum())
        first = 1 + int(rng.integers(starts[index]))
        scene = self.recorded_start(rng, episodes[index], first)
        actions = episodes[index].actions[first : first + frames + spare]
        return play(scene, np.clip(actions, *scene.action_space.bounds))

    def off_policy(self, rng: Draw, branch: Branch) -> Branch:
        """The same past, followed by random actions as a planner would try them."""
        return branch_off(branch, self.random_actions(rng, cast(SceneT, branch.scene), branch.horizon))

    def practice(self, index: int) -> Branch:
        """Every other one leaves the policy after its context."""

        @rejecting_unstable
        def draw(rng: Draw) -> Branch:
            branch = self.on_policy(rng, self.world.horizon)
            return self.off_policy(rng, branch) if index % 2 else branch

        branch, _ = first_valid(draw, CaseId(f"practice of {self.label}", index, split="validation"), "practice")
        return branch

    def rollout_practice(self, index: int) -> Branch:
        return self.practice(index if self.acting.source == RANDOM else 2 * index)

    def training_actions(self, scenario: str) -> Floats:
        return np.concatenate([self.rollout_practice(index).future_actions for index in range(PRACTICE_EPISODES)])

    def probe_case(self, seed: int, index: int) -> Case:
        stream = PRACTICE_MIX.case_id(seed, "validation", index)
        return Case({MAIN: self.practice(derive(*stream))})

    def acting_conditions(self) -> dict[str, object]:
        """What results record of the actions, as far as it is not the usual."""
        acting = self.acting
        found = {
            "actions": acting.source if acting.source != RANDOM else "",
            "actions_digest": acting.digest,
            "normalize_actions": acting.normalized,
        }
        return {key: value for key, value in found.items() if value}

    def acting_note(self) -> str:
        """A sentence or two about the actions, unless they are random."""
        source = self.acting.source
        if source == RANDOM:
            return ""
        note = f" Scenes follow {SOURCE_WORDS[source]}, and in off-policy ones random actions follow the context."
        return note + (self._recordings_note() if source == RECORDED else "")

    def _recordings(self) -> Recordings:
        recordings = load_recordings(Path(self.acting.target))
        if recordings.digest != self.acting.digest:
            raise InputError(f"{recordings.path} has changed since these scenes were made. Restore it, or start again.")
        _clipped_share(recordings, self.world.action_space)
        return recordings

    def _recordings_note(self) -> str:
        recordings = self._recordings()
        episodes = recordings.episodes
        frames = self.world.context + self.world.horizon
        counts = {
            "say nothing of where they began, and are played from other starts": sum(
                not self.places(e) for e in episodes
            ),
            "are too short for a rollout": sum(len(episode.actions) < frames for episode in episodes),
        }
        parts = [f" Of its {len(episodes)} episodes, {count} {words}." for words, count in counts.items() if count]
        if clipped := _clipped_share(recordings, self.world.action_space):
            parts.append(f" {clipped:.2%} of the numbers in its actions were clipped to the task's bounds.")
        if recordings.padding:
            parts.append(f" Rows of NaN that ended an episode were left out: {recordings.padding}.")
        return "".join(parts) + " If the model learned from these episodes, its scenes are not held out."


_clipped_share = lru_cache(maxsize=2)(Recordings.clipped_share)
