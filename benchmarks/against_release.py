"""CPU time and peak memory of the working tree, as ratios to those of release 0.1.0.

Both run the same commands in turns, so that the machine's load falls on them alike. Each tree has a cache of its own.
Compiled code is warm for both. Cached results, such as rung 7's baselines, are cold for both unless --warm is given.
Most jobs give both the v1 scenes, without the observer. `newest` sets the newest suite against the release's, on all
seven rungs, and then a first run with the observer against one without.
It needs git, and a clone that holds the release's commit.
"""

import argparse
import copy
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RELEASE = "7f224b3"
JOBS = ("generate", "rungs-1-6", "oracle", "noisy", "blurred", "sampler", "rung-7", "dm-control", "newest")
MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024  # the unit of ru_maxrss
MODELS = """
import numpy as np
from scipy.ndimage import gaussian_filter


class Free:
    def predict(self, query):
        return np.broadcast_to(query.frames[:, -1:], (len(query.frames), query.horizon, *query.frames.shape[2:]))


class Noisy:
    '''It costs next to nothing, and no two of its frames are alike, so every one of them is read in full.'''

    spec = {"stochastic": False}
    noise = np.random.default_rng(0).normal(0, 6, 2**21).round().astype(np.int16)

    def still(self, query):
        return query.frames[:, -1]

    def predict(self, query):
        still = self.still(query)[:, None]
        noise = self.noise[: query.horizon * still[0].size].reshape(-1, *still.shape[2:])
        return np.clip(still + noise, 0, 255).astype(np.uint8)


class Blurred(Noisy):
    def still(self, query):
        return gaussian_filter(query.frames[:, -1], (0, 2, 2, 0))


class Sampler:
    '''Each sample has noise of its own, so there are several times as many frames to read.'''

    def predict(self, query):
        still = query.frames[:, -1:]
        length = query.horizon * still[0].size
        starts = [int(seed) % (len(Noisy.noise) - length) for seed in query.seeds]
        noise = np.stack([Noisy.noise[start : start + length] for start in starts])
        return np.clip(still + noise.reshape(len(still), -1, *still.shape[2:]), 0, 255).astype(np.uint8)


class States:
    spec = {"inputs": ["positions"], "context": 2}

    def predict(self, query):
        return {"positions": np.nan_to_num(query.positions[:, -1:]).repeat(query.horizon, axis=1)}
"""


@dataclass(frozen=True)
class Cost:
    seconds: float  # of CPU, user and system
    megabytes: float  # at the peak


def command_of(job, args, tree):
    """A job's words for one tree. The release knows neither the observer, nor a version of the training mix."""
    words = words_of(job, args, "train" if tree.is_release else "train-v1")
    if tree.is_release or job == "generate" or tree.observer:
        return words
    return [*words, "--no-observer"]


def words_of(job, args, mix):
    suite = ["--suite", f"{args.suite}-v1", "--scenes"]
    size = ["--size", args.size]
    task = ["--scenario", "dmc:reacher-easy,quality=draft"]
    return {
        "generate": ["generate", mix, "--episodes", args.episodes, *size],
        "rungs-1-6": ["eval", "models.py:Free", "--rungs", "1-6", *suite, args.scenes, *size],
        "oracle": ["eval", "oracle", "--rungs", "1-6", *suite, args.scenes, *size],
        "noisy": ["eval", "models.py:Noisy", "--rungs", "1-6", *suite, args.scenes, *size],
        "blurred": ["eval", "models.py:Blurred", "--rungs", "1-6", *suite, args.scenes, *size],
        "sampler": ["eval", "models.py:Sampler", "--rungs", "1-6", *suite, args.scenes, *size],
        "rung-7": ["eval", "models.py:Free", "--rungs", "7", *suite, args.planning_scenes, *size],
        "dm-control": ["eval", "models.py:States", *task, "--rungs", "1,2,4", *suite, args.scenes],
        "newest": ["eval", "models.py:Free", "--suite", args.suite, "--scenes", args.scenes, *size],
    }[job]


def extract(commit, folder):
    folder.mkdir()
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, stdout=subprocess.PIPE, check=True)
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return folder


class Tree:
    """Runs one checkout's command in a folder of its own."""

    def __init__(self, checkout, folder):
        self.is_release = checkout != ROOT
        self.observer = False
        self.folder = folder
        folder.mkdir()
        (folder / "models.py").write_text(MODELS)
        self.environment = os.environ | {
            "PYTHONPATH": str(checkout / "src"),
            "NUMBA_CACHE_DIR": str(folder / "compiled"),
            "XDG_CACHE_HOME": str(folder / "cache"),
            "MESA_SHADER_CACHE_DIR": str(folder / "shaders"),
            "OMP_NUM_THREADS": "1",
            "LP_NUM_THREADS": "0",
        }
        locate = [sys.executable, "-c", "import wmladder; print(wmladder.__file__)"]
        found = subprocess.check_output(locate, cwd=folder, env=self.environment, text=True).strip()
        if not Path(found).resolve().is_relative_to(checkout.resolve()):
            sys.exit(f"Python imports {found}, and not the wmladder in {checkout}.")

    def forget_results(self):
        shutil.rmtree(self.folder / "cache", ignore_errors=True)

    def run(self, words):
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        command = [sys.executable, "-m", "wmladder", *map(str, words), "--workers", "1", "--out", "out"]
        log = self.folder / "log.txt"
        with log.open("w") as output:
            process = subprocess.Popen(command, cwd=self.folder, env=self.environment, stdout=output, stderr=output)
            _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            sys.exit(f"{' '.join(command)} failed for the {self.folder.name}:\n{log.read_text()}")
        return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * MAXRSS_BYTES / 1e6)


def measure(job, trees, args):
    """Each round's cost under each tree."""
    smallest = vars(args) | {"suite": "smoke", "episodes": 40, "scenes": 1, "planning_scenes": 1}
    warm_up = args if args.warm else argparse.Namespace(**smallest)
    costs = {tree: [] for tree in trees}
    for tree in costs:
        tree.run(command_of(job, warm_up, tree))
    order = list(trees)
    for _ in range(args.rounds):
        for tree in order:
            if not args.warm:
                tree.forget_results()
            costs[tree].append(tree.run(command_of(job, args, tree)))
        order.reverse()
    return list(costs.values())


def describe(before, after, unit):
    """Both medians, and the median and range of the rounds' ratios."""
    ratios = [new / old for old, new in zip(before, after, strict=True)]
    medians = f"{statistics.median(before):.1f} to {statistics.median(after):.1f} {unit}"
    return f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f}), from {medians}"


def report(label, before, after):
    seconds = describe([cost.seconds for cost in before], [cost.seconds for cost in after], "s")
    memory = describe([cost.megabytes for cost in before], [cost.megabytes for cost in after], "MB")
    print(f"{label:<11} CPU time {seconds:<44} peak memory {memory}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commit", default=RELEASE, help="to compare against")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=JOBS)
    parser.add_argument("--rounds", type=int, default=4, help="an even number lets each tree go first as often")
    parser.add_argument("--suite", default="quick")
    parser.add_argument("--episodes", type=int, default=600, help="of training data")
    parser.add_argument("--scenes", type=int, default=32, help="a stratum, on rungs 1 to 6")
    parser.add_argument("--planning-scenes", type=int, default=4, help="a task, on rung 7")
    parser.add_argument("--size", type=int, default=128, help="pixels a side, on the tabletop")
    parser.add_argument("--warm", action="store_true", help="keep cached results between runs")
    args = parser.parse_args()
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        release = Tree(extract(args.commit, scratch / "checkout"), scratch / "release")
        working = Tree(ROOT, scratch / "working-tree")
        observing = copy.copy(working)
        observing.observer = True
        print(f"Working tree / {args.commit}: the median ratio of {args.rounds} rounds, and their range")
        for job in args.jobs:
            if job == "newest":
                before, after, observed = measure(job, [release, working, observing], args)
                report(job, before, after)
                report("observer", after, observed)
            else:
                report(job, *measure(job, [release, working], args))


if __name__ == "__main__":
    main()
