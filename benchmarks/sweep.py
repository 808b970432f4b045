"""A sweep of eight models that cost nothing, beside a run of each, by the CPU time of the commands.

Both find the observer's figures and rung 7's baselines in the cache, which a first run fills. Runs write their reports.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

MODELS = 8


class Still:
    spec = {"context": 3, "stochastic": False}

    def predict(self, query):
        return query.frames[:, -1:].repeat(query.horizon, axis=1)


def cpu_seconds(*words):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-m", "wmladder", *map(str, words)], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main():
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to both commands.")
    parser.add_argument("--runs", type=int, default=MODELS, help="separate runs to time; the rest cost the same")
    arguments, options = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        models = [f"{__file__}:Still"] * MODELS
        cpu_seconds("eval", models[0], "--out", folder / "warm", *options)
        swept = cpu_seconds("sweep", *models, "--out", folder / "sweep", *options)
        alone = []
        for number in range(MODELS, MODELS - arguments.runs, -1):
            alone.append(cpu_seconds("eval", models[number - 1], "--out", folder / str(number), *options))
            ours, theirs = (
                json.loads((each / str(number) / "results.json").read_text()) for each in (folder / "sweep", folder)
            )
            assert ours == theirs, f"Model {number} has other results in the sweep."
    separate = MODELS * sum(alone) / len(alone)
    print(f"A sweep takes {swept:.0f} CPU-s, and {MODELS} runs {separate:.0f}: a ratio of {swept / separate:.2f}.")
    print(f"The results of the {len(alone)} runs that were timed are equal to the sweep's.")


if __name__ == "__main__":
    main()
