"""The workers of a Dask cluster. Dask itself gives a lost worker's tasks to another."""

import sys
import time
import warnings
from collections.abc import Callable, Mapping
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from uuid import uuid4

import distributed

from wmladder.envs.core.errors import InputError
from wmladder.scenarios.runtime.provenance import versions
from wmladder.scenarios.runtime.workers.interface import Pending, Pool, Setup

CONNECT_TIMEOUT = 15  # s
LOST = "The scheduler was lost, or it cancelled the work"
RESUME = "Mend that, and run the same command again to resume."
RECOUNT = 5.0  # s after which the workers are counted again, since a cluster grows and shrinks

# Renderers and simulators are shared within a process, and OpenGL is tied to one thread. However many threads a
# worker has, all our tasks therefore run on this one.
_THREAD = ThreadPoolExecutor(1)
_set_up_for = ""


@dataclass(frozen=True)
class _Job:
    """What every task of one run needs of its worker."""

    name: str
    setup: Setup
    versions: Mapping[str, str]
    paths: tuple[Path, ...] = ()


class _Task:
    """Not a tuple or a dataclass, which Dask would take apart to look for tasks of its own."""

    def __init__(self, job: _Job, function: Callable[[Any], Any], item: Any) -> None:
        self._arguments = (job, function, item)

    def __call__(self) -> Any:
        return _THREAD.submit(_run, *self._arguments).result()


def _run(job: _Job, function: Callable[[Any], Any], item: Any) -> Any:
    global _set_up_for
    if other := [
        f"{key} {value}, not {job.versions.get(key)}"
        for key, value in versions().items()
        if job.versions.get(key) != value
    ]:
        raise InputError(f"A worker of the cluster has {'; '.join(other)}. Its scenes could differ: install the same.")
    for path in job.paths:
        if not path.exists():
            raise InputError(
                f"A worker of the cluster cannot see {path}. Put it on a disk that all share, under one name."
            )
    if job.setup and job.name != _set_up_for:
        job.setup()
        _set_up_for = job.name
    return function(item)


@dataclass(frozen=True)
class _Result:
    future: Any

    def result(self) -> Any:
        try:
            return self.future.result()
        except distributed.KilledWorker:
            cause = "One task has killed several of the cluster's workers, most often for want of memory"
        except (CancelledError, distributed.comm.CommClosedError):
            cause = LOST
        raise InputError(f"{cause}. {RESUME}") from None


class ClusterWorkers(Pool):
    def __init__(self, address: str, setup: Setup) -> None:
        self._job, self._count, self._counted = _Job(uuid4().hex, setup, versions()), 0, -RECOUNT
        advice = "Give a running scheduler's address, such as tcp://127.0.0.1:8786."
        if not isinstance(address, str) or not address.strip():  # Dask would start a cluster of its own
            raise InputError(f"The scheduler must be an address; got {address!r}. {advice}")
        try:
            self._client = distributed.Client(address, timeout=CONNECT_TIMEOUT, set_as_default=False)
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(f"Cannot reach a Dask scheduler at {address} ({error}). {advice}") from None
        if not self._client.nthreads():
            print(f"The scheduler at {address} has no workers yet. Waiting for some.", file=sys.stderr)

    @property
    def count(self) -> int:
        if time.monotonic() - self._counted > RECOUNT:
            with suppress(OSError, RuntimeError):  # the next result says that the scheduler is lost
                self._count = len(self._client.nthreads())
            self._counted = time.monotonic()
        return max(self._count, 1)

    def share(self, path: Path) -> None:
        self._job = replace(self._job, paths=(*self._job.paths, path))

    def submit(self, function: Callable[[Any], Any], item: Any) -> Pending:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # that a model's frames are large
            try:
                return _Result(self._client.submit(_Task(self._job, function, item), key=f"wmladder-{uuid4().hex}"))
            except distributed.client.ClosedClientError:
                raise InputError(f"{LOST}. {RESUME}") from None

    def close(self) -> None:
        self._client.close()
