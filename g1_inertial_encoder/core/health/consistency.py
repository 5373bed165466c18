"""What the size of the filter's corrections says about errors that its covariance does not know of."""

from __future__ import annotations

import math

import numpy as np

_TOLERATED = 6.0  # times the expected variance
_EXCESS_GAIN, _EXCESS_FADING = 1.7, 0.93  # such errors outlast the corrections that show them
_USUAL_SHARE, _USUAL_MEMORY = 0.015, 10  # of the mean squared correction, over that many tokens
_FINDING_ITS_FEET = 0.5  # (m/s)² expected of the first corrections after a start or a break


class Consistency:
    """An update is expected to change the velocity by as much variance as it takes out of it.

    Far larger changes mean that the legs and the IMU disagree. And a stream that needs large ones all the time is not
    as good, even in the middle of a stance, as the filter then thinks.
    """

    def __init__(self) -> None:
        self._correction, self._expected = np.zeros(3), 0.0  # in this token so far
        self._excess = self._usual = 0.0  # (m/s)²

    @property
    def disagreement(self) -> float:
        """A standard deviation of the velocity, in m/s."""
        return _EXCESS_GAIN * math.sqrt(self._excess)

    @property
    def inflation(self) -> float:
        """Likewise, and with the stream's usual roughness."""
        return math.sqrt(self.disagreement**2 + _USUAL_SHARE * self._usual)

    def add(self, correction: np.ndarray, variance_removed: float) -> None:
        self._correction, self._expected = self._correction + correction, self._expected + variance_removed

    def end_token(self) -> None:
        squared = float(self._correction @ self._correction)
        self._excess = max(squared - _TOLERATED * self._expected, _EXCESS_FADING * self._excess)
        if self._expected < _FINDING_ITS_FEET:
            self._usual += (squared - self._usual) / _USUAL_MEMORY
        self._correction, self._expected = np.zeros(3), 0.0
