"""Run tasks in this process, in local ones or on a Dask cluster, and get their results in order."""

import os

from wmladder.envs.core.errors import InputError, need_extra
from wmladder.scenarios.core import limits
from wmladder.scenarios.runtime.workers.interface import Setup, Workers
from wmladder.scenarios.runtime.workers.local import LocalWorkers

__all__ = ["Workers", "open_workers", "worker_count"]

DEFAULT_MAX_WORKERS = 8


def worker_count(asked: int | None, tasks: int, scheduler: str | None = None) -> int:
    """What was asked for; by default one a core, but no more than the work would repay."""
    if asked is not None:
        if scheduler is not None:
            raise InputError("A cluster has workers of its own. Give --workers or --scheduler, not both.")
        return limits.whole_number("workers", asked, limits.WORKERS)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min(cores, DEFAULT_MAX_WORKERS, tasks // 4))


def open_workers(count: int, setup: Setup = None, scheduler: str | None = None) -> Workers:
    """With a count of 1 and no scheduler, tasks run in this process. Any other first calls `setup`."""
    if scheduler is None:
        return LocalWorkers(count, setup) if count > 1 else Workers()
    need_extra("distributed", "dask")
    from wmladder.scenarios.runtime.workers.cluster import ClusterWorkers

    return ClusterWorkers(scheduler, setup)
