"""Rungs 1, 2 and 4 of the quick suite on OGBench's cube, at 128 px and from an empty cache, on two workers.

The model has a context of 3 and costs nothing. Memory is the peak of all processes' proportional set sizes.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress

import numpy as np
import psutil

OPTIONS = ["--scenario", "ogbench:cube-single", "--rungs", "1,2,4", "--size", "128"]


class Free:
    """Repeats the last frame, with a few pixels changed, so that no frame is the same as another."""

    spec = {"context": 3, "stochastic": False}

    def predict(self, query):
        frames = query.frames[:, -1:].repeat(query.horizon, axis=1)
        frames[:, :, 0, :5, 0] = 100 + 50 * query.actions
        frames[:, :, 1, 0, 0] = np.arange(query.horizon)
        return frames


def run(*words, cache, options=OPTIONS):
    """The wall-clock seconds and the peak bytes of one command."""
    start = time.monotonic()
    command = [sys.executable, "-m", "wmladder", *words, f"{__file__}:Free", *options]
    process = psutil.Popen(command, env=os.environ | {"XDG_CACHE_HOME": cache}, stderr=subprocess.DEVNULL)
    peak = 0
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(each.memory_full_info().pss for each in [process, *process.children(recursive=True)]))
        time.sleep(1)
    assert process.returncode == 0
    return time.monotonic() - start, peak


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        seconds, peak = run("eval", "--workers", "2", "--out", f"{folder}/run", cache=folder)
        print(
            f"The run took {seconds / 60:.1f} minutes and {peak / 1e9:.2f} GB. `check model` now estimates:", flush=True
        )
        run("check", "model", cache=folder)
