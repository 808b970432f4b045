import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import wmladder

REPEAT = Path(__file__).parents[2] / "examples/repeat.py"
SMOKE = ("--suite", "smoke-v1", "--no-observer", "--rungs", "1", "--out", "run")


def test_repeating_fails_both_rungs_with_any_number_of_workers(cli, tmp_path):
    for workers in (1, 2):
        options = ("--suite", "quick-v1", "--no-observer", "--rungs", "1,2", "--size", 64)
        done = cli("eval", f"{REPEAT}:Repeat", *options, "--out", f"run{workers}", "--workers", workers)
        assert done.returncode == 0 and "frozen_object (ball)" in " ".join(done.stdout.split())
    for name in ("results.json", "scenes.csv"):
        assert (tmp_path / "run1" / name).read_bytes() == (tmp_path / "run2" / name).read_bytes()
    results = json.loads((tmp_path / "run1/results.json").read_text(), parse_constant=pytest.fail)
    assert [rung["verdict"] for rung in results["rungs"].values()] == ["fail", "fail"]
    assert results["rungs"]["2"]["curve"] == "lost"
    with (tmp_path / "run1/scenes.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if (row["source"], row["metric"]) == ("model", "late_error")]
    late = results["rungs"]["2"]["metrics"]["late_error"]
    assert (late["n"], late["unit"]) == (len(rows), "m")
    assert late["value"] == pytest.approx(np.mean([float(row["value"]) for row in rows]))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("eval", "oracel", *SMOKE), "Did you mean 'oracle'"),
        (("eval", "oracle", "--out", "run", "--suite", "fast"), "smoke, quick, standard"),
        (("eval", "oracle", "--out", "run", "--rungs", "1,9"), "Unknown rung '9'"),
        (("eval", "oracle", "--out", "run", "--scenes", "1000000000"), "from 1 to 10,000"),
        (("eval", "oracle", "--out", "run", "--size", "8"), "from 32 to 1,024"),
        (("eval", "oracle", "--out", "run", "--workers", "0"), "workers must be"),
        (("eval", "oracle", "--out", REPEAT), "Cannot write"),
        (("eval", "absent.py:Model", *SMOKE), "There is no file absent.py"),
        (("eval", "absent:Model", *SMOKE), "There is no module 'absent'"),
        (("eval", REPEAT, *SMOKE), "repeat.py:MyModel"),
        (("eval", f"{REPEAT}:Repeet", *SMOKE), "Did you mean 'Repeat'"),
        (("eval", "json:JSONDecoder", *SMOKE), "needs a predict"),
        (("eval", "json:loads", *SMOKE), "without arguments"),
        (("preview", "pushin", "--out", "a.gif"), "Did you mean 'pushing'"),
        (("preview", "pushing", "--out", "a.doc"), ".gif"),
        (("report", "run"), "Cannot read"),
    ],
)
def test_bad_input_exits_with_2_and_leaves_nothing(cli, tmp_path, words, message):
    done = cli(*words)
    assert done.returncode == 2
    assert message in done.stderr and "Traceback" not in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "source",
    [
        pytest.param("import absent_library", marks=pytest.mark.long),
        "class Model:\n def __init__(self): raise KeyError('weights')",
        "class Model:\n def predict(self, query): raise SystemExit(0)",
    ],
)
def test_a_model_that_raises_exits_with_1_and_its_traceback(cli, tmp_path, source):
    (tmp_path / "mine.py").write_text(source)
    for target in ("mine.py:Model", "mine:Model"):
        done = cli("eval", target, *SMOKE)
        assert done.returncode == 1 and 'mine.py", line' in done.stderr


def test_results_are_never_overwritten_unasked(cli, tmp_path):
    assert cli("eval", "oracle", *SMOKE).returncode == 0
    (tmp_path / "run/notes.txt").write_text("mine")
    before = (tmp_path / "run/results.json").read_bytes()
    refused = cli("eval", "persistence", *SMOKE)
    assert refused.returncode == 2 and "--overwrite" in refused.stderr
    assert cli("eval", "absent.py:Model", *SMOKE, "--overwrite").returncode == 2
    assert (tmp_path / "run/results.json").read_bytes() == before
    assert cli("eval", "persistence", *SMOKE, "--overwrite").returncode == 0
    assert (tmp_path / "run/results.json").read_bytes() != before
    assert (tmp_path / "run/notes.txt").read_text() == "mine"


def test_a_models_name_stays_text_and_the_report_can_be_rebuilt(cli, tmp_path):
    name = "<script>alert(1)</script> [red]$x$"
    folder = tmp_path / "modèles et essais"
    folder.mkdir()
    shutil.copy(REPEAT, folder / "my model.py")
    done = cli("eval", f"{folder}/my model.py:Repeat", *SMOKE, "--name", name)
    assert name in done.stdout
    page = (tmp_path / "run/report.html").read_text()
    assert "<script>" not in page and "&lt;script&gt;" in page and "http" not in page
    (tmp_path / "run/report.html").unlink()
    assert cli("report", "run").returncode == 0
    assert (tmp_path / "run/report.html").read_text() == page


def test_preview_writes_a_clip_and_keeps_an_existing_file(cli, tmp_path):
    assert cli("preview", "pushing", "--out", "a.GIF", "--size", 64, "--scenes", 2).returncode == 0
    with Image.open(tmp_path / "a.GIF") as clip:
        assert (clip.size, clip.n_frames) == ((128, 64), 56)
    assert cli("preview", "passive", "--out", "a.GIF").returncode == 2


def test_list_names_everything(cli):
    listed = cli("list").stdout
    assert all(name in listed for name in ("Rollout", "quick-v1", "pushing", "slow-motion"))


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "wmladder", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert not any(name in imports for name in ("mujoco", "numba", "torch", "matplotlib"))


def test_the_fingerprint_follows_the_scenes_and_not_the_model():
    def fingerprint(model="oracle", **options):
        return wmladder.evaluate(model, suite="smoke-v1", observer=False, **{"rungs": 1, **options}).conditions[
            "fingerprint"
        ]

    assert fingerprint() == fingerprint(f"{REPEAT}:Repeat")
    assert len({fingerprint(), fingerprint(seed=1), fingerprint(size=64), fingerprint(scenes=3)}) == 4


def test_every_public_name_resolves():
    assert all(getattr(wmladder, name).__doc__ for name in wmladder.__all__)
