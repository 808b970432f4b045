"""Exports keep format 1, which other tools read without wmladder. Never regenerate the samples in formats/."""

import json
from pathlib import Path

import h5py
import imageio_ffmpeg
import numpy as np
import pytest

SAMPLES = Path(__file__).parent / "formats"
SOURCES = {
    "export-1-queries": "suite-1",
    "export-1-queries-mp4": "suite-1",
    "export-1-queries-outside": "suite-1-outside",
    "export-1-episodes": "training-1",
    "export-1-episodes-mp4": "training-1",
    "export-1-episodes-minari": "training-1",
    "export-1-episodes-outside": "training-1-outside",
}


def read(path):
    """A file's content, as dicts, lists and arrays."""
    if path.suffix == ".json":
        return json.loads(path.read_text(encoding="utf-8"))
    if path.suffix == ".npz":
        with np.load(path, allow_pickle=False) as archive:
            return dict(archive)
    if path.suffix == ".mp4":
        about, *frames = imageio_ffmpeg.read_frames(str(path))
        width, height = about["size"]
        return {"fps": about["fps"], "frames": np.frombuffer(b"".join(frames), np.uint8).reshape(-1, height, width, 3)}
    with h5py.File(path, "r") as file:
        return read_group(file)


def read_group(group):
    items = {name: read_group(item) if isinstance(item, h5py.Group) else item[()] for name, item in group.items()}
    return items | dict(group.attrs)


def assert_holds(then, now, where):
    """`now` may have more keys, and is otherwise the same."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert key in now, f"{where} lacks {key}"
            assert_holds(value, now[key], f"{where}/{key}")
    elif isinstance(then, list):
        assert len(now) == len(then), where
        for index, value in enumerate(then):
            assert_holds(value, now[index], f"{where}/{index}")
    elif isinstance(then, np.ndarray):
        np.testing.assert_allclose(now, then, rtol=0, atol=1e-12, err_msg=where, strict=True)
    else:
        assert now == pytest.approx(then, abs=1e-12), where


@pytest.mark.parametrize("sample", ["export-1-queries", "export-1-queries-outside"])
def test_queries_open_with_numpy(sample):
    manifest = read(SAMPLES / sample / "manifest.json")
    assert manifest["format"] == 1
    assert manifest["kind"] == "exported queries"
    assert manifest["queries"]
    for query in manifest["queries"]:
        arrays = read(SAMPLES / sample / query["file"])
        assert arrays["frames"].shape == (manifest["context"], *manifest["size"], 3)
        assert len(arrays["past_actions"]) == manifest["context"] - 1
        assert len(arrays["actions"]) == query["horizon"]
        assert len(arrays["seeds"]) == query["samples"] == len(query["predictions"])


@pytest.mark.parametrize("sample", ["export-1-episodes", "export-1-episodes-outside"])
def test_episodes_open_with_numpy(sample):
    manifest = read(SAMPLES / sample / "manifest.json")
    assert manifest["format"] == 1
    assert manifest["kind"] == "exported episodes"
    size = manifest["settings"]["size"]
    for split in ("train", "validation"):
        episode = read(SAMPLES / sample / split / "000000.npz")
        frames = manifest["splits"][split]["frames"]
        assert episode["image"].shape == (frames, size, size, 3)
        assert len(episode["action"]) == len(episode["positions"]) == len(episode["visible"]) == frames
        assert not episode["action"][-1].any()


@pytest.mark.parametrize(("sample", "source"), SOURCES.items())
def test_the_same_source_gives_the_same_export(sample, source, cli, tmp_path):
    folder = SAMPLES / sample
    done = cli("export", SAMPLES / source, "--out", "export", "--format", read(folder / "manifest.json")["files_as"])
    assert done.returncode == 0, done.stderr
    for path in sorted(folder.rglob("*.*")):
        name = path.relative_to(folder)
        assert_holds(read(path), read(tmp_path / "export" / name), str(name))
