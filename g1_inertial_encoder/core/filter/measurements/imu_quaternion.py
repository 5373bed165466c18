"""The IMU's own quaternion. It is one more product of the same sensors, so only its changes are believed.

    quaternion = quaternion_frame @ attitude, as it was `quaternion_delay` ago

The frame is a state that walks. Its heading drifts far less than the raw gyro does, which is a cue for the gyro's bias.
And the IMU integrates every one of its samples, which mends the attitude behind a slow or gappy link.
"""

from __future__ import annotations

import numpy as np
import pinocchio as pin

from g1_inertial_encoder.core.filter.kalman import Measurement
from g1_inertial_encoder.core.filter.state import Error, State
from g1_inertial_encoder.core.filter.tuning import Tuning
from g1_inertial_encoder.core.rotations import EYE


def imu_quaternion(state: State, orientation: np.ndarray, tuning: Tuning) -> Measurement:
    """`orientation` is the quaternion at `state.now`, as a matrix. The residual is on the axes of odom."""
    attitude = state.attitude
    rate = attitude @ state.now.gyro
    residual = pin.log3(state.quaternion_frame.T @ orientation @ attitude.T) + state.calibration.quaternion_delay * rate

    H = np.zeros((3, state.error_size))
    H[:, Error.ATTITUDE] = H[:, Error.QUATERNION_FRAME] = EYE
    H[:, Error.QUATERNION_DELAY] = -rate
    return Measurement(residual, H, tuning.quaternion_noise**2 * EYE)
