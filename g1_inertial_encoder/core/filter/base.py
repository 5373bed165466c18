"""From the filter's state, which is the IMU's, to the pose and twist of the base frame, and their covariance."""

from __future__ import annotations

import numpy as np

from g1_inertial_encoder.core.filter.state import Error, State
from g1_inertial_encoder.core.filter.tuning import Tuning
from g1_inertial_encoder.core.rotations import EYE, skew

# Rows and columns of the published covariance: the pose on the axes of odom, the twist on those of the base.
BASE_POSITION, BASE_ROTATION, BASE_VELOCITY, BASE_RATE = (slice(start, start + 3) for start in range(0, 12, 3))
POSE, TWIST = slice(0, 6), slice(6, 12)


class Base:
    """The base frame at `state.now`."""

    def __init__(self, state: State, imu_in_base: np.ndarray) -> None:
        self._state = state
        self._lever = imu_in_base[:3, 3]  # from the base's origin to the IMU, on the base's axes
        self.imu_from_base = state.calibration.imu_from_nominal @ imu_in_base[:3, :3].T
        self.attitude = state.attitude @ self.imu_from_base
        self.position = state.position + state.calibration.accel_delay * state.velocity - self.attitude @ self._lever
        self.lever_skew = skew(self._lever)
        rate = (state.now.gyro - state.gyro_bias) @ self.imu_from_base
        self.velocity = state.velocity + self.attitude @ self.lever_skew @ rate  # in odom

    def covariance(self, of_errors: np.ndarray, tuning: Tuning, inflation: float, start: np.ndarray) -> np.ndarray:
        """(12, 12) as it is published.

        `inflation` is a sigma of the velocity that the filter does not know of. `start` is the state's position when
        the origin was last set.
        """
        jacobian, velocity = self._jacobian(), self._state.velocity
        covariance = jacobian @ of_errors @ jacobian.T
        unseen_travel = tuning.unseen_speed_share * (self._state.position - start)
        covariance[BASE_POSITION, BASE_POSITION] += unseen_travel[:, None] * unseen_travel
        variances = np.repeat(tuning.least_sigmas, 3) ** 2
        variances[BASE_VELOCITY] += inflation**2 + tuning.unseen_speed_share**2 * (velocity @ velocity)
        return covariance + np.diag(variances)

    def _jacobian(self) -> np.ndarray:
        """(12, errors) of the published pose and twist."""
        state, base_from_odom, base_from_imu = self._state, self.attitude.T, self.imu_from_base.T
        imu_attitude, delay = state.attitude, state.calibration.accel_delay
        acceleration = state.acceleration(state.now.force)
        jacobian = np.zeros((TWIST.stop, state.error_size))

        jacobian[BASE_ROTATION, Error.ATTITUDE] = EYE
        jacobian[BASE_ROTATION, Error.MOUNTING] = -imu_attitude

        jacobian[BASE_POSITION] = self.attitude @ self.lever_skew @ base_from_odom @ jacobian[BASE_ROTATION]
        jacobian[BASE_POSITION, Error.POSITION] = EYE
        jacobian[BASE_POSITION, Error.ACCEL_DELAY] = state.velocity

        jacobian[BASE_RATE, Error.GYRO_BIAS] = -base_from_imu
        jacobian[BASE_RATE, Error.MOUNTING] = -base_from_imu @ skew(state.now.gyro - state.gyro_bias)

        jacobian[BASE_VELOCITY] = self.lever_skew @ jacobian[BASE_RATE]
        jacobian[BASE_VELOCITY, Error.VELOCITY] = base_from_odom
        jacobian[BASE_VELOCITY, Error.MOUNTING] -= (
            base_from_odom @ skew(state.velocity + delay * acceleration) @ imu_attitude
        )
        jacobian[BASE_VELOCITY, Error.ACCEL_DELAY] = base_from_odom @ acceleration
        return jacobian
