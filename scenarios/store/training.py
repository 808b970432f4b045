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
from wmladder.scenarios.core.registry import get_scenario
from wmladder.scenarios.core.seeds import Split
from wmladder.scenarios.runtime.files import write_text
from wmladder.scenarios.runtime.resources import bytes_in, require_disk_by_sample
from wmladder.scenarios.runtime.workers import Workers
from wmladder.scenarios.store.archive import read_archive
from wmladder.scenarios.store.hdf5 import write_hdf5
from wmladder.scenarios.store.layout import CARD, SPLITS, episodes_file, staged_file, truth_file
from wmladder.scenarios.store.manifest import MANIFEST, STARTED, TRAINING, pace, seal, writing
from wmladder.scenarios.store.shards import STAGED, Recipe, write_shard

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
        written = workers.map(partial(write_shard, folder, recipe), tasks)
        splits = {split: _assemble(folder, recipe, split, lambda: advance(next(written))) for split in SPLITS}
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


def _assemble(folder: Path, recipe: Recipe, split: Split, await_shard: Callable[[], None]) -> dict[str, Any]:
    """Copy chunks into one file as they arrive, and describe it. A virtual dataset reads a lost shard as black."""
    lengths: list[int] = []
    rejected, sums = Counter[str](), np.zeros(())
    with write_hdf5(folder / episodes_file(split)) as (file, check):
        for number in recipe.shards(split):
            await_shard()
            with read_archive(folder / staged_file(split, number)) as archive:
                chunks, ends, actions, counts, redrawn = (archive[key] for key in STAGED)
            if not lengths:
                pixels, rows = _create_columns(file, recipe.size, actions.shape[1])
            start = len(rows)
            for column in (pixels, rows):
                column.resize(start + len(ends), axis=0)
            write, content = pixels.id.write_direct_chunk, chunks.data
            for t, (first, last) in enumerate(pairwise([0, *ends.tolist()]), start):
                write((t, 0, 0, 0), content[first:last])
            rows[start:] = actions
            lengths += counts.tolist()
            sums = sums + [
                np.power(actions[np.isfinite(actions[:, 0])], power, dtype=float).sum(axis=0) for power in range(3)
            ]
            for episode, count in zip(recipe.shard(split, number), redrawn.tolist(), strict=True):
                rejected[recipe.case_id(split, episode).scenario] += count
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
