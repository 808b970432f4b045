"""Start-up, and how time and peak memory grow with ten times the work: `make bench`."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FREE = f"{Path(__file__).with_name('evaluation.py')}:Free"


def measured(*words):
    """Run a wmladder command. Returns its seconds, CPU seconds and peak megabytes."""
    command, start = [sys.executable, "-m", "wmladder", *map(str, words)], time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).pid, 0)
    assert status == 0, command
    peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=200)
    parser.add_argument("--scenes", type=int, default=8)
    arguments = parser.parse_args()
    jobs = {
        "generate train": (("generate", "train-v1", "--episodes"), arguments.episodes),
        "eval, rungs 1 to 6": (
            ("eval", FREE, "--suite", "quick-v1", "--no-observer", "--rungs", "1-6", "--scenes"),
            arguments.scenes,
        ),
    }
    with tempfile.TemporaryDirectory() as scratch:
        smallest = ("eval", FREE, "--suite", "smoke-v1", "--rungs", 1, "--out", f"{scratch}/start", "--overwrite")
        measured(*smallest)  # or the first run would compile
        print(f"start-up: --help {measured('--help')[0]:.2f} s, the smallest eval {measured(*smallest)[0]:.1f} s")
        for name, (words, count) in jobs.items():
            few, many = (measured(*words, n * count, "--workers", 1, "--out", f"{scratch}/{name}{n}") for n in (1, 10))
            print(f"{name}, {count} against {10 * count}: {many[1] / few[1]:.1f} times the CPU time, ", end="")
            print(f"{many[2] / few[2]:.2f} times the peak memory ({few[2]:.0f} and {many[2]:.0f} MB)", flush=True)


if __name__ == "__main__":
    main()
