"""List where one folder of golden files differs from another.

    python tests/golden/compare.py EXPECTED ACTUAL [NAME ...] [--strict]

ACTUAL may have more keys. A missing key, a list of another length, another text or another number is a difference.
"""

import argparse
import json
import math
import re
import sys
from pathlib import Path

TOLERANCE = {"rel_tol": 1e-6, "abs_tol": 1e-9}
# What moves with the processor's BLAS and SIMD kernels, by a pattern of its keys. --strict makes no such allowance.
LOOSER = {
    # Torch's last digits, which can flip a grey level.
    r"\['(pixels )?latent'\]|torch_one_step": {"rel_tol": 3e-2, "abs_tol": 1e-3},
    # That can change the step at which the readout's fit ends, and so one frame's reading by up to 0.4 px in 64.
    r"\['pixels latent'\]\['error_curve": {"abs_tol": 8e-3},
    # Ratios of such readings move more, and their intervals, from a few scenes, most.
    r"\['latent'\]\['\w+_early_skill'\]\['value": {"abs_tol": 0.04},
    r"\['latent'\]\['(\w+_early_skill|growth)'\]\['(low|high)": {"rel_tol": 0.3},
    # Matrix products in float32.
    r"model_free|\['probe'\]": {"rel_tol": 1e-4, "abs_tol": 1e-5},
    # A probe's head is trained in float32, which magnifies the last digits. The control's is trained on few scenes.
    r"^model_kinds\['probe'\]": {"rel_tol": 2e-2, "abs_tol": 1e-3},
    r"\['random_encoder'\]\['value": {"abs_tol": 0.01},
    r"\['random_encoder'\]\['(low|high)": {"abs_tol": 0.1},
    # An outside task's rung 5, whose histories are fitted by least squares.
    r"^\w+_task.*(\['5'\]|-(mass|friction|size)\b)": {"rel_tol": 5e-3, "abs_tol": 1e-5},
}
ROUNDING_NOISE = r"\['unchanged'\]\['response_error'\]\['(low|high)'\]"  # intervals whose width is only rounding
SHOWN = 30  # differences of a file


def is_number(value):
    return isinstance(value, int | float) and not isinstance(value, bool)


def same(expected, actual, path, strict):
    if expected == actual and type(expected) is type(actual):
        return True
    if not strict and re.search(ROUNDING_NOISE, path):
        return True
    if not (isinstance(expected, float) and is_number(actual)):
        return False
    tolerances = [TOLERANCE]
    if not strict:
        tolerances += [tolerance for pattern, tolerance in LOOSER.items() if re.search(pattern, path)]
    return any(math.isclose(expected, actual, **tolerance) for tolerance in tolerances)


def differences(expected, actual, path, strict=False):
    """Yield a line for each difference, which starts with the keys that lead to it."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        for key, value in expected.items():
            if key not in actual:
                yield f"{path}[{key!r}] is missing"
            else:
                yield from differences(value, actual[key], f"{path}[{key!r}]", strict)
    elif isinstance(expected, list) and isinstance(actual, list):
        if len(expected) != len(actual):
            yield f"{path} had {len(expected)} items and has {len(actual)}: {expected!r:.200} became {actual!r:.200}"
        else:
            for index, value in enumerate(expected):
                yield from differences(value, actual[index], f"{path}[{index}]", strict)
    elif not same(expected, actual, path, strict):
        yield f"{path} was {expected!r:.400} and is {actual!r:.400}"


def report(name, expected_folder, actual_folder, strict=False):
    """The first differences of one golden file, or an empty text if there are none."""
    expected = json.loads((expected_folder / f"{name}.json").read_text(encoding="utf-8"))
    actual = json.loads((actual_folder / f"{name}.json").read_text(encoding="utf-8"))
    lines = list(differences(expected, actual, name, strict))
    if len(lines) > SHOWN:
        lines = [*lines[:SHOWN], f"and {len(lines) - SHOWN} more"]
    return "\n".join(lines)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("expected", type=Path)
    parser.add_argument("actual", type=Path)
    parser.add_argument("names", nargs="*", metavar="NAME", help="by default all that EXPECTED holds")
    parser.add_argument("--strict", action="store_true", help="for two folders that one machine recorded")
    args = parser.parse_args()
    names = args.names or sorted(path.stem for path in args.expected.glob("*.json"))
    if not names:
        parser.error(f"{args.expected} holds no golden files")
    reports = {name: report(name, args.expected, args.actual, args.strict) for name in names}
    for name, text in reports.items():
        print(text or f"{name} is the same")
    sys.exit(1 if any(reports.values()) else 0)


if __name__ == "__main__":
    main()
