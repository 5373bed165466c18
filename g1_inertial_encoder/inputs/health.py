"""How well the input is arriving."""

from __future__ import annotations

from dataclasses import dataclass, field
from operator import sub

import numpy as np

from g1_inertial_encoder.core.health.screen import LONGEST_STEP


@dataclass
class Health:
    """Counts are totals since the start."""

    source: str = ""  # lowstate or standard; empty until messages come
    variant: str = ""
    mode_machine: int | None = None
    rate: float = 0.0  # Hz of fresh samples, over about the last second of them
    messages: int = 0
    samples: int = 0
    lost: int = 0  # samples missing from the usual rhythm
    repeated: int = 0
    late: int = 0
    damaged: int = 0
    gaps: int = 0
    longest_gap: float = 0.0  # s between two samples
    clock: str = ""  # what gives the intervals: tick, header or arrival
    clock_offset: float | None = None  # s, arrival minus tick or header stamp
    clock_jumps: int = 0  # bridged without a reset
    restarts: int = 0  # times that a recording started again, each with a reset
    gyro_bias: tuple[float, ...] = (0.0, 0.0, 0.0)
    accel_bias: tuple[float, ...] = (0.0, 0.0, 0.0)
    warnings: list[str] = field(default_factory=list)

    @property
    def stamp_lag(self) -> float:
        """s by which the samples' stamps are behind the clock that receives them."""
        return (self.clock_offset or 0.0) * (self.clock == "header")


class Rhythm:
    """The rate of samples, and the holes in it."""

    def __init__(self, times: np.ndarray) -> None:
        self.period = float(np.median(np.diff(times)))
        self.rate = 1 / self.period
        self.samples = self.lost = self.gaps = self._counted = 0
        self.longest = 0.0
        self._last = self._counted_at = float(times[0])

    def add(self, times: list[float]) -> None:
        steps = list(map(sub, times, [self._last, *times]))
        longest = max(steps)
        if longest > 1.6 * self.period:
            holes = [step for step in steps if step > 1.6 * self.period]
            self.lost += sum(round(hole / self.period) - 1 for hole in holes)
            self.gaps += sum(hole > LONGEST_STEP for hole in holes)
        self.longest, self._last = max(self.longest, longest), times[-1]
        self.samples += len(times)
        if self._last - self._counted_at >= 1:
            self.rate = (self.samples - self._counted) / (self._last - self._counted_at)
            self._counted, self._counted_at = self.samples, self._last
