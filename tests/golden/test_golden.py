"""The scenes and names of release 0.1.0, and the numbers of today's method, still hold.

Additions pass; removals and changes fail. The files in data/ were recorded on Linux x86_64, with the libraries in
constraints.txt. The simulator repeats bit for bit only there. Elsewhere, record an earlier checkout with record.py,
and use compare.py.
"""

import platform
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
DATA = HERE / "data"
COMPARE = runpy.run_path(str(HERE / "compare.py"))
GROUPS = {"workbench": pytest.mark.xdist_group("workbench")}  # to compile once
NAMES = [pytest.param(path.stem, marks=GROUPS.get(path.stem, ())) for path in sorted(DATA.glob("*.json"))]


@pytest.mark.parametrize("name", NAMES)
def test_same_as_the_release(name, tmp_path):
    if name != "public_interface" and (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        pytest.skip("The golden numbers were recorded on Linux x86_64.")
    if name == "dm_control_task":
        pytest.importorskip("dm_control", reason="dm_control needs labmaze, which has no wheel past Python 3.12.")
    # In a process of its own, so that no other test's scenarios or cached results reach it.
    subprocess.run([sys.executable, HERE / "record.py", "--out", tmp_path, name], check=True)
    if report := COMPARE["report"](name, DATA, tmp_path):
        pytest.fail(report, pytrace=False)


@pytest.mark.parametrize(
    ("expected", "actual", "message"),
    [
        ({"a": 1}, {"a": 1, "b": 2}, None),
        ({"a": 0.5}, {"a": 0.5000001}, None),
        ({"latent": {"a": 0.5}}, {"latent": {"a": 0.501}}, None),
        ({"a": {"b": 1}}, {"a": {}}, "file['a']['b'] is missing"),
        ({"a": [0.5]}, {"a": [0.50001]}, "file['a'][0] was 0.5 and is 0.50001"),
        ({"latent": 0.5}, {"latent": 0.52}, "file['latent'] was 0.5 and is 0.52"),
        ({"seed": 2**31}, {"seed": 2**31 + 1}, "file['seed'] was 2147483648 and is 2147483649"),
        ({"a": "pass"}, {"a": "fail"}, "file['a'] was 'pass' and is 'fail'"),
        ({"a": 0.0}, {"a": None}, "file['a'] was 0.0 and is None"),
        ({"a": True}, {"a": 1}, "file['a'] was True and is 1"),
        ({"a": []}, {"a": ["flag"]}, "file['a'] had 0 items and has 1: [] became ['flag']"),
    ],
)
def test_a_difference_names_its_key(expected, actual, message):
    assert next(COMPARE["differences"](expected, actual, "file"), None) == message
