"""Start-up, and how time and peak memory grow with ten times the work in each world: `make bench`.

Each job has a process of its own. Its CPU time leaves out start-up, since the process first does the least such job
under another seed. Its peak memory is the whole process's. Rung 7 is left out, since one scene of it takes seconds.
"""

import argparse
import importlib.util
import multiprocessing
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np

import wmladder

GROWTH = 10
TASK = "dmc:reacher-easy,quality=cpu"


class Free:
    """Repeats the last frame."""

    spec = {"context": 3, "stochastic": False}

    def predict(self, query):
        return np.repeat(query.frames[:, -1:], query.horizon, axis=1)


class Job(NamedTuple):
    command: str  # generate or eval
    count: int  # of the smaller job: episodes, or scenes a stratum
    options: dict


JOBS = {
    "tabletop-generate": Job("generate", 120, {}),
    "tabletop-eval": Job("eval", 2, {"rungs": "1-6"}),
    "workbench-generate": Job("generate", 40, {"world": "workbench"}),
    "workbench-eval": Job("eval", 2, {"world": "workbench", "rungs": "1,2"}),
    "outside-generate": Job("generate", 20, {"scenarios": f"{TASK},only=rollout"}),
    "outside-eval": Job("eval", 3, {"scenarios": TASK, "rungs": "1,2,4"}),
}


def work(job, count, seed):
    options = {"seed": seed, "workers": 1, "progress": False, **job.options}
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "out")
        if job.command == "generate":
            wmladder.generate("train", out, episodes=count, **options)
        else:
            wmladder.evaluate(Free(), out=out, scenes=count, observer=False, **options)


def measure_here(job, count):
    """The job's CPU seconds after start-up, and the peak megabytes of this process."""
    work(job, 1, seed=1)
    start = time.process_time()
    work(job, count, seed=0)
    seconds = time.process_time() - start
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def command_seconds(*words):
    """The CPU seconds of a wmladder command."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-m", "wmladder", *words], capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def print_start_up():
    with tempfile.TemporaryDirectory() as out:
        smallest = ("eval", f"{__file__}:Free", "--suite", "smoke-v1", "--rungs", "1", "--out", out, "--overwrite")
        command_seconds(*smallest)  # or the next would compile
        print(f"start-up: --help {command_seconds('--help'):.2f} CPU-s, ", end="")
        print(f"the smallest eval {command_seconds(*smallest):.1f} CPU-s", flush=True)


def print_growth(name, job):
    in_new_process(work, job, 1, 1)  # fills the caches, since compiling and training take more memory than a job
    few_seconds, few_peak = in_new_process(measure_here, job, job.count)
    many_seconds, many_peak = in_new_process(measure_here, job, GROWTH * job.count)
    print(
        f"{name}, {job.count} against {GROWTH * job.count}: "
        f"{many_seconds / few_seconds:.1f} times the CPU time ({few_seconds:.1f} and {many_seconds:.1f} s), "
        f"{many_peak / few_peak:.2f} times the peak memory ({few_peak:.0f} and {many_peak:.0f} MB)",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=["start-up", *JOBS], default=["start-up", *JOBS])
    parser.add_argument("--scale", type=int, default=1, help="multiplies the size of every job")
    arguments = parser.parse_args()
    for name in arguments.only:
        if name == "start-up":
            print_start_up()
        elif name.startswith("outside") and not importlib.util.find_spec("dm_control"):
            print(f"dm_control is not installed, so {name} is left out.")
        else:
            print_growth(name, JOBS[name]._replace(count=arguments.scale * JOBS[name].count))


if __name__ == "__main__":
    main()
