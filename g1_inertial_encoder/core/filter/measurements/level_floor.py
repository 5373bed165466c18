"""On a level floor, a point of the body that rests on it is as high as the earlier ones were.

    the height of position + odom_from_gyro @ point = floor

A wrong calibration tilts the path, so over a few steps this teaches the calibration too.
"""

from __future__ import annotations

import numpy as np

from g1_inertial_encoder.core.filter.kalman import Measurement
from g1_inertial_encoder.core.filter.state import Error, State


def level_floor(state: State, point: np.ndarray, sigma: float) -> Measurement:
    """`point` is seen from the IMU at `state.now`, in the gyro frame."""
    x, y, z = state.odom_from_gyro @ point
    H = np.zeros((1, state.error_size))
    H[0, Error.HEIGHT], H[0, Error.FLOOR] = 1.0, -1.0
    H[0, Error.TILT] = y, -x
    return Measurement(np.array([state.floor - state.position[2] - z]), H, np.array([[sigma**2]]))
