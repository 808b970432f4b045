"""Convert a training set to other tools' formats, without loss."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from wmladder.envs.core.errors import need_extra
from wmladder.scenarios.runtime.json_files import write_json
from wmladder.scenarios.store.archive import write_archive
from wmladder.scenarios.store.dataset import Dataset
from wmladder.scenarios.store.hdf5 import write_hdf5
from wmladder.scenarios.store.video import write_mp4

MINARI_VERSION = "0.5.4"  # the first that can be told not to expect JPEG
GZIP_LEVEL = 1  # the fastest
MEGABYTE = 1e6  # bytes

Advance = Callable[[int], None]  # moves a progress bar on by a number of episodes


def to_npz(dataset: Dataset, out: Path, advance: Advance) -> None:
    """Write an npz file for each episode.

    It holds `image` [T, H, W, 3], `action` [T, A], `positions`, `visible` and, if the task has one, `reward` [T].
    The last action and the last reward are zeros, since no step follows the last frame.
    """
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
    """Write a video for each episode, and a JSON file with its actions, positions and any rewards."""
    fps = dataset.manifest["fps"]
    for index, episode in enumerate(dataset):
        write_mp4(out / f"{index:06d}.mp4", episode.pixels, fps)
        labels = {
            "fps": fps,
            "frames": len(episode.pixels),
            "scenario": episode.scenario,
            "actions": episode.actions.tolist(),
            "positions": episode.positions.tolist(),
        }
        if episode.rewards is not None:
            labels["rewards"] = episode.rewards.tolist()
        write_json(out / f"{index:06d}.json", labels)
        advance(1)


def to_minari(dataset: Dataset, out: Path, advance: Advance) -> None:
    """Write a Minari dataset. Its HDF5 file is written directly, so that the frames can be compressed."""
    data_path = out / "data/main_data.hdf5"
    with write_hdf5(data_path) as (file, check_writes):
        for index, episode in enumerate(dataset):
            _add_minari_episode(file, index, episode)
            check_writes()
            advance(1)
    frame_shape = episode.pixels.shape[1:]
    action_shape = episode.actions.shape[1:]
    action_low, action_high = dataset.manifest["action_bounds"]
    metadata = {
        "dataset_id": out.name,
        "minari_version": MINARI_VERSION,
        "data_format": "hdf5",
        "jpeg_encoding": False,
        "total_episodes": len(dataset),
        "total_steps": int((dataset.lengths - 1).sum()),
        "dataset_size": round(data_path.stat().st_size / MEGABYTE, 1),
        "observation_space": _box_space("uint8", frame_shape, 0, 255),
        "action_space": _box_space("float32", action_shape, action_low, action_high),
    }
    write_json(out / "data/metadata.json", metadata)


def _add_minari_episode(file: Any, index: int, episode: Any) -> None:
    """Add an episode's group to an HDF5 file. Minari requires rewards, so an episode without any gets zeros."""
    steps = len(episode.actions)
    group = file.create_group(f"episode_{index}")
    group.attrs.update(id=index, total_steps=steps)
    one_frame = (1, *episode.pixels.shape[1:])
    group.create_dataset("observations", data=episode.pixels, chunks=one_frame, compression=GZIP_LEVEL)
    group["actions"] = episode.actions
    group["rewards"] = np.zeros(steps) if episode.rewards is None else episode.rewards
    group["terminations"] = np.zeros(steps, bool)
    group["truncations"] = np.arange(steps) == steps - 1
    group["infos/positions"] = episode.positions


def _box_space(dtype: str, shape: tuple[int, ...], low: ArrayLike, high: ArrayLike) -> str:
    """Describe a Gymnasium `Box` space as the JSON text that Minari stores."""
    space = {
        "type": "Box",
        "dtype": dtype,
        "shape": shape,
        "low": np.full(shape, low).tolist(),
        "high": np.full(shape, high).tolist(),
    }
    return json.dumps(space)


def to_lerobot(dataset: Dataset, out: Path, advance: Advance) -> None:
    need_extra("pyarrow", "lerobot")
    from wmladder.scenarios.store.lerobot import write_lerobot

    write_lerobot(dataset, out, advance)


CONVERTERS = {"npz": to_npz, "mp4": to_mp4, "minari": to_minari, "lerobot": to_lerobot}
