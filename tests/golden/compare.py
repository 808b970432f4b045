"""List where one folder of golden files differs from another.

    python tests/golden/compare.py EXPECTED ACTUAL [NAME ...]

ACTUAL may have more keys. A missing key, a list of another length, another text or another number is a difference.
"""

import argparse
import json
import math
import sys
from pathlib import Path

TOLERANCE = {"rel_tol": 1e-6, "abs_tol": 1e-9}
TORCH_TOLERANCE = {"rel_tol": 1e-2, "abs_tol": 1e-3}  # its last digits vary by processor, and can flip a grey level
TORCH_KEYS = {"latent", "pixels latent", "torch_one_step.py"}  # all that lies under one came from a network
SHOWN = 30  # differences of a file


def is_number(value):
    return isinstance(value, int | float) and not isinstance(value, bool)


def same(expected, actual, tolerance):
    if isinstance(expected, float) and is_number(actual):
        return math.isclose(expected, actual, **tolerance)
    return type(expected) is type(actual) and expected == actual


def differences(expected, actual, path, tolerance=TOLERANCE):
    """Yield a line for each difference, which starts with the keys that lead to it."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        for key, value in expected.items():
            if key not in actual:
                yield f"{path}[{key!r}] is missing"
            else:
                inner = TORCH_TOLERANCE if key in TORCH_KEYS else tolerance
                yield from differences(value, actual[key], f"{path}[{key!r}]", inner)
    elif isinstance(expected, list) and isinstance(actual, list):
        if len(expected) != len(actual):
            yield f"{path} had {len(expected)} items and has {len(actual)}: {expected!r:.200} became {actual!r:.200}"
        else:
            for index, value in enumerate(expected):
                yield from differences(value, actual[index], f"{path}[{index}]", tolerance)
    elif not same(expected, actual, tolerance):
        yield f"{path} was {expected!r:.400} and is {actual!r:.400}"


def report(name, expected_folder, actual_folder):
    """The first differences of one golden file, or an empty text if there are none."""
    expected = json.loads((expected_folder / f"{name}.json").read_text(encoding="utf-8"))
    actual = json.loads((actual_folder / f"{name}.json").read_text(encoding="utf-8"))
    lines = list(differences(expected, actual, name))
    if len(lines) > SHOWN:
        lines = [*lines[:SHOWN], f"and {len(lines) - SHOWN} more"]
    return "\n".join(lines)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("expected", type=Path)
    parser.add_argument("actual", type=Path)
    parser.add_argument("names", nargs="*", metavar="NAME", help="by default all that EXPECTED holds")
    args = parser.parse_args()
    names = args.names or sorted(path.stem for path in args.expected.glob("*.json"))
    if not names:
        parser.error(f"{args.expected} holds no golden files")
    reports = {name: report(name, args.expected, args.actual) for name in names}
    for name, text in reports.items():
        print(text or f"{name} is the same")
    sys.exit(1 if any(reports.values()) else 0)


if __name__ == "__main__":
    main()
