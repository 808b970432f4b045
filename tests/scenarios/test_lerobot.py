"""An export for LeRobot, read with pyarrow. `make lerobot` reads exports with LeRobot's own loader."""

import io
import json
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from PIL import Image

import wmladder
from wmladder.ladder.data.export import export
from wmladder.scenarios.store import lerobot
from wmladder.scenarios.store.manifest import check_dataset

FORMATS = Path(__file__).parent.parent / "formats"


def rows_of(folder):
    return [row for path in sorted(folder.glob("chunk-*/*.parquet")) for row in pq.read_table(path).to_pylist()]


def frames_of(rows):
    return np.array([Image.open(io.BytesIO(row[lerobot.IMAGE]["bytes"])) for row in rows])


def assert_holds(folder, dataset):
    rows = rows_of(folder / "data")
    tasks = pq.read_table(folder / "meta/tasks.parquet")["task"].to_pylist()
    assert [row["index"] for row in rows] == list(range(dataset.lengths.sum()))
    for index, (record, episode) in enumerate(zip(rows_of(folder / "meta/episodes"), dataset, strict=True)):
        own = rows[record["dataset_from_index"] : record["dataset_to_index"]]
        np.testing.assert_array_equal(frames_of(own), episode.pixels)
        np.testing.assert_array_equal(np.ravel([row["action"] for row in own[:-1]]), episode.actions.ravel())
        assert record["tasks"] == [tasks[own[0]["task_index"]]] and record["tasks"][0].endswith(".")
        if dataset.proprio(index) is not None:
            np.testing.assert_array_equal([row["observation.state"] for row in own], dataset.proprio(index))


@pytest.mark.parametrize("name", ["training-1", "training-1-outside", "training-1-own-task", "training-1-workbench"])
def test_every_kind_of_world_is_exported_without_loss(name, tmp_path):
    export(FORMATS / name, tmp_path / "out", "lerobot", progress=False)
    assert_holds(tmp_path / "out/train", wmladder.load(FORMATS / name))


def test_a_full_file_is_followed_by_another_and_statistics_are_numpys(tmp_path, monkeypatch):
    monkeypatch.setattr(lerobot, "FILE_MEGABYTES", 0.01)
    monkeypatch.setattr(lerobot, "FILES_A_CHUNK", 2)
    dataset = wmladder.load(wmladder.generate("train", tmp_path / "set", episodes=3, size=32, progress=False))
    export(tmp_path / "set", tmp_path / "out", "lerobot", progress=False)
    folder = tmp_path / "out/train"
    assert_holds(folder, dataset)
    places = [(row["data/chunk_index"], row["data/file_index"]) for row in rows_of(folder / "meta/episodes")]
    assert places == [(0, 0), (0, 1), (1, 0)]
    pixels = np.concatenate([episode.pixels for episode in dataset]).reshape(-1, 3) / 255
    statistics = json.loads((folder / "meta/stats.json").read_text())[lerobot.IMAGE]
    for name in ("mean", "std", "min", "max"):
        np.testing.assert_allclose(np.ravel(statistics[name]), getattr(pixels, name)(axis=0))


def test_format_1():
    assert check_dataset(FORMATS / "export-1-episodes-lerobot")["files_as"] == "lerobot"
    assert_holds(FORMATS / "export-1-episodes-lerobot/train", wmladder.load(FORMATS / "training-1-workbench"))
