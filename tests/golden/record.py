"""Record golden files from whichever wmladder this Python imports.

    PYTHONPATH=CHECKOUT/src python tests/golden/record.py --out FOLDER [NAME ...]

`compare.py` sets two such folders side by side. Record the files in data/ again only for a change
that is meant to move the numbers.
"""

import argparse
import contextlib
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from goldens import GOLDENS, LONG

HERE = Path(__file__).resolve().parent
DIGITS = 8  # significant
WIDTH = 400  # characters; a longer value is spread over lines


def plain(value):
    """The value in JSON's types, with floats rounded."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return float(f"{value:.{DIGITS}g}") if math.isfinite(value) else str(value)
    if isinstance(value, str):
        return value.replace(str(Path.cwd()), "<folder>")
    return value


def to_text(value, indent=""):
    """JSON in which a short value keeps to one line."""
    line = json.dumps(value, separators=(",", ":"))
    if len(line) <= WIDTH:
        return line
    inner = indent + " "
    if isinstance(value, dict):
        lines = [f"{inner}{json.dumps(key)}:{to_text(item, inner)}" for key, item in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and isinstance(value[0], dict):
        return "[\n" + ",\n".join(inner + to_text(item, inner) for item in value) + f"\n{indent}]"
    return line


def record(name):
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        # Compiled code is reused. Cached results are not, since a stale one would hide a change.
        os.environ.setdefault("NUMBA_CACHE_DIR", os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache"))
        os.environ["XDG_CACHE_HOME"] = str(Path(scratch, "cache"))
        shutil.copy(HERE / "user_scenarios.py", scratch)
        shutil.copytree(HERE / "manual/examples", "examples")
        for path in list(Path("examples").rglob("*.py.txt")):
            path.rename(path.with_suffix(""))
        return plain(GOLDENS[name]())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(GOLDENS)}; default: all but {LONG[0]}")
    parser.add_argument("--out", type=Path, required=True, metavar="FOLDER")
    args = parser.parse_args()
    if unknown := set(args.names) - set(GOLDENS):
        parser.error(f"unknown names: {', '.join(sorted(unknown))}")
    args.out.mkdir(parents=True, exist_ok=True)
    if len(args.names) == 1:
        [name] = args.names
        (args.out / f"{name}.json").write_text(to_text(record(name)) + "\n", encoding="utf-8")
        print(f"{name}: {time.process_time():.1f} CPU-seconds", file=sys.stderr)
    else:  # each in a process of its own, since scenarios stay registered
        for name in args.names or [name for name in GOLDENS if name not in LONG]:
            subprocess.run([sys.executable, __file__, "--out", args.out, name], check=True)


if __name__ == "__main__":
    main()
