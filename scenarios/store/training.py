"""Write a training set: shards first, then one flat HDF5 file a split, a card and the manifest."""

from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from wmladder import assets
from wmladder.scenarios.files import write_text
from wmladder.scenarios.registry import get_scenario
from wmladder.scenarios.resources import bytes_in, require_disk_by_sample
from wmladder.scenarios.seeds import Split
from wmladder.scenarios.store.archive import read_archive
from wmladder.scenarios.store.hdf5 import write_hdf5
from wmladder.scenarios.store.layout import CARD, SPLITS, episodes_file, staged_file, truth_file
from wmladder.scenarios.store.manifest import MANIFEST, STARTED, TRAINING, pace, seal, writing
from wmladder.scenarios.store.shards import Recipe, write_shard
from wmladder.scenarios.workers import Workers

ROWS_A_CHUNK = 1024  # of actions
MOST_FRAMES = 56  # of an episode
SAMPLE_EPISODES = 8  # from which a set's size is estimated


def write_training_set(folder: Path, recipe: Recipe, workers: Workers, advance: Callable[[int], None]) -> None:
    settings = asdict(recipe)
    if not (folder / MANIFEST).exists():
        most = 2 * (recipe.episodes + recipe.validation_episodes) * MOST_FRAMES * 8 * recipe.size**2
        require_disk_by_sample(folder, most, partial(_peak_bytes, recipe), "Ask for fewer episodes or a smaller size.")
    with writing(folder, TRAINING, settings) as work_left:
        if not work_left:
            return
        workers.share(folder / STARTED)
        tasks = [(split, number) for split in SPLITS for number in recipe.shards(split)]
        for episodes in workers.map(partial(write_shard, folder, recipe), tasks):
            advance(episodes)
        splits = {split: _assemble(folder, recipe, split) for split in SPLITS}
        summaries = {name: get_scenario(name).summary for name in recipe.mix}
        card = jinja2.Template(assets.read_text("card.md.jinja"), trim_blocks=True, keep_trailing_newline=True)
        timing = pace(recipe.outside)
        write_text(folder / CARD, card.render(recipe=recipe, splits=splits, summaries=summaries, **timing))
        files = [*map(episodes_file, SPLITS), *(truth_file(*task) for task in tasks)]
        seal(folder, TRAINING, settings, files, **timing, splits=splits)


def _peak_bytes(recipe: Recipe, scratch: Path) -> float:
    """The frames are there twice until the end: staged, and in their file."""
    episodes = write_shard(scratch, replace(recipe, episodes=min(recipe.episodes, SAMPLE_EPISODES)), ("train", 0))
    sample = bytes_in(scratch) + (scratch / staged_file("train", 0)).stat().st_size
    return sample / episodes * (recipe.episodes + recipe.validation_episodes)


def _assemble(folder: Path, recipe: Recipe, split: Split) -> dict[str, Any]:
    """Copy the staged chunks into one file, and describe it. A virtual dataset would read a lost shard as black."""
    lengths: list[int] = []
    rejected, sums = Counter[str](), np.zeros(())
    with write_hdf5(folder / episodes_file(split)) as (file, check):
        for number in recipe.shards(split):
            with read_archive(folder / staged_file(split, number)) as archive:
                staged = dict(archive)
            for episode in recipe.shard(split, number):
                chunks, ends, actions = (staged[f"{episode}/{key}"] for key in ("chunks", "ends", "actions"))
                if not lengths:
                    pixels, rows = _create_columns(file, recipe.size, actions.shape[1])
                start = len(rows)
                pixels.resize(start + len(ends), axis=0)
                for t, (first, last) in enumerate(pairwise([0, *ends.tolist()])):
                    pixels.id.write_direct_chunk((start + t, 0, 0, 0), chunks[first:last])
                rows.resize(start + len(ends), axis=0)
                rows[start:] = np.vstack([actions, np.full_like(actions[:1], np.nan)])
                lengths.append(len(ends))
                sums = sums + [np.power(actions, power, dtype=float).sum(axis=0) for power in range(3)]
                rejected[recipe.case_id(split, episode).scenario] += int(staged[f"{episode}/rejected"])
                check()
        file.create_dataset("ep_len", data=np.array(lengths, np.int32), fletcher32=True)
        file.create_dataset("ep_offset", data=np.cumsum([0, *lengths[:-1]], dtype=np.int64), fletcher32=True)
    mean = sums[1] / sums[0]
    return {
        "episodes": len(lengths),
        "frames": sum(lengths),
        "action_mean": mean.tolist(),
        "action_std": np.sqrt(np.maximum(sums[2] / sums[0] - mean**2, 0)).tolist(),
        "scenarios": {name: {"episodes": n, "rejected": rejected[name]} for name, n in recipe.counts(split).items()},
    }


def _create_columns(file: Any, size: int, action_size: int) -> tuple[Any, Any]:
    def column(name: str, shape: tuple[int, ...], dtype: type, chunk: int, **options: Any) -> Any:
        return file.create_dataset(name, (0, *shape), dtype, maxshape=(None, *shape), chunks=(chunk, *shape), **options)

    return (
        column("pixels", (size, size, 3), np.uint8, 1, compression="gzip", compression_opts=1),
        column("action", (action_size,), np.float32, ROWS_A_CHUNK, fletcher32=True),
    )
