"""A training set in other tools' formats, without loss."""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from wmladder.scenarios.runtime.files import write_json
from wmladder.scenarios.store.archive import write_archive
from wmladder.scenarios.store.dataset import Dataset
from wmladder.scenarios.store.hdf5 import write_hdf5
from wmladder.scenarios.store.video import write_mp4

MINARI_VERSION = "0.5.4"  # the first that can be told not to expect JPEG
Advance = Callable[[int], None]


def to_npz(dataset: Dataset, out: Path, advance: Advance) -> None:
    """`image` [T, H, W, 3] and `action` [T, A], whose last row is zero, with `positions` and `visible`."""
    for index, episode in enumerate(dataset):
        with write_archive(out / f"{index:06d}.npz") as add:
            add("image", episode.pixels)
            add("action", np.pad(episode.actions, ((0, 1), (0, 0))))
            add("positions", episode.positions)
            add("visible", episode.visible)
            if episode.rewards is not None:
                add("reward", np.pad(episode.rewards, (0, 1)))
        advance(1)


def to_mp4(dataset: Dataset, out: Path, advance: Advance) -> None:
    fps = dataset.manifest["fps"]
    for index, episode in enumerate(dataset):
        write_mp4(out / f"{index:06d}.mp4", episode.pixels, fps)
        about = {"fps": fps, "frames": len(episode.pixels), "scenario": episode.scenario}
        arrays = {"actions": episode.actions.tolist(), "positions": episode.positions.tolist()}
        arrays |= {} if episode.rewards is None else {"rewards": episode.rewards.tolist()}
        write_json(out / f"{index:06d}.json", about | arrays)
        advance(1)


def to_minari(dataset: Dataset, out: Path, advance: Advance) -> None:
    """Minari's HDF5 layout, written directly so that the frames can be compressed. Tabletops have no reward."""
    with write_hdf5(out / "data/main_data.hdf5") as (file, check):
        for index, episode in enumerate(dataset):
            group, steps = file.create_group(f"episode_{index}"), len(episode.actions)
            group.attrs.update(id=index, total_steps=steps)
            chunks = (1, *episode.pixels.shape[1:])
            group.create_dataset("observations", data=episode.pixels, chunks=chunks, compression=1)
            group["actions"], group["rewards"] = (
                episode.actions,
                np.zeros(steps) if episode.rewards is None else episode.rewards,
            )
            group["terminations"], group["truncations"] = np.zeros(steps, bool), np.arange(steps) == steps - 1
            group["infos/positions"] = episode.positions
            check()
            advance(1)
    metadata = {
        "dataset_id": out.name,
        "minari_version": MINARI_VERSION,
        "data_format": "hdf5",
        "jpeg_encoding": False,
        "total_episodes": len(dataset),
        "total_steps": int((dataset.lengths - 1).sum()),
        "dataset_size": round((out / "data/main_data.hdf5").stat().st_size / 1e6, 1),
        "observation_space": _box("uint8", episode.pixels.shape[1:], 0, 255),
        "action_space": _box("float32", episode.actions.shape[1:], *dataset.manifest["action_bounds"]),
    }
    write_json(out / "data/metadata.json", metadata)


def _box(dtype: str, shape: tuple[int, ...], low: ArrayLike, high: ArrayLike) -> str:
    bounds = {"low": np.full(shape, low).tolist(), "high": np.full(shape, high).tolist()}
    return json.dumps({"type": "Box", "dtype": dtype, "shape": shape, **bounds})


CONVERTERS = {"npz": to_npz, "mp4": to_mp4, "minari": to_minari}
