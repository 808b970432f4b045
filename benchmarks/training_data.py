"""A training set's memory, size on disk and loading speed: `make bench`.

Where stable-worldmodel is installed, its loader reads the same clips of the same file.
"""

import argparse
import importlib.util
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import wmladder

CLIPS, LENGTH = 1500, 8


def measured(*words):
    """Run a wmladder command with one worker. Returns its CPU seconds and peak megabytes."""
    command = [sys.executable, "-m", "wmladder", *map(str, words), "--workers", "1"]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def clips_a_second(clips, order):
    start = time.process_time()
    for index in order:
        clips[index]
    return len(order) / (time.process_time() - start)


def compare_loaders(folder):
    ours = wmladder.load(folder).clips(LENGTH)
    order = np.random.default_rng(0).integers(len(ours), size=CLIPS).tolist()
    print(f"our loader: {clips_a_second(ours, order):.0f} clips of {LENGTH} frames per CPU-second")
    if importlib.util.find_spec("stable_worldmodel"):
        from stable_worldmodel.data.formats.hdf5 import HDF5Dataset

        theirs = HDF5Dataset(path=folder / "episodes.h5", num_steps=LENGTH)
        print(f"stable-worldmodel's: {clips_a_second(theirs, order):.0f}")
        for index in order:
            assert np.array_equal(theirs[index]["pixels"].permute(0, 2, 3, 1), ours[index]["pixels"])
            assert np.array_equal(theirs[index]["action"][:-1], ours[index]["actions"])
        print("both give the same pixels and actions")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=200)
    episodes = parser.parse_args().episodes
    with tempfile.TemporaryDirectory() as scratch:
        measured("generate", "train", "--episodes", 1, "--out", f"{scratch}/warm")  # or the first run would compile
        few, many = (
            measured("generate", "train", "--episodes", n * episodes, "--out", f"{scratch}/{n}") for n in (1, 10)
        )
        print(f"generate, 10 times the episodes: {many[0] / few[0]:.1f} times the time, ", end="")
        print(f"{many[1] / few[1]:.2f} times the peak memory ({many[1]:.0f} MB)")
        folder = Path(scratch, "10")
        frames = sum(split["frames"] for split in wmladder.load(folder).manifest["splits"].values())
        stored = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
        print(f"{frames:,} frames, truth included: {frames * 128 * 128 * 3 / stored:.1f} times smaller than raw pixels")
        compare_loaders(folder)


if __name__ == "__main__":
    main()
