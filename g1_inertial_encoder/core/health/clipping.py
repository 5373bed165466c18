"""Notices a gyro at the end of its range, where it reads less than the robot turns."""

from __future__ import annotations

import numpy as np

CLIPPING = "the gyro is at the end of its range"
_RANGES = np.radians([250, 500, 1000, 2000])
_EXACTLY = np.radians(0.06)  # rad/s: half of a G1's step
_ROUGHLY = 0.03  # of the range, by which the IMU's own calibration may have moved it
LEAST_RANGE = (1 - _ROUGHLY) * _RANGES[0]


def is_clipped(gyro: np.ndarray, earlier: np.ndarray) -> np.ndarray | None:
    """(n,) for (n, 3) readings, after the one reading `earlier`. None if all are far from it.

    A reading is clipped if it lies exactly on a usual range, or repeats itself near one.
    """
    if abs(gyro).max() < LEAST_RANGE:
        return None
    from_ranges = abs(abs(gyro)[..., None] - _RANGES)
    repeats = gyro == np.concatenate([earlier[None], gyro[:-1]])
    is_near = (from_ranges < _ROUGHLY * _RANGES).any(axis=2)
    return ((from_ranges[..., 1:] < _EXACTLY).any(axis=2) | (repeats & is_near)).any(axis=1)
