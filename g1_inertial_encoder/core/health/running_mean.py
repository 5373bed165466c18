"""The mean of a signal's recent values."""

from __future__ import annotations

from typing import Generic, TypeVar

import numpy as np

Value = TypeVar("Value", float, np.ndarray)


class RunningMean(Generic[Value]):
    """The plain mean until it has `memory` values, and from then on an exponential one with that memory."""

    def __init__(self, memory: int, empty: Value) -> None:
        self._memory, self.count = memory, 0
        self.value: Value = empty

    def add(self, value: Value) -> None:
        self.count = min(self.count + 1, self._memory)
        self.value = self.value + (value - self.value) / self.count
