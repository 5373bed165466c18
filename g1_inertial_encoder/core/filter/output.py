"""The published states: at the base's origin, at a steady rate, and continuous whatever the filter does."""

from __future__ import annotations

import numpy as np
import pinocchio as pin

from g1_inertial_encoder.core.filter.propagation import coast
from g1_inertial_encoder.core.filter.state import Error, State
from g1_inertial_encoder.core.filter.tuning import Tuning
from g1_inertial_encoder.core.rotations import exp, skew, to_quaternions
from g1_inertial_encoder.core.states import States, Status
from g1_inertial_encoder.core.strapdown import InertialTrack

# The position's error is told as a random walk on the velocity's. This length suits spans of 1 to 10 s best.
_WALK_SECONDS = 0.6
_SLOWEST_INTEGRATION, _EVERY_SAMPLE = 100.0, 1e6  # Hz
_EARLY = 1e-4  # s, so that rounding cannot decide for a sample that lies on the boundary of two periods
_LONGEST_COAST = 1.0  # s; across a longer gap, the last velocity says nothing
# Of the pose, then the twist: noise in the newest samples, which the filter has not seen.
_LEAST_VARIANCES = np.diag(np.repeat([0.001, 0.001, 0.002, 0.01], 3) ** 2)


class Output:
    def __init__(self, state: State, imu_in_base: np.ndarray, rate: float, height: float, tuning: Tuning) -> None:
        self._state, self._seen, self._tuning = state, state.now.time, tuning
        # The position is the integral of the published velocity, with unpublished rows between where those are few.
        self._rates = np.array([min(rate, _EVERY_SAMPLE)] + [_SLOWEST_INTEGRATION] * (rate < _SLOWEST_INTEGRATION))
        self._nominal_from_base, self._lever = imu_in_base[:3, :3].T, imu_in_base[:3, 3]
        self._time, self._position, self._velocity = state.now.time, np.array([0.0, 0.0, height]), np.zeros(3)
        self._quaternion = np.array([0.0, 0.0, 0.0, 1.0])
        self._unblended = np.zeros(3)
        self._corrected = self._filtered = state.now.time  # the last correction's time: published, and measured
        self._from_base, self._lever_skew = self._nominal_from_base, np.zeros((3, 3))
        self._covariance = _LEAST_VARIANCES[None]

    def take_correction(self, before: State, state: State, error_covariance: np.ndarray, inflation: float) -> None:
        """The filter's attitude has stepped from `before`. Hide the step, and let it in gradually.

        `inflation` is a standard deviation of the velocity that the filter does not know of.
        """
        hidden = pin.exp3(self._unblended * np.exp((self._corrected - self._time) / self._tuning.blend_time))
        shown = hidden @ before.attitude @ self._from_base
        self._state = state
        self._from_base = state.calibration.imu_from_nominal @ self._nominal_from_base
        self._lever_skew = skew(self._from_base @ self._lever)
        imu = state.attitude
        base = imu @ self._from_base
        elapsed, self._filtered = state.now.time - self._filtered, state.now.time
        self._unblended, self._corrected = pin.log3(shown @ base.T), self._time

        errors = np.zeros((12, state.error_size))
        errors[3:6, Error.ATTITUDE] = np.eye(3)
        errors[3:6, Error.MOUNTING] = -imu
        errors[6:9, Error.VELOCITY] = base.T
        errors[6:9, Error.MOUNTING] = -base.T @ skew(state.velocity) @ imu
        errors[9:, Error.GYRO_BIAS] = -self._from_base.T
        covariance = errors @ error_covariance @ errors.T + _LEAST_VARIANCES
        speed_squared = state.velocity @ state.velocity
        covariance[6:9, 6:9] += (inflation**2 + self._tuning.unseen_speed_share**2 * speed_squared) * np.eye(3)
        walked = _WALK_SECONDS * elapsed * base @ covariance[6:9, 6:9] @ base.T
        covariance[:3, :3] = self._covariance[0, :3, :3] + walked
        self._covariance = covariance[None]

    def follow(self, track: InertialTrack, status: Status, reason: str) -> States:
        """The states that fall due in these samples."""
        periods = np.floor((np.concatenate([[self._seen], track.time])[:, None] + _EARLY) * self._rates)
        self._seen, begins = track.time[-1], periods[1:] > periods[:-1]
        rows = begins.any(axis=1).nonzero()[0]
        if not len(rows):
            return States.none()
        # A node has one row at a time, and a slice is much cheaper than a list of rows.
        chosen = slice(rows[0], rows[0] + 1) if len(rows) == 1 else rows
        states = self._states(track, chosen, status, reason)
        return states if len(self._rates) == 1 else states[begins[chosen, 0]]

    def _states(self, track: InertialTrack, rows: slice | np.ndarray, status: Status, reason: str) -> States:
        state, time = self._state, track.time[rows]
        turn, velocity = coast(state, time, track.integrals[rows])
        rate, attitude = track.gyro[rows] - state.gyro_bias, state.odom_from_gyro @ track.rotation[rows]
        velocity -= (attitude @ (rate @ self._lever_skew)[:, :, None])[:, :, 0]

        steps = (time - np.concatenate([[self._time], time[:-1]]))[:, None]
        if steps[0] > _LONGEST_COAST:
            steps[0] = 0
        before = np.concatenate([self._velocity[None], velocity[:-1]])
        position = self._position + 0.5 * (steps * (velocity + before)).cumsum(axis=0)
        self._time, self._position, self._velocity = time[-1], position[-1].copy(), velocity[-1]

        fading = np.exp((self._corrected - time[:, None]) / self._tuning.blend_time)
        true, shown = exp(np.array([turn, turn + fading * self._unblended])) @ (attitude @ self._from_base)
        covariance = self._covariance.repeat(len(time), axis=0)
        return States(
            stamp=track.stamp[rows],
            position=position,
            orientation=self._continued(to_quaternions(shown)),
            velocity=(velocity[:, None] @ true)[:, 0],
            angular_velocity=rate @ self._from_base,
            projected_gravity=-shown[:, 2],
            pose_covariance=covariance[:, :6, :6],
            twist_covariance=covariance[:, 6:, 6:],
            status=np.array([int(status)] * len(time)),
            reason=np.array([reason] * len(time), object),
        )

    def _continued(self, quaternions: np.ndarray) -> np.ndarray:
        """The same rotations, each with the sign that lies nearer to the one before."""
        for quaternion in quaternions:
            if quaternion.dot(self._quaternion) < 0:
                quaternion *= -1
            self._quaternion = quaternion.copy()
        return quaternions
