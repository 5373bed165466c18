"""The encoder's own sense of up. It is kept apart from the filter, so that an error cannot confirm itself."""

from __future__ import annotations

import numpy as np

from g1_inertial_encoder.core.strapdown import GRAVITY

_GAIN = 1 / 12  # per token: 1.5 s in each of the two stages


class UpTracker:
    """Low-passes the specific force in the gyro frame, where all but gravity averages out."""

    def __init__(self, up: np.ndarray | None = None) -> None:
        self._rough = self._smooth = np.zeros(3) if up is None else GRAVITY * up
        self._count = 0.0 if up is None else np.inf

    def update(self, force: np.ndarray) -> np.ndarray:
        """Take one token's mean force, and give the unit vector up."""
        self._count += 1  # with no first guess, start as a plain mean
        self._rough = self._rough + max(_GAIN, 1 / self._count) * (force - self._rough)
        self._smooth = self._smooth + max(_GAIN, min(1.0, 3 / self._count)) * (self._rough - self._smooth)
        length = np.sqrt(self._smooth @ self._smooth)
        return self._smooth / length if length else np.array([0.0, 0.0, 1.0])
