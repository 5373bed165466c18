"""The published states: at the base's origin, at a steady rate, and continuous whatever the filter does."""

from __future__ import annotations

import numpy as np
import pinocchio as pin

from g1_inertial_encoder.core.fusion import ATTITUDE, GYRO_BIAS, POSITION, VELOCITY, Filter
from g1_inertial_encoder.core.rotations import exp, skew, to_quaternions
from g1_inertial_encoder.core.states import States, Status
from g1_inertial_encoder.core.strapdown import Track

_BLEND_SECONDS = 0.2
_LONGEST_COAST = 1.0  # s; across a longer gap, the last velocity says nothing
_MOUNTING_SIGMA = np.radians(0.5)  # between the IMU's axes and the base's, which no filter can see
_LEAST_TWIST_VARIANCES = np.diag([0.001, 0.001, 0.001, 0.01, 0.01, 0.01]) ** 2
_LEAST_POSE_VARIANCES = np.diag([0.001, 0.001, 0.001, _MOUNTING_SIGMA, _MOUNTING_SIGMA, 0.001]) ** 2
_POSE = np.ix_(*[np.r_[POSITION, ATTITUDE]] * 2)


class Trajectory:
    def __init__(self, imu_in_base: np.ndarray, rate: float, now: Track, height: float) -> None:
        self._to_base, self._lever_skew = imu_in_base[:3, :3], skew(imu_in_base[:3, 3] @ imu_in_base[:3, :3])
        self._rate, self._start, self._time = rate, now.time, now.time
        self._position, self._velocity = np.array([0.0, 0.0, height]), np.zeros(3)
        self._unblended, self._corrected = np.zeros(3), now.time
        self._quaternion = np.array([0.0, 0.0, 0.0, 1.0])

    def blend(self, before: np.ndarray, after: np.ndarray) -> None:
        """The filter's attitude has just stepped. Hide the step, and let it in gradually."""
        hidden = exp(self._unblended * np.exp((self._corrected - self._time) / _BLEND_SECONDS))
        self._unblended, self._corrected = pin.log3(hidden @ before @ after.T), self._time

    def follow(self, track: Track, fusion: Filter, status: Status, reason: str) -> States:
        turn, velocity = fusion.predict(track.time, track.integrals)
        rate = track.gyro - fusion.gyro_bias
        swing = (fusion.frame @ (track.rotation @ (rate @ self._lever_skew)[:, :, None]))[:, :, 0]
        velocity -= swing

        time = np.concatenate([[self._time], track.time])
        steps = time[1:] - time[:-1]
        steps[steps > _LONGEST_COAST] = 0
        before = np.concatenate([self._velocity[None], velocity[:-1]])
        position = self._position + (0.5 * steps[:, None] * (velocity + before)).cumsum(axis=0)
        self._time, self._position, self._velocity = time[-1], position[-1], velocity[-1]

        rows = self._due(time)
        count = len(rows)
        if not count:
            return States.none()
        fading = np.exp((self._corrected - track.time[rows]) / _BLEND_SECONDS)[:, None]
        turns = exp(np.array([turn[rows], turn[rows] + fading * self._unblended]))
        attitude, shown = turns @ fusion.frame @ track.rotation[rows] @ self._to_base.T
        in_base = (velocity[rows, None] @ attitude)[:, 0]

        twist_covariance = np.zeros((count, 6, 6))
        across = _MOUNTING_SIGMA * skew(in_base)
        linear = attitude.transpose(0, 2, 1) @ fusion.covariance[VELOCITY, VELOCITY] @ attitude
        twist_covariance[:, :3, :3] = linear - across @ across
        twist_covariance[:, 3:, 3:] = self._to_base @ fusion.covariance[GYRO_BIAS, GYRO_BIAS] @ self._to_base.T
        return States(
            stamp=track.stamp[rows],
            position=position[rows],
            orientation=self._continued(to_quaternions(shown)),
            velocity=in_base,
            angular_velocity=rate[rows] @ self._to_base.T,
            projected_gravity=-shown[:, 2],
            pose_covariance=(fusion.covariance[_POSE] + _LEAST_POSE_VARIANCES)[None].repeat(count, axis=0),
            twist_covariance=twist_covariance + _LEAST_TWIST_VARIANCES,
            status=np.full(count, int(status)),
            reason=np.full(count, reason, object),
        )

    def _due(self, time: np.ndarray) -> np.ndarray:
        """The rows, after the first, that are the first in their period of the output rate."""
        if self._rate == np.inf:
            return np.arange(len(time) - 1)
        # A little early, so that rounding cannot decide for a sample that lies on the boundary.
        periods = np.floor((time - self._start + 1e-4) * self._rate)
        return (periods[1:] > periods[:-1]).nonzero()[0]

    def _continued(self, quaternions: np.ndarray) -> np.ndarray:
        """The same rotations, each with the sign that lies nearer to the one before."""
        before = np.concatenate([self._quaternion[None], quaternions[:-1]])
        quaternions *= np.copysign(1.0, (quaternions * before).sum(axis=1)).cumprod()[:, None]
        self._quaternion = quaternions[-1]
        return quaternions
