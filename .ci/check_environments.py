"""Try wmladder in fresh environments: with every dependency at its lower bound, and on other Pythons.

    python .ci/check_environments.py lowest python3.11 python3.13

Each Python gets a copy of the checkout, and runs the README's two commands in it. A step that has passed on this
commit is not run again.
"""

import argparse
import re
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LOWEST = "lowest"
EXTRAS = ("torch", "dmc", "dask", "lerobot", "perceptual")
SMALL = "--scenes 1 --size 48"
# Between them, these use every dependency.
COMMANDS = (
    "--help",
    "eval --help",
    "list",
    "preview pushing --scenes 1 --size 48 --out look.webp",
    "generate train --episodes 3 --size 64 --out data",
    "check dataset data",
    "export data --format mp4 --out videos",
    "export data --format lerobot --out episodes",
    "eval oracle --world workbench --suite smoke --rungs 2 --scenes 1 --out bench",
    "train data --steps 10 --out latent.npz",
    f"generate smoke --rungs 1,2 {SMALL} --out suite",
    "export suite --format mp4 --out queries",
    f"eval latent --suite smoke {SMALL} --workers 2 --out latent",
    "eval oracle+blur --suite suite --perceptual --save-predictions saved --out live",
    "eval saved --suite suite --perceptual --out folder --no-worse-than live",
    "compare live folder --out both",
    f"generate smoke {SMALL} --scenario dmc:reacher-easy,quality=draft,only=rollout --out reacher",
    f"generate smoke {SMALL} --scenario gym:InvertedPendulum-v5,quality=draft,only=rollout --out pendulum",
)
ON_A_CLUSTER = """
import distributed, wmladder
local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
with distributed.LocalCluster(n_workers=1, processes=False, **local) as cluster:
    wmladder.evaluate("oracle", suite="suite", scheduler=cluster.scheduler_address)
"""


def run(*command, cwd):
    print("+", *command, flush=True)
    subprocess.run([str(word) for word in command], cwd=cwd, check=True)


def lower_bounds():
    """Each declared dependency, pinned to the oldest version that it allows."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared = [*project["dependencies"], *(line for name in EXTRAS for line in project["optional-dependencies"][name])]
    return sorted({"==".join(re.match(r"(.+?)>=([0-9.]+)", line).groups()) for line in declared})


def check_lower_bounds(checkout):
    run(sys.executable, "-m", "venv", ".venv", cwd=checkout)
    programs = checkout / ".venv/bin"
    run(programs / "pip", "install", "--quiet", "--no-compile", ".", *lower_bounds(), cwd=checkout)
    scratch = checkout / "runs"
    run("rm", "-rf", scratch, cwd=checkout)
    scratch.mkdir()
    for command in COMMANDS:
        run(programs / "wmladder", *command.split(), cwd=scratch)
    run(programs / "python", "-c", ON_A_CLUSTER, cwd=scratch)


def fresh_checkout(folder):
    if not folder.exists():
        run("git", "clone", "--quiet", ROOT, folder, cwd=ROOT)
    return folder


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="+", help=f"{LOWEST}, or a Python program")
    parser.add_argument("--folder", type=Path, default=ROOT / "runs/environments", help="where the checkouts are kept")
    arguments = parser.parse_args()
    commit = subprocess.check_output(["git", "rev-parse", "--short", "HEAD"], cwd=ROOT, text=True).strip()
    for name in arguments.names:
        checkout = fresh_checkout(arguments.folder.resolve() / commit / Path(name).name)
        for step in [LOWEST] if name == LOWEST else ["demo", "test"]:
            passed = checkout / f".git/{step}-passed"
            if passed.exists():
                continue
            if step == LOWEST:
                check_lower_bounds(checkout)
            else:
                run("make", step, f"PYTHON={name}", cwd=checkout)
            passed.touch()
        print(f"{name}: passed at {commit}.")


if __name__ == "__main__":
    main()
