"""A training set's size on disk and loading speed: `make bench`.

Where stable-worldmodel is installed, its loader reads the same clips of the same file.
"""

import argparse
import importlib.util
import tempfile
import time
from pathlib import Path

import numpy as np

import wmladder

CLIPS, LENGTH = 1500, 8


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
        folder = wmladder.generate("train-v1", Path(scratch, "data"), episodes=episodes, progress=False)
        frames = sum(split["frames"] for split in wmladder.load(folder).manifest["splits"].values())
        stored = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
        print(f"{frames:,} frames, truth included: {frames * 128 * 128 * 3 / stored:.1f} times smaller than raw pixels")
        compare_loaders(folder)


if __name__ == "__main__":
    main()
