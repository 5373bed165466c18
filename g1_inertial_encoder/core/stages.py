"""Work that is cut into short stages, so that no one call of a control loop has to do all of it."""

from __future__ import annotations

import sys
from collections import deque
from itertools import islice
from typing import Generator, Generic, Iterator, TypeVar

T = TypeVar("T")
Staged = Generator[None, None, T]  # pauses after each stage, and returns a T


def finish(work: Staged[T]) -> T:
    while True:
        try:
            next(work)
        except StopIteration as stop:
            return stop.value  # type: ignore[no-any-return]


class Backlog(Generic[T]):
    """Jobs in order. Each gives None after a stage, or a result. When they are worked on changes no result."""

    def __init__(self) -> None:
        self._jobs: deque[Iterator[T | None]] = deque()
        self._results: deque[T] = deque()

    def add(self, job: Iterator[T | None]) -> None:
        self._jobs.append(job)

    def work(self, stages: int = sys.maxsize) -> None:
        while self._jobs and stages:
            for result in islice(self._jobs[0], stages):
                stages -= 1
                if result is not None:
                    self._results.append(result)
            if stages:
                self._jobs.popleft()

    def next_result(self) -> T:
        while not self._results:
            self.work(1)
        return self._results.popleft()
