"""Write a training set: shards first, then one flat HDF5 file a split, a card and the manifest."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from wmladder import assets
from wmladder.envs.core.codec import Record
from wmladder.scenarios.core.family import family_of
from wmladder.scenarios.core.registry import get_scenario
from wmladder.scenarios.core.seeds import Split
from wmladder.scenarios.runtime.files import write_text
from wmladder.scenarios.runtime.resources import bytes_in, require_disk_by_sample
from wmladder.scenarios.runtime.workers import Workers
from wmladder.scenarios.store.hdf5 import write_hdf5
from wmladder.scenarios.store.layout import CARD, SPLITS, episodes_file, staged_file, truth_file
from wmladder.scenarios.store.manifest import MANIFEST, STARTED, TRAINING, seal, writing
from wmladder.scenarios.store.settings import Recipe, encode_recipe, encode_timing
from wmladder.scenarios.store.shards import Shard, Staged, read_staged, shards_of, write_shard

GZIP = {"compression": "gzip", "compression_opts": 1}
ROWS_A_CHUNK = 1024  # of actions
MOST_BYTES_A_PIXEL = 8  # of colour, mask and depth
SAMPLE_EPISODES = 8  # from which a set's size is estimated


def write_training_set(folder: Path, recipe: Recipe, workers: Workers, advance: Callable[[int], None]) -> None:
    """Write what `folder` still lacks of a training set."""
    if not (folder / MANIFEST).exists():
        _require_room(folder, recipe)
    settings = encode_recipe(recipe)
    with writing(folder, TRAINING, settings) as work_left:
        if not work_left:
            return
        workers.share(folder / STARTED)
        shards = [shard for split in SPLITS for shard in shards_of(recipe, split)]
        written = workers.map(partial(write_shard, folder, recipe), shards)
        splits = {split: _assemble(folder, recipe, split, lambda: advance(next(written))) for split in SPLITS}
        timing = encode_timing(recipe.world)
        write_text(folder / CARD, _card(recipe, splits, timing))
        files = [*map(episodes_file, SPLITS), *(truth_file(*shard) for shard in shards)]
        seal(folder, TRAINING, settings, files, **timing, splits=splits)


def _require_room(folder: Path, recipe: Recipe) -> None:
    """The frames are there twice until the end: staged, and in their file."""
    episodes = recipe.episodes + recipe.validation_episodes

    def estimate(scratch: Path) -> float:
        first = Shard("train", 0)
        sampled = write_shard(scratch, replace(recipe, episodes=min(recipe.episodes, SAMPLE_EPISODES)), first)
        sample_bytes = bytes_in(scratch) + (scratch / staged_file(*first)).stat().st_size
        return sample_bytes / sampled * episodes

    most_frames = episodes * (recipe.world.context + recipe.world.horizon)
    most_bytes = 2 * most_frames * MOST_BYTES_A_PIXEL * recipe.size**2
    require_disk_by_sample(folder, most_bytes, estimate, "Ask for fewer episodes or a smaller size.")


def _card(recipe: Recipe, splits: Mapping[Split, Record], timing: Record) -> str:
    template = jinja2.Template(assets.read_text("card.md.jinja"), trim_blocks=True, keep_trailing_newline=True)
    summaries = {name: get_scenario(name).summary for name in recipe.mix.weights}
    family = family_of(recipe.world)
    card: str = template.render(recipe=recipe, family=family, splits=splits, summaries=summaries, **timing)
    return card


def _assemble(folder: Path, recipe: Recipe, split: Split, await_shard: Callable[[], None]) -> Record:
    """Copy a split's shards into one file as they arrive, and return its entry in the manifest.

    They are copied because an HDF5 virtual dataset would read a lost shard as black.
    """
    lengths: list[int] = []
    rejected = Counter[str]()
    moments = np.zeros((3, recipe.world.action_space.size))  # the actions' count, sum and sum of squares
    with write_hdf5(folder / episodes_file(split)) as (file, check):
        pixels = _create_column(file, "pixels", (recipe.size, recipe.size, 3), np.uint8, 1, **GZIP)
        actions = _create_column(file, "action", moments.shape[1:], np.float32, ROWS_A_CHUNK, fletcher32=True)
        for shard in shards_of(recipe, split):
            await_shard()
            staged = read_staged(folder, shard)
            _append(pixels, actions, staged)
            check()
            lengths += staged.lengths.tolist()
            taken = staged.actions[np.isfinite(staged.actions[:, 0])]
            moments += [np.power(taken, power, dtype=float).sum(axis=0) for power in range(3)]
            for episode, count in zip(shard.episodes(recipe), staged.rejected.tolist(), strict=True):
                rejected[recipe.case_id(split, episode).scenario] += count
        file.create_dataset("ep_len", data=np.array(lengths, np.int32), fletcher32=True)
        file.create_dataset("ep_offset", data=np.cumsum([0, *lengths[:-1]], dtype=np.int64), fletcher32=True)
    mean, mean_square = moments[1:] / moments[0]
    counts = recipe.mix.counts(recipe.count(split))
    return {
        "episodes": len(lengths),
        "frames": sum(lengths),
        "action_mean": mean.tolist(),
        "action_std": np.sqrt(np.maximum(mean_square - mean**2, 0)).tolist(),
        "scenarios": {name: {"episodes": count, "rejected": rejected[name]} for name, count in counts.items()},
    }


def _create_column(file: Any, name: str, shape: tuple[int, ...], dtype: type, chunk: int, **options: Any) -> Any:
    """An HDF5 dataset that grows by rows of `shape`."""
    return file.create_dataset(name, (0, *shape), dtype, maxshape=(None, *shape), chunks=(chunk, *shape), **options)


def _append(pixels: Any, actions: Any, staged: Staged) -> None:
    start = len(actions)
    for column in (pixels, actions):
        column.resize(start + len(staged.ends), axis=0)
    write_chunk = pixels.id.write_direct_chunk
    content = staged.chunks.data
    for row, (first, last) in enumerate(pairwise([0, *staged.ends.tolist()]), start):
        write_chunk((row, 0, 0, 0), content[first:last])
    actions[start:] = staged.actions
