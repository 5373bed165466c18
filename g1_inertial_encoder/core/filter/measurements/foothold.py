"""The legs tell where the support is, seen from the IMU. The filter remembers that as its foothold.

    odom_from_gyro @ support = foothold - accel_delay * velocity

This is a position, so whatever the IMU or the link gets wrong during a stance is mended while the foot still rests.
"""

from __future__ import annotations

import numpy as np

from g1_inertial_encoder.core.filter.kalman import Measurement
from g1_inertial_encoder.core.filter.state import Error, State
from g1_inertial_encoder.core.filter.supports import Points
from g1_inertial_encoder.core.rotations import EYE


def foothold(state: State, support: Points, variances: np.ndarray) -> Measurement:
    """`support` is one row, at `state.now`."""
    calibration = state.calibration
    measured = state.odom_from_gyro @ (support.nominal + support.jacobian @ calibration.vector)
    predicted = state.foothold - calibration.accel_delay * state.velocity

    H = np.zeros((3, state.error_size))
    H[:, Error.FOOTHOLD] = EYE
    H[:, Error.VELOCITY] = -calibration.accel_delay * EYE
    H[:, Error.CALIBRATION] = -state.odom_from_gyro @ support.jacobian
    H[:, Error.ACCEL_DELAY] = -state.velocity
    return Measurement(measured - predicted, H, np.diag(variances))
