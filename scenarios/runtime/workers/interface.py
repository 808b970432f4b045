"""The interface that in-process, local and cluster workers share."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, Protocol, Self, TypeVar

T = TypeVar("T")
R = TypeVar("R")
Setup = Callable[[], None] | None

AHEAD = 3  # tasks a worker that may be submitted before the oldest result is taken


class Workers:
    """Runs tasks, and is used in a `with` block. This base class runs them in this process."""

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """Yield `function(item)` for each item, in order. Items are taken lazily."""
        return map(function, items)

    def share(self, path: Path) -> None:
        """Declare an existing file or folder that every worker must see under the same path."""

    def close(self) -> None:
        """Release the workers, and drop unfinished tasks."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Pending(Protocol):
    """A submitted task."""

    def result(self) -> Any:
        """Wait for the task, and return its result or raise its exception."""


class Pool(Workers, ABC):
    """Workers in other processes. Only a few tasks are submitted ahead, so that memory does not grow with the job."""

    @property
    @abstractmethod
    def count(self) -> int:
        """The number of workers."""

    @abstractmethod
    def submit(self, function: Callable[[T], R], item: T) -> Pending:
        """Queue `function(item)` for a worker, without waiting for it."""

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        pending: deque[Pending] = deque()
        for item in items:
            pending.append(self.submit(function, item))
            if len(pending) > AHEAD * self.count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
