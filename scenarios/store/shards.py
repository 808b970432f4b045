"""A training set's episodes: which scene each shows, and writing a run of them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from zlib_ng import zlib_ng

from wmladder.envs.core.arrays import Array
from wmladder.envs.core.kinds import renderer_of
from wmladder.envs.tabletop.contacts import find_contacts
from wmladder.envs.tasks.scene import REWARD, STATE, OutsideScene
from wmladder.scenarios.core.case import Branch, CaseId
from wmladder.scenarios.core.registry import make_case
from wmladder.scenarios.core.seeds import Split, derive
from wmladder.scenarios.store.archive import write_archive
from wmladder.scenarios.store.layout import SHARD_EPISODES, staged_file, truth_file

# What is staged: every frame's chunk, where each ends, and its action; each episode's length and rejected draws.
STAGED = ("chunks", "ends", "actions", "lengths", "rejected")


@dataclass(frozen=True)
class Recipe:
    """All that decides a training set's content."""

    episodes: int
    validation_episodes: int
    size: int
    seed: int
    masks: bool
    depth: bool
    mix: Mapping[str, int]  # each scenario's weight
    outside: OutsideScene | None = None  # what the scenes are made from, unless they are tabletops

    @cached_property
    def _cycle(self) -> list[tuple[str, int]]:
        """One round of the mix, with each scenario spread evenly, so that a small set has it in proportion too."""
        slots = [(name, turn) for name, weight in self.mix.items() for turn in range(weight)]
        place = {name: derive(name) / 2**63 for name in self.mix}
        return sorted(slots, key=lambda slot: (slot[1] + place[slot[0]]) / self.mix[slot[0]])

    def count(self, split: Split) -> int:
        return self.episodes if split == "train" else self.validation_episodes

    def case_id(self, split: Split, episode: int) -> CaseId:
        """A larger set starts with the episodes of a smaller one, and each scenario's indices count from zero."""
        rounds, slot = divmod(episode, len(self._cycle))
        name, turn = self._cycle[slot]
        return CaseId(name, rounds * self.mix[name] + turn, self.seed, split)

    def counts(self, split: Split) -> dict[str, int]:
        rounds, rest = divmod(self.count(split), len(self._cycle))
        return {name: rounds * w + sum(n == name for n, _ in self._cycle[:rest]) for name, w in self.mix.items()}

    def shard(self, split: Split, number: int) -> range:
        return range(self.count(split))[number * SHARD_EPISODES : (number + 1) * SHARD_EPISODES]

    def shards(self, split: Split) -> range:
        return range(-(-self.count(split) // SHARD_EPISODES))


def _states(branch: Branch) -> dict[str, Array]:
    poses, scene = branch.poses, branch.scene
    velocities = np.concatenate([branch.past.velocities[0], branch.future.velocities[0, : branch.horizon]])
    if isinstance(scene, OutsideScene):
        qpos, qvel = np.split(poses[:, 0, STATE:], [scene.build.nq], axis=1)
        own = {"qpos": qpos, "qvel": qvel, "rewards": poses[1:, 0, REWARD]}
        return {"poses": scene.positions(poses), "velocities": velocities, **own}
    return {
        "poses": poses,
        "velocities": velocities,
        "contacts": find_contacts(scene, poses, velocities, branch.actions),
    }


def write_shard(folder: Path, recipe: Recipe, task: tuple[Split, int]) -> int:
    """Write a shard's truth, and stage its compressed frames, unless both are there. Returns its episodes."""
    episodes, truth_path, staged_path = recipe.shard(*task), folder / truth_file(*task), folder / staged_file(*task)
    if truth_path.exists() and staged_path.exists():
        return len(episodes)
    chunks, actions, rejected = list[bytes](), list[Array](), list[int]()
    with write_archive(truth_path) as truth:
        for episode in episodes:
            case = make_case(recipe.case_id(task[0], episode))
            name, branch = list(case.branches.items())[case.id.index % len(case.branches)]
            renderer, poses = renderer_of(branch.scene, recipe.size), branch.poses
            footage = renderer.film(poses)
            about = {"scenario": case.id.scenario, "index": case.id.index, "branch": name, "seed": branch.snapshot.seed}
            arrays = {
                "about": about | {"scene": branch.scene.to_dict(), "rejected": case.rejected},
                **_states(branch),
                "visible": footage.visible,
                "hidden": footage.hidden,
            }
            if recipe.masks or recipe.depth:
                arrays |= {key: value for key, value in vars(renderer.surfaces(poses)).items() if getattr(recipe, key)}
            for key, value in arrays.items():
                truth(f"{episode}/{key}", value)
            # These are HDF5's own gzip chunks, made here so that workers share the compressing. ISA-L is
            # as fast, but its bytes, and so the checksums, differ from run to run.
            chunks += [zlib_ng.compress(frame.data, 1) for frame in footage.frames]
            actions.append(np.pad(branch.actions, ((0, 1), (0, 0)), constant_values=np.nan))
            rejected.append(len(case.rejected))
    joined, ends = np.frombuffer(b"".join(chunks), np.uint8), np.cumsum([len(chunk) for chunk in chunks])
    with write_archive(staged_path, compress=False) as staged:
        for key, value in zip(
            STAGED, (joined, ends, np.concatenate(actions), list(map(len, actions)), rejected), strict=True
        ):
            staged(key, value)
    return len(episodes)
