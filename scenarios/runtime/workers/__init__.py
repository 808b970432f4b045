"""Run tasks in this process, in local ones or on a Dask cluster, and get their results in order."""

import os

from wmladder.envs.core.errors import InputError, need_extra
from wmladder.scenarios.core import limits
from wmladder.scenarios.runtime.workers.interface import Setup, Workers
from wmladder.scenarios.runtime.workers.local import LocalWorkers

__all__ = ["Workers", "open_workers", "worker_count"]

DEFAULT_MAX_WORKERS = 8
MIN_TASKS_PER_WORKER = 4  # fewer would not repay the time that a worker takes to start


def worker_count(asked: int | None, tasks: int, scheduler: str | None = None) -> int:
    """Return how many local workers to use: as many as were asked for, or else one a core if there is enough work."""
    if asked is not None:
        if scheduler is not None:
            raise InputError("A cluster has workers of its own. Give --workers or --scheduler, not both.")
        return limits.whole_number("workers", asked, limits.WORKERS)
    count = min(_usable_cores(), DEFAULT_MAX_WORKERS, tasks // MIN_TASKS_PER_WORKER)
    return max(1, count)


def _usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def open_workers(count: int, setup: Setup = None, scheduler: str | None = None) -> Workers:
    """Start local workers, or connect to a cluster's.

    Args:
        count: The number of local processes. With 1, tasks run in this process.
        setup: A function that every other process calls before its first task.
        scheduler: The address of a Dask scheduler, whose workers are used instead of local ones.
    """
    if scheduler is not None:
        need_extra("distributed", "dask")
        from wmladder.scenarios.runtime.workers.cluster import ClusterWorkers

        return ClusterWorkers(scheduler, setup)
    if count > 1:
        return LocalWorkers(count, setup)
    return Workers()
