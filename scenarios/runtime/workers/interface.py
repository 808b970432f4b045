"""What every kind of workers offers."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, Protocol, Self, TypeVar

T = TypeVar("T")
R = TypeVar("R")
Setup = Callable[[], None] | None

AHEAD = 3  # tasks for each worker that may be under way, or finished and waiting


class Workers:
    """By itself, it runs tasks in this process. Use it in a `with` block."""

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        return map(function, items)

    def share(self, path: Path) -> None:
        """Say that tasks need this file or folder, which exists, and which workers must see under the same name."""

    def close(self) -> None:
        """Drop whatever is unfinished."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Pending(Protocol):
    def result(self) -> Any: ...


class Pool(Workers, ABC):
    """Works only a few items ahead, so that memory does not grow with the job."""

    @property
    @abstractmethod
    def count(self) -> int: ...

    @abstractmethod
    def submit(self, function: Callable[[T], R], item: T) -> Pending: ...

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        pending: deque[Pending] = deque()
        for item in items:
            pending.append(self.submit(function, item))
            if len(pending) > AHEAD * self.count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
