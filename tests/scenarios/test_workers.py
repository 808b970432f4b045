import importlib
import os
import signal
import site
import subprocess
import sys
import time
from functools import partial

import numpy as np
import psutil
import pytest

from wmladder.envs.core.errors import InputError
from wmladder.scenarios.runtime.workers import open_workers


@pytest.mark.parametrize("count", [1, 2])
def test_results_come_in_order_and_items_are_taken_lazily(count):
    items = iter(range(-1000, 0))
    with open_workers(count) as workers:
        results = workers.map(abs, items)
        assert [next(results) for _ in range(5)] == [1000, 999, 998, 997, 996]
    assert len(list(items)) > 980


def test_a_dead_worker_is_an_error_not_a_hang():
    with pytest.raises(InputError, match="worker process was killed"), open_workers(2) as workers:
        list(workers.map(os._exit, [1]))


def test_a_script_without_a_main_guard_runs_once(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "from wmladder.scenarios.runtime.workers import open_workers\nprint('start')\n"
        "with open_workers(2) as workers:\n    print(list(workers.map(abs, [-1, -2])))\n"
    )
    assert subprocess.check_output([sys.executable, script], text=True) == "start\n[1, 2]\n"


def test_arrays_and_errors_come_back_whole():
    array = np.arange(3_000_000, dtype=np.uint8).reshape(3, -1)
    with open_workers(2) as workers:
        turned, empty = workers.map(np.transpose, [array, array[:0]])
        assert np.array_equal(turned, array.T) and turned.flags.writeable and empty.shape == (1_000_000, 0)
        with pytest.raises(ValueError, match="invalid literal"):
            list(workers.map(int, ["x"]))


def test_a_worker_killed_while_it_sends_a_large_result_is_an_error_too():
    with pytest.raises(InputError, match="worker process was killed"), open_workers(2) as workers:
        for _ in workers.map(bytes, [50_000_000] * 1000):
            workers._processes[0].kill()


def test_setup_runs_before_a_task_is_unpickled(tmp_path, monkeypatch):
    (tmp_path / "late_tasks.py").write_text("def double(number):\n    return 2 * number\n")
    setup = partial(site.addsitedir, str(tmp_path))
    with open_workers(2, setup) as workers:
        monkeypatch.syspath_prepend(tmp_path)  # only now, so that the workers do not inherit it
        double = importlib.import_module("late_tasks").double
        assert list(workers.map(double, [1, 2, 3])) == [2, 4, 6]


def test_workers_use_one_thread_unless_the_user_says_otherwise(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setenv("MKL_NUM_THREADS", "3")
    with open_workers(2) as workers:
        assert list(workers.map(os.getenv, ["OMP_NUM_THREADS", "MKL_NUM_THREADS"])) == ["1", "3"]
    assert "OMP_NUM_THREADS" not in os.environ


def test_busy_workers_end_when_their_parent_is_killed():
    script = (
        "import time\n"
        "from wmladder.scenarios.runtime.workers import open_workers\n"
        "with open_workers(2) as workers:\n"
        "    for _ in workers.map(time.sleep, [0, 0, 60, 60]):\n"
        "        print('done', flush=True)\n"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        parent.stdout.readline()
        children = psutil.Process(parent.pid).children(recursive=True)
        parent.kill()
    assert len(children) >= 2
    deadline = time.monotonic() + 20
    while any(is_running(child) for child in children):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def in_a_terminal():
    """A test run that was started in the background would pass on its deafness to Ctrl-C."""
    os.setsid()
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.mark.parametrize(
    "words",
    [
        pytest.param(("generate", "train", "--episodes", 90), marks=pytest.mark.long),
        ("eval", "oracle", "--rungs", 3, "--scenes", 4, "--no-observer"),
    ],
)
def test_ctrl_c_leaves_no_process_and_the_run_resumes(cli, tmp_path, words):
    words = [*map(str, words), "--size", "32", "--workers", "2", "--out", "out"]
    command = [sys.executable, "-m", "wmladder", *words]
    with subprocess.Popen(command, cwd=tmp_path, preexec_fn=in_a_terminal, stderr=subprocess.PIPE, text=True) as run:
        while not list(tmp_path.glob("out/unfinished/[!.]*.npz")):
            assert run.poll() is None
            time.sleep(0.01)
        children = psutil.Process(run.pid).children(recursive=True)
        os.killpg(run.pid, signal.SIGINT)  # as a terminal does
        assert "Traceback" not in run.communicate(timeout=60)[1] and run.returncode == 130
    assert len(children) >= 2 and all(x.status() == psutil.STATUS_ZOMBIE for x in psutil.wait_procs(children, 1)[1])
    kept = {
        path: path.stat().st_mtime_ns
        for path in tmp_path.glob("out/truth/[!.]*.npz")
        if list(tmp_path.glob(f"out/unfinished/train-{path.name}"))
    }
    assert cli(*words).returncode == 0 and not (tmp_path / "out/unfinished").exists()
    assert kept == {path: path.stat().st_mtime_ns for path in kept}
