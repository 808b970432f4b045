"""Write a training set as a LeRobot dataset of version 3. Frames are PNG images, since its videos are lossy."""

import io
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

from wmladder.envs.core.arrays import Array, Frames
from wmladder.envs.core.codec import Record
from wmladder.envs.core.kinds import decode_scene, kind_of
from wmladder.scenarios.core.registry import all_scenarios
from wmladder.scenarios.runtime.files import whole_file
from wmladder.scenarios.runtime.json_files import write_json
from wmladder.scenarios.store.dataset import Dataset
from wmladder.scenarios.store.episodes import Episode
from wmladder.scenarios.store.settings import kind_of_settings

IMAGE = "observation.images.camera"
FILE_PATH = "chunk-{chunk_index:03d}/file-{file_index:03d}.parquet"
FILES_A_CHUNK = 1000
FILE_MEGABYTES = 100
QUANTILES = {"q01": 0.01, "q10": 0.1, "q50": 0.5, "q90": 0.9, "q99": 0.99}
LEVELS = 255
# LeRobot looks a task up by pandas' index, which is known from this.
INDEXED_BY_TASK = {
    "index_columns": ["task"],
    "columns": [{"name": "task", "field_name": "task", "pandas_type": "unicode", "numpy_type": "object"}],
}


def write_lerobot(dataset: Dataset, out: Path, advance: Callable[[int], None]) -> None:
    """Write one split. An episode's last action does nothing, since no step follows its last frame."""
    fps = dataset.manifest["fps"]
    tasks: dict[str, int] = {}
    records: list[Record] = []
    numbers: list[dict[str, Array]] = []
    levels = np.zeros((3, LEVELS + 1), np.int64)

    def tables() -> Iterator[Any]:
        for index, episode in enumerate(dataset):
            first = records[-1]["dataset_to_index"] if records else 0
            task = task_of(episode)
            columns = _columns(episode, dataset.proprio(index), fps)
            frames = columns["frame_index"]
            columns["episode_index"] = np.full_like(frames, index)
            columns["index"] = first + frames
            columns["task_index"] = np.full_like(frames, tasks.setdefault(task, len(tasks)))
            own_levels = np.array([np.bincount(plane.ravel(), minlength=LEVELS + 1) for plane in episode.pixels.T])
            levels[:] += own_levels
            numbers.append(columns)
            records.append(_record(index, task, first, len(frames), _statistics([columns], own_levels)))
            yield pa.table({IMAGE: _images(episode.pixels), **{name: _arrow(own) for name, own in columns.items()}})
            advance(1)

    for index, place in enumerate(_write_files(out / "data", tables())):
        records[index]["data/chunk_index"], records[index]["data/file_index"] = divmod(place, FILES_A_CHUNK)
    _write(out / "meta/episodes" / FILE_PATH.format(chunk_index=0, file_index=0), [pa.Table.from_pylist(records)])
    listed = pa.table({"task_index": list(tasks.values()), "task": list(tasks)})
    _write(out / "meta/tasks.parquet", [listed.replace_schema_metadata({"pandas": json.dumps(INDEXED_BY_TASK)})])
    write_json(out / "meta/stats.json", _statistics(numbers, levels))
    write_json(out / "meta/info.json", _info(dataset, numbers[0], len(tasks)))


def task_of(episode: Episode) -> str:
    """The scene's own sentence, or else that of a built-in scenario, or else what is in view."""
    scene = decode_scene(episode.scene)
    summaries = (entry.summary for entry in all_scenarios() if entry.built_in and entry.name == episode.scenario)
    return kind_of(scene).task(scene) or next(summaries, "") or kind_of(scene).caption(scene)


def _columns(episode: Episode, proprio: Array | None, fps: float) -> dict[str, Array]:
    """Where a set has no proprio, the state is the driven bodies' positions."""
    scene = decode_scene(episode.scene)
    frames = np.arange(len(episode.pixels))
    actions = scene.action_space.padded(episode.actions, 1)
    if proprio is None:
        proprio = episode.positions[:, scene.driven].reshape(len(frames), -1)
    columns = {"observation.state": proprio, "action": actions, "timestamp": frames / fps}
    if episode.rewards is not None:
        columns["next.reward"] = np.pad(episode.rewards, (0, 1))
    return {name: values.astype(np.float32) for name, values in columns.items() if values.size} | {
        "frame_index": frames
    }


def _arrow(values: Array) -> Any:
    """LeRobot keeps a vector of one number as that number."""
    if values.size == len(values):
        return pa.array(values.ravel())
    return pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])


def _images(frames: Frames) -> Any:
    encoded = []
    for frame in frames:
        file = io.BytesIO()
        Image.fromarray(frame).save(file, "PNG", compress_level=1)
        encoded.append({"bytes": file.getvalue(), "path": None})
    return pa.array(encoded, pa.struct({"bytes": pa.binary(), "path": pa.string()}))


def _write_files(folder: Path, tables: Iterator[Any]) -> list[int]:
    """Write one table an episode, with a new file whenever one is full. Returns the number of each episode's file."""
    places: list[int] = []
    waiting: list[Any] = []

    def flush() -> None:
        number = places[-1] + 1 if places else 0
        chunk_index, file_index = divmod(number, FILES_A_CHUNK)
        _write(folder / FILE_PATH.format(chunk_index=chunk_index, file_index=file_index), waiting)
        places.extend([number] * len(waiting))
        waiting.clear()

    for table in tables:
        if waiting and table.nbytes + sum(own.nbytes for own in waiting) > FILE_MEGABYTES * 1e6:
            flush()
        waiting.append(table)
    flush()
    return places


def _write(path: Path, tables: Sequence[Any]) -> None:
    with whole_file(path) as partial, partial.open("wb") as file, pq.ParquetWriter(file, tables[0].schema) as writer:
        for table in tables:
            writer.write_table(table)


def _record(index: int, task: str, first: int, length: int, statistics: Record) -> Record:
    return {
        "episode_index": index,
        "tasks": [task],
        "length": length,
        "dataset_from_index": first,
        "dataset_to_index": first + length,
        "meta/episodes/chunk_index": 0,
        "meta/episodes/file_index": 0,
        **{f"stats/{name}/{key}": value for name, own in statistics.items() for key, value in own.items()},
    }


def _statistics(episodes: Sequence[Mapping[str, Array]], levels: Array) -> Record:
    """Of some episodes' columns, and of their frames, given how often each channel has each level."""
    count = [sum(len(columns["index"]) for columns in episodes)]
    statistics = {
        IMAGE: {key: own.reshape(3, 1, 1).tolist() for key, own in _of_levels(levels).items()} | {"count": count}
    }
    for name in episodes[0]:
        values = np.concatenate([columns[name] for columns in episodes]).reshape(count[0], -1)
        values = np.nan_to_num(values.astype(float))  # a state that is narrower than the widest ends in NaN
        found = {"min": values.min(0), "max": values.max(0), "mean": values.mean(0), "std": values.std(0)}
        found |= {key: np.quantile(values, share, axis=0) for key, share in QUANTILES.items()}
        statistics[name] = {key: own.tolist() for key, own in found.items()} | {"count": count}
    return statistics


def _of_levels(levels: Array) -> dict[str, Array]:
    """Each channel's statistics [3] on a scale from 0 to 1, from the counts [3, 256] of its levels."""
    values = np.arange(LEVELS + 1) / LEVELS
    shares = levels / levels.sum(axis=1, keepdims=True)
    mean = shares @ values
    return {
        "min": np.where(levels, values, 1).min(axis=1),
        "max": np.where(levels, values, 0).max(axis=1),
        "mean": mean,
        "std": np.sqrt((shares * (values - mean[:, None]) ** 2).sum(axis=1)),
        **{key: values[(shares.cumsum(axis=1) >= share).argmax(axis=1)] for key, share in QUANTILES.items()},
    }


def _info(dataset: Dataset, columns: Mapping[str, Array], tasks: int) -> Record:
    fps = round(dataset.manifest["fps"], 9)
    features = {
        IMAGE: {"dtype": "image", "shape": dataset[0].pixels.shape[1:], "names": ["height", "width", "channels"]}
    }
    for name, values in columns.items():
        features[name] = {"dtype": values.dtype.name, "shape": values.shape[1:] or (1,), "names": None}
    return {
        "codebase_version": "v3.0",
        "robot_type": f"wmladder-{kind_of_settings(dataset.manifest['settings']) or 'task'}",
        "total_episodes": len(dataset),
        "total_frames": int(dataset.lengths.sum()),
        "total_tasks": tasks,
        "chunks_size": FILES_A_CHUNK,
        "data_files_size_in_mb": FILE_MEGABYTES,
        "video_files_size_in_mb": FILE_MEGABYTES,
        "fps": int(fps) if fps == int(fps) else fps,
        "splits": {"train": f"0:{len(dataset)}"},
        "data_path": f"data/{FILE_PATH}",
        "video_path": None,
        "features": features,
    }
