"""The published states: at the base's origin, at a steady rate, and continuous whatever the filter does."""

from __future__ import annotations

from typing import Any

import numpy as np
import pinocchio as pin

from g1_inertial_encoder.core.calibration import MOUNTING, MOUNTING_SIGMA
from g1_inertial_encoder.core.kalman import ATTITUDE, CALIBRATION, GYRO_BIAS, VELOCITY, Filter
from g1_inertial_encoder.core.rotations import exp, skew, to_quaternions
from g1_inertial_encoder.core.states import States, Status
from g1_inertial_encoder.core.strapdown import Track

_BLEND_SECONDS = 0.2
# The position's error is told as a random walk on the velocity's. This length suits spans of 1 to 10 s best.
_WALK_SECONDS = 0.6
_LONGEST_COAST = 1.0  # s; across a longer gap, the last velocity says nothing
_MOUNTING = slice(CALIBRATION.start + MOUNTING.start, CALIBRATION.start + MOUNTING.stop)
# Of the pose, then the twist: noise in the newest samples, which the filter has not seen.
_LEAST_VARIANCES = np.diag(np.repeat([0.001, 0.001, 0.002, 0.01], 3) ** 2)


class Trajectory:
    def __init__(self, fusion: Filter, imu_in_base: np.ndarray, rate: float, height: float) -> None:
        self._filter, self._rate = fusion, rate
        self._nominal_from_base, self._lever = imu_in_base[:3, :3].T, imu_in_base[:3, 3]
        self._time, self._position, self._velocity = fusion.now.time, np.array([0.0, 0.0, height]), np.zeros(3)
        self._quaternion = np.array([0.0, 0.0, 0.0, 1.0])
        self._unblended = np.zeros(3)
        self._corrected = self._filtered = fusion.now.time  # the last correction's time: published, and measured
        self._from_base, self._lever_skew = self._nominal_from_base, np.zeros((3, 3))
        self._covariance = _LEAST_VARIANCES[None]

    def take_correction(self, before: np.ndarray, straightening: np.ndarray) -> None:
        """The filter's attitude has stepped from `before`. Hide the step, and let it in gradually."""
        hidden = pin.exp3(self._unblended * np.exp((self._corrected - self._time) / _BLEND_SECONDS))
        shown = hidden @ before @ self._from_base
        self._from_base = straightening @ self._nominal_from_base
        self._lever_skew = skew(self._from_base @ self._lever)
        imu = self._filter.attitude
        base = imu @ self._from_base
        elapsed, self._filtered = self._filter.now.time - self._filtered, self._filter.now.time
        self._unblended, self._corrected = pin.log3(shown @ base.T), self._time

        errors = np.zeros((12, len(self._filter.values)))
        errors[3:6, ATTITUDE] = np.eye(3)
        errors[3:6, _MOUNTING] = -MOUNTING_SIGMA * imu
        errors[6:9, VELOCITY] = base.T
        errors[6:9, _MOUNTING] = -MOUNTING_SIGMA * base.T @ skew(self._filter.velocity) @ imu
        errors[9:, GYRO_BIAS] = self._from_base.T
        covariance = errors @ self._filter.covariance @ errors.T + _LEAST_VARIANCES
        walked = _WALK_SECONDS * elapsed * base @ covariance[6:9, 6:9] @ base.T
        covariance[:3, :3] = self._covariance[0, :3, :3] + walked
        self._covariance = covariance[None]

    def follow(self, track: Track, status: Status, reason: str) -> States:
        fusion = self._filter
        turn, velocity = fusion.predict(track.time, track.integrals)
        rate, attitude = track.gyro - fusion.values[GYRO_BIAS], fusion.frame @ track.rotation
        velocity -= (attitude @ (rate @ self._lever_skew)[:, :, None])[:, :, 0]

        time = np.concatenate([[self._time], track.time])
        steps = (time[1:] - time[:-1])[:, None]
        if steps[0] > _LONGEST_COAST:
            steps[0] = 0
        before = np.concatenate([self._velocity[None], velocity[:-1]])
        position = self._position + 0.5 * (steps * (velocity + before)).cumsum(axis=0)
        self._time, self._position, self._velocity = time[-1], position[-1], velocity[-1]

        rows: Any = self._due(time)
        count = len(rows)
        if not count:
            return States.none()
        if count == 1:  # as in a node; a slice is much cheaper than a list of rows
            rows = slice(rows[0], rows[0] + 1)
        turn, fading = turn[rows], np.exp((self._corrected - track.time[rows, None]) / _BLEND_SECONDS)
        true, shown = exp(np.array([turn, turn + fading * self._unblended])) @ (attitude[rows] @ self._from_base)
        covariance = self._covariance.repeat(count, axis=0)
        return States(
            stamp=track.stamp[rows],
            position=position[rows],
            orientation=self._continued(to_quaternions(shown)),
            velocity=(velocity[rows, None] @ true)[:, 0],
            angular_velocity=rate[rows] @ self._from_base,
            projected_gravity=-shown[:, 2],
            pose_covariance=covariance[:, :6, :6],
            twist_covariance=covariance[:, 6:, 6:],
            status=np.array([int(status)] * count),
            reason=np.array([reason] * count, object),
        )

    def _due(self, time: np.ndarray) -> np.ndarray:
        """The rows, after the first, that are the first in their period of the output rate."""
        if self._rate == np.inf:
            return np.arange(len(time) - 1)
        # A little early, so that rounding cannot decide for a sample that lies on the boundary.
        periods = np.floor((time + 1e-4) * self._rate)
        return (periods[1:] > periods[:-1]).nonzero()[0]

    def _continued(self, quaternions: np.ndarray) -> np.ndarray:
        """The same rotations, each with the sign that lies nearer to the one before."""
        for quaternion in quaternions:
            if quaternion.dot(self._quaternion) < 0:
                quaternion *= -1
            self._quaternion = quaternion
        return quaternions
