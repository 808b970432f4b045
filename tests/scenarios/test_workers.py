import os
import subprocess
import sys

import pytest

from wmladder.envs.errors import InputError
from wmladder.scenarios.workers import open_workers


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
        "from wmladder.scenarios.workers import open_workers\nprint('start')\n"
        "with open_workers(2) as workers:\n    print(list(workers.map(abs, [-1, -2])))\n"
    )
    assert subprocess.check_output([sys.executable, script], text=True) == "start\n[1, 2]\n"
