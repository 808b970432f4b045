"""Generate a million frames, check them, and read every one back: `make million`. It needs 10 GB of scratch space."""

import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import wmladder
from wmladder.envs.core.kinds import decode_scene, shared_renderer
from wmladder.envs.tabletop.planar import from_planar
from wmladder.scenarios.runtime.resources import amount, bytes_in
from wmladder.scenarios.store.manifest import check_dataset

EPISODES = 21_500


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder, times = Path(scratch, "data"), [time.perf_counter()]
        wmladder.generate("train-v1", folder, episodes=EPISODES)
        times.append(time.perf_counter())
        peak = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        check_dataset(folder)
        times.append(time.perf_counter())
        frames = 0
        for split in ("train", "validation"):
            for index, episode in enumerate(wmladder.load(folder, split)):
                frames += len(episode.pixels)
                if index % 100 == 0:  # these are also drawn again from their stored states
                    scene = decode_scene(episode.scene)
                    again = shared_renderer(scene, (128, 128)).frames(from_planar(scene, episode.poses))
                    assert np.array_equal(again, episode.pixels)
        times.append(time.perf_counter())
        assert frames == sum(split["frames"] for split in wmladder.load(folder).manifest["splits"].values())
        seconds = "generated in {:.0f} s, checked in {:.0f} s, read in {:.0f} s".format(*np.diff(times))
        print(f"{frames:,} frames, {amount(bytes_in(folder))}: {seconds}")
        print(f"the largest process took {amount(peak * (1 if sys.platform == 'darwin' else 1e3))} to generate them")


if __name__ == "__main__":
    main()
