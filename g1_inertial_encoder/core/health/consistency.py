"""What the size of the filter's corrections says about errors that its covariance does not know of."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

_TOLERATED = 6.0  # times the expected variance
_EXCESS_GAIN, _EXCESS_FADING = 1.7, 0.93  # such errors outlast the corrections that show them
# A sound robot has an excess in few tokens. One that keeps coming back is a steady error, of which each shows a part.
_RECURRENCE_MEMORY, _BY_CHANCE, _RECURRENCE_GAIN = 24, 0.15, 8.0  # tokens of motion; a share of them
_USUAL_SHARE, _USUAL_MEMORY = 0.015, 10  # of the mean squared correction, over that many tokens
_FINDING_ITS_FEET = 0.5  # (m/s)² expected of the first corrections after a start or a break


class Corrections(NamedTuple):
    """Of the velocity in one token, in (m/s)²."""

    squared: float
    expected: float

    @property
    def is_finding_its_feet(self) -> bool:
        return self.expected >= _FINDING_ITS_FEET


class Consistency:
    """An update is expected to change the velocity by as much variance as it takes out of it.

    Far larger changes mean that the legs and the IMU disagree. And a stream that needs large ones all the time is not
    as good, even in the middle of a stance, as the filter then thinks.
    """

    def __init__(self) -> None:
        self._correction, self._expected = np.zeros(3), 0.0  # in this token so far
        self._excess = self._usual = 0.0  # (m/s)²
        self._recurrence = 0.0

    @property
    def disagreement(self) -> float:
        """A standard deviation of the velocity, in m/s."""
        recurring = 1 + _RECURRENCE_GAIN * max(self._recurrence - _BY_CHANCE, 0.0)
        return _EXCESS_GAIN * recurring * math.sqrt(self._excess)

    @property
    def keeps_recurring(self) -> bool:
        return self._recurrence > _BY_CHANCE

    @property
    def inflation(self) -> float:
        """Likewise, and with the stream's usual roughness."""
        return math.sqrt(self.disagreement**2 + _USUAL_SHARE * self._usual)

    @property
    def in_token(self) -> Corrections:
        return Corrections(float(self._correction @ self._correction), self._expected)

    def add(self, correction: np.ndarray, variance_removed: float) -> None:
        self._correction, self._expected = self._correction + correction, self._expected + variance_removed

    def end_token(self, is_moving: bool) -> None:
        token = self.in_token
        excess = token.squared - _TOLERATED * token.expected
        self._excess = max(excess, _EXCESS_FADING * self._excess)
        if is_moving:
            self._recurrence += ((excess > 0) - self._recurrence) / _RECURRENCE_MEMORY
        if not token.is_finding_its_feet:
            self._usual += (token.squared - self._usual) / _USUAL_MEMORY
        self._correction, self._expected = np.zeros(3), 0.0
