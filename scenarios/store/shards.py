"""Write a run of a training set's episodes."""

import math
from collections.abc import Iterator
from itertools import accumulate, groupby, islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from zlib_ng import zlib_ng

from wmladder.envs.core.arrays import Array, Floats, Frames
from wmladder.envs.core.kinds import kind_of, shared_renderer
from wmladder.envs.core.trajectory import Trajectory
from wmladder.scenarios.core.case import Case
from wmladder.scenarios.core.drawing import make_case
from wmladder.scenarios.core.seeds import Split
from wmladder.scenarios.store.archive import read_archive, write_archive
from wmladder.scenarios.store.episodes import encode_truth
from wmladder.scenarios.store.job import is_made, making
from wmladder.scenarios.store.layout import SHARD_EPISODES, staged_file, truth_file
from wmladder.scenarios.store.settings import Recipe


class Shard(NamedTuple):
    """Episodes that share a file of truth."""

    split: Split
    number: int

    def episodes(self, recipe: Recipe) -> range:
        first = self.number * SHARD_EPISODES
        return range(first, min(first + SHARD_EPISODES, recipe.count(self.split)))


class Staged(NamedTuple):
    """A shard's actions and proprio, while they wait beside its frames to be copied into the split's HDF5 file."""

    actions: Floats  # [frames, A]; an episode's last is NaN
    proprio: Floats  # [frames, P]; as a query gives it
    chunk_sizes: Array  # [frames]; bytes of each compressed frame
    lengths: Array  # [episodes]; frames
    rejected: Array  # [episodes]; draws


def shards_of(recipe: Recipe, split: Split) -> list[Shard]:
    return [Shard(split, number) for number in range(math.ceil(recipe.count(split) / SHARD_EPISODES))]


def write_shard(folder: Path, recipe: Recipe, shard: Shard) -> int:
    """Write a shard's truth, and stage its compressed frames, unless both are intact. Returns its episodes."""
    episodes = shard.episodes(recipe)
    if is_made(folder, truth_file(*shard)) and is_made(folder, staged_file(*shard)):
        return len(episodes)
    actions = []
    proprio = []
    chunk_sizes: list[int] = []
    rejected = []
    with (
        making(folder, staged_file(*shard)) as staged_path,
        write_archive(staged_path, compress=False) as stage,
        making(folder, truth_file(*shard)) as truth_path,
        write_archive(truth_path) as add,
    ):
        for episode in episodes:
            case = make_case(recipe.case_id(shard.split, episode))
            name = list(case.branches)[case.id.index % len(case.branches)]
            branch = case.branches[name]
            clip = branch.clip
            frames, truth = _film_episode(recipe, case, name, clip)
            for key, value in truth.items():
                add(f"{episode}/{key}", value)
            chunks = _compress(frames)
            stage(f"{episode}/chunks", np.frombuffer(b"".join(chunks), np.uint8))
            chunk_sizes += map(len, chunks)
            actions.append(np.concatenate([branch.actions, np.full_like(branch.actions[:1], np.nan)]))
            proprio.append(kind_of(branch.scene).proprio(branch.scene, clip))
            rejected.append(len(case.rejected))
        staged = Staged(
            actions=np.concatenate(actions),
            proprio=_join(proprio),
            chunk_sizes=np.array(chunk_sizes),
            lengths=np.array([len(rows) for rows in actions]),
            rejected=np.array(rejected),
        )
        for key, array in staged._asdict().items():
            stage(key, array)
    return len(episodes)


def _compress(frames: Frames) -> list[bytes]:
    """Make HDF5's own gzip chunks here, so that workers share the compressing. A scene at rest is compressed once."""
    chunks = []
    for content, repeats in groupby(frame.tobytes() for frame in frames):
        chunk = zlib_ng.compress(content, 1)  # ISA-L is faster, but its bytes differ from run to run
        chunks += [chunk for _ in repeats]
    return chunks


def _join(proprio: list[Floats]) -> Floats:
    """Join episodes' rows. Scenes may differ in how many bodies are driven, so short rows end in NaN."""
    width = max(rows.shape[1] for rows in proprio)
    joined = np.full((sum(map(len, proprio)), width), np.nan, np.float32)
    start = 0
    for rows in proprio:
        joined[start : start + len(rows), : rows.shape[1]] = rows
        start += len(rows)
    return joined


def read_staged(folder: Path, shard: Shard) -> Staged:
    with read_archive(folder / staged_file(*shard)) as archive:
        return Staged(*(archive[key] for key in Staged._fields))


def staged_frames(folder: Path, recipe: Recipe, shard: Shard, staged: Staged) -> Iterator[memoryview]:
    """A shard's compressed frames in order. They are read an episode at a time, since large buffers are slow to map."""
    sizes = iter(staged.chunk_sizes.tolist())
    with read_archive(folder / staged_file(*shard)) as archive:
        for episode, length in zip(shard.episodes(recipe), staged.lengths.tolist(), strict=True):
            chunks = archive[f"{episode}/chunks"].data
            for first, last in pairwise(accumulate(islice(sizes, length), initial=0)):
                yield chunks[first:last]


def _film_episode(recipe: Recipe, case: Case, name: str, clip: Trajectory) -> tuple[Frames, dict[str, Any]]:
    """The frames of one branch of a case, and all else that is stored of it."""
    renderer = shared_renderer(case.branches[name].scene, recipe.sides)
    footage = renderer.film(clip)
    truth = encode_truth(case, name, clip, footage.sight)
    if recipe.masks or recipe.depth:
        surfaces = renderer.surfaces(clip)
        if recipe.masks:
            truth["masks"] = surfaces.masks
        if recipe.depth:
            truth["depth"] = surfaces.depth
    return footage.frames, truth
