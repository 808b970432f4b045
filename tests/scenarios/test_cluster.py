"""A real Dask scheduler and worker processes, on loopback."""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import wmladder
from wmladder import InputError
from wmladder.scenarios.runtime.workers import cluster, open_workers

pytestmark = pytest.mark.xdist_group("cluster")
EXAMPLES = Path(__file__).parents[2] / "examples"


def wait_for(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.02)
    pytest.fail("It did not happen within two minutes.")


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    """The address, and two workers of two threads each, which run in another folder than the tests."""
    folder, processes = tmp_path_factory.mktemp("dask"), []

    def start(*words):
        command = [sys.executable, "-m", "dask", *words, "--host", "127.0.0.1", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", "scheduler.json"]
        processes.append(subprocess.Popen(command, cwd=folder, env=os.environ | {"OMP_NUM_THREADS": "1"}))

    try:
        start("scheduler", "--port", "0")
        for _ in range(2):
            start("worker", "--no-nanny", "--nthreads", "2", "--local-directory", folder)
        wait_for(lambda: (folder / "scheduler.json").exists() and (folder / "scheduler.json").read_text().endswith("}"))
        address = json.loads((folder / "scheduler.json").read_text())["address"]
        with open_workers(0, scheduler=address) as workers:
            workers._client.wait_for_workers(2, timeout=120)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_an_evaluation_gives_the_local_rows_with_a_users_model_and_scenario(dask, tmp_path, monkeypatch):
    monkeypatch.chdir(EXAMPLES)
    options = {"suite": "smoke-v1", "scenarios": ["billiards.py:carom", "fork", "reach"], "size": 48, "progress": False}
    there = wmladder.evaluate("repeat.py:Repeat", scheduler=dask[0], **options)
    assert there.rungs == wmladder.evaluate("repeat.py:Repeat", workers=1, **options).rungs and len(there.rungs) == 3


def test_a_sweep_gives_the_local_rows(dask, tmp_path):
    options = {"suite": "smoke-v1", "scenarios": "one-step", "size": 48, "progress": False, "observer": False}
    _, there = wmladder.sweep(["oracle", f"{EXAMPLES}/repeat.py:Repeat"], tmp_path, scheduler=dask[0], **options)
    here = wmladder.evaluate(f"{EXAMPLES}/repeat.py:Repeat", workers=1, **options)
    assert there.rungs["1"]["strata"] == here.rungs["1"]["strata"]


def test_a_worker_that_lacks_a_file_or_has_other_versions_is_named(dask, tmp_path, monkeypatch):
    with open_workers(0, scheduler=dask[0]) as workers, pytest.raises(InputError, match=r"cannot see .*absent"):
        workers.share(tmp_path / "absent")
        list(workers.map(abs, [1]))
    monkeypatch.setattr(cluster, "versions", lambda real=cluster.versions: real() | {"mujoco": "0.1"})
    with open_workers(0, scheduler=dask[0]) as workers, pytest.raises(InputError, match=r"has mujoco .*, not 0\.1"):
        list(workers.map(abs, [1]))


@pytest.mark.long
def test_generation_gives_the_local_bytes_though_a_worker_is_killed_midway(dask, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = {"episodes": 70, "size": 32, "progress": False}
    with ThreadPoolExecutor(1) as thread:
        job = thread.submit(wmladder.generate, "train", "there", scheduler=dask[0], **options)
        wait_for(lambda: job.done() or len(list(tmp_path.glob("there/truth/.partial-*"))) >= 2)
        assert not job.done()
        dask[1][0].kill()
        job.result(timeout=300)
    assert contents(tmp_path / "there") == contents(wmladder.generate("train", "here", workers=1, **options))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scheduler": ""}, "must be an address"),
        ({"scheduler": "x", "workers": 2}, "not both"),
        ({"scheduler": "bad://"}, "Cannot reach"),
    ],
)
def test_bad_options_are_refused_and_leave_nothing(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        wmladder.generate("train", tmp_path / "data", episodes=1, **options)
    assert not list(tmp_path.iterdir())
