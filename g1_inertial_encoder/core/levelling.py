"""Finds which way is up at the start, so that the filter can begin."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from g1_inertial_encoder.core.samples import Samples
from g1_inertial_encoder.core.strapdown import GRAVITY, begin, up_by_quaternion

_SHORTEST_MEAN, _LONGEST_MEAN = 0.06, 0.25  # s
_LIKE_GRAVITY = 0.25  # the share by which the mean force may differ from it; more tells of a flight or a footfall
_AGREEMENT = 0.7  # the cosine between the force and the quaternion's up


class Level(NamedTuple):
    row: int  # of the sample at which the filter begins
    up: np.ndarray  # on the IMU's axes
    by_quaternion: bool


class Levelling:
    """By the IMU's own quaternion, as soon as the force agrees with it. Otherwise by the mean force over a moment."""

    def __init__(self) -> None:
        self._start: float | None = None
        self._sum, self._count = np.zeros(3), 0

    def find(self, samples: Samples) -> Level | None:
        """None if more samples are needed."""
        for row, (time, accel) in enumerate(zip(samples.time.tolist(), samples.accel)):
            self._start = time if self._start is None else self._start
            self._sum, self._count = self._sum + accel, self._count + 1
            size, up = float(np.linalg.norm(self._sum)), up_by_quaternion(begin(samples[row:])[0])
            if up is not None and up @ self._sum > _AGREEMENT * size:
                return Level(row, up, by_quaternion=True)
            is_like_gravity = abs(size / self._count / GRAVITY - 1) < _LIKE_GRAVITY
            if size and time - self._start >= (_SHORTEST_MEAN if is_like_gravity and up is None else _LONGEST_MEAN):
                return Level(row, self._sum / size, by_quaternion=False)
        return None
