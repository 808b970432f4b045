"""The quick suite on the workbench, on two workers, for a model that costs nothing.

Compiled code is at hand, and no result is cached. Memory is the peak of all processes' proportional set sizes.
"""

import tempfile

from cube import run

JOBS = {
    "compiling, and the smoke suite's rung 2": ["--suite", "smoke", "--rungs", "2", "--seed", "1"],
    "rungs 1 to 6": ["--rungs", "1-6"],
    "rung 7": ["--rungs", "7"],
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for number, (name, options) in enumerate(JOBS.items()):
            everywhere = ["--world", "workbench", "--workers", "2", "--out", f"{folder}/{number}"]
            seconds, peak = run("eval", cache=folder, options=everywhere + options)
            print(f"{name}: {seconds / 60:.1f} minutes and {peak / 1e9:.2f} GB", flush=True)
