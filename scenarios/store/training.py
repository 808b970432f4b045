"""Write a training set: shards first, then one flat HDF5 file a split, a card and the manifest."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from wmladder import assets
from wmladder.envs.core.arrays import Array
from wmladder.envs.core.codec import Record
from wmladder.envs.core.sizes import pixels_in
from wmladder.scenarios.core.family import family_of
from wmladder.scenarios.core.ids import CaseId
from wmladder.scenarios.core.registry import get_scenario
from wmladder.scenarios.core.seeds import Split
from wmladder.scenarios.runtime.files import write_text
from wmladder.scenarios.runtime.resources import bytes_in, require_disk_by_sample
from wmladder.scenarios.runtime.workers import Workers
from wmladder.scenarios.store.checksums import COLUMNS, Checksums, column_crcs, crc, write_checksums
from wmladder.scenarios.store.hdf5 import write_hdf5
from wmladder.scenarios.store.job import writing
from wmladder.scenarios.store.layout import (
    CARD,
    SPLITS,
    STARTED,
    checksums_file,
    episodes_file,
    staged_file,
    truth_file,
)
from wmladder.scenarios.store.manifest import MANIFEST, TRAINING, seal
from wmladder.scenarios.store.origins import find_origins
from wmladder.scenarios.store.settings import Recipe, encode_recipe, encode_timing
from wmladder.scenarios.store.shards import Shard, Staged, read_staged, shards_of, staged_frames, write_shard

GZIP = {"compression": "gzip", "compression_opts": 1}
ROWS_A_CHUNK = 1024  # of any column but the pixels
MOST_BYTES_A_PIXEL = 8  # of colour, mask and depth
SAMPLE_EPISODES = 8  # from which a set's size is estimated


def write_training_set(folder: Path, recipe: Recipe, workers: Workers, advance: Callable[[int], None]) -> None:
    """Write what `folder` still lacks of a training set."""
    if not (folder / MANIFEST).exists():
        _require_room(folder, recipe)
    settings = encode_recipe(recipe)
    origins = find_origins(_first_scenes(recipe))
    with writing(folder, TRAINING, settings, origins) as work_left:
        if not work_left:
            return
        workers.share(folder / STARTED)
        shards = [shard for split in SPLITS for shard in shards_of(recipe, split)]
        written = workers.map(partial(write_shard, folder, recipe), shards)
        splits = {split: _assemble(folder, recipe, split, lambda: advance(next(written))) for split in SPLITS}
        timing = encode_timing(recipe.world)
        if not (folder / CARD).exists():  # a user may have written one meanwhile
            write_text(folder / CARD, _card(recipe, splits, timing))
        files = [*map(episodes_file, SPLITS), *map(checksums_file, SPLITS), *(truth_file(*shard) for shard in shards)]
        seal(folder, TRAINING, settings, files, **timing, splits=splits, origins=origins)


def _first_scenes(recipe: Recipe) -> list[CaseId]:
    """The first training episode of each scenario that has any."""
    counts = recipe.mix.counts(recipe.episodes)
    return [CaseId(name, 0, recipe.seed, "train") for name, count in counts.items() if count]


def _require_room(folder: Path, recipe: Recipe) -> None:
    """The frames are there twice until the end: staged, and in their file."""
    episodes = recipe.episodes + recipe.validation_episodes

    def estimate(scratch: Path) -> float:
        first = Shard("train", 0)
        sampled = write_shard(scratch, replace(recipe, episodes=min(recipe.episodes, SAMPLE_EPISODES)), first)
        sample_bytes = bytes_in(scratch) + (scratch / staged_file(*first)).stat().st_size
        return sample_bytes / sampled * episodes

    most_frames = episodes * (recipe.world.context + recipe.world.horizon)
    most_bytes = 2 * most_frames * MOST_BYTES_A_PIXEL * pixels_in(recipe.size)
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
    frame_crcs = []
    rejected = Counter[str]()
    moments = np.zeros((3, recipe.world.action_space.size))  # the actions' count, sum and sum of squares
    with write_hdf5(folder / episodes_file(split)) as (file, check):
        shape = (*recipe.sides, 3)
        pixels = file.create_dataset(
            "pixels", (0, *shape), np.uint8, maxshape=(None, *shape), chunks=(1, *shape), **GZIP
        )
        for shard in shards_of(recipe, split):
            await_shard()
            staged = read_staged(folder, shard)
            frames = staged_frames(folder, recipe, shard, staged)
            frame_crcs.append(_append_frames(pixels, frames, len(staged.actions)))
            for name, rows in _columns(staged, shard.episodes(recipe)).items():
                _append_rows(file, name, rows)
            check()
            lengths += staged.lengths.tolist()
            taken = staged.actions[np.isfinite(staged.actions[:, 0])]
            moments += [np.power(taken, power, dtype=float).sum(axis=0) for power in range(3)]
            for episode, count in zip(shard.episodes(recipe), staged.rejected.tolist(), strict=True):
                rejected[recipe.case_id(split, episode).scenario] += count
        file.create_dataset("ep_len", data=np.array(lengths, np.int32), fletcher32=True)
        file.create_dataset("ep_offset", data=np.cumsum([0, *lengths[:-1]], dtype=np.int64), fletcher32=True)
        check()
        checksums = Checksums(np.concatenate(frame_crcs), column_crcs([file[name][:] for name in COLUMNS]))
    write_checksums(folder / checksums_file(split), checksums)
    mean, mean_square = moments[1:] / moments[0]
    counts = recipe.mix.counts(recipe.count(split))
    return {
        "episodes": len(lengths),
        "frames": sum(lengths),
        "action_mean": mean.tolist(),
        "action_std": np.sqrt(np.maximum(mean_square - mean**2, 0)).tolist(),
        "scenarios": {name: {"episodes": count, "rejected": rejected[name]} for name, count in counts.items()},
    }


def _columns(staged: Staged, episodes: range) -> dict[str, Array]:
    """A shard's rows, one a frame, by the names that stable-worldmodel reads."""
    return {
        "action": staged.actions.astype(np.float32),
        "proprio": staged.proprio,
        "ep_idx": np.repeat(episodes, staged.lengths).astype(np.int64),
        "step_idx": np.concatenate([np.arange(length, dtype=np.int64) for length in staged.lengths]),
    }


def _append_rows(file: Any, name: str, rows: Array) -> None:
    """Add rows [N] or [N, width] to a column. Those that are narrower than its widest end in NaN."""
    widths = rows.shape[1:]
    if name not in file:
        chunks = (ROWS_A_CHUNK, *(max(width, 1) for width in widths))
        options = {"maxshape": (None,) * rows.ndim, "fillvalue": np.nan if widths else 0, "fletcher32": True}
        file.create_dataset(name, (0, *widths), rows.dtype, chunks=chunks, **options)
    column = file[name]
    start = len(column)
    column.resize((start + len(rows), *max(widths, column.shape[1:])))
    column[(slice(start, None), *map(slice, widths))] = rows


def _append_frames(pixels: Any, chunks: Iterable[memoryview], count: int) -> Array:
    """Copy `count` compressed frames, and return their CRCs."""
    start = len(pixels)
    pixels.resize(start + count, axis=0)
    write_chunk = pixels.id.write_direct_chunk
    crcs = []
    for row, chunk in enumerate(chunks, start):
        write_chunk((row, 0, 0, 0), chunk)
        crcs.append(crc(chunk))
    return np.array(crcs, np.uint32)
