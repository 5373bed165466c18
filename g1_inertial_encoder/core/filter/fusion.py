"""Runs the filter: starts it, guards it from bad readings, and carries it across breaks."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from g1_inertial_encoder.core.body.calibration import Calibration
from g1_inertial_encoder.core.body.joint_errors import JointErrors
from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.body.sites import FEET
from g1_inertial_encoder.core.encoder.reader import ReadToken
from g1_inertial_encoder.core.encoder.tokenizer import Token
from g1_inertial_encoder.core.encoder.transport import RELATIVE_POSITION
from g1_inertial_encoder.core.filter import prior
from g1_inertial_encoder.core.filter.kalman import KalmanFilter
from g1_inertial_encoder.core.filter.measurements.encoder_reading import calibration_jacobian, encoder_reading
from g1_inertial_encoder.core.filter.measurements.imu_quaternion import imu_quaternion
from g1_inertial_encoder.core.filter.output import Output
from g1_inertial_encoder.core.filter.propagation import Increments, predict
from g1_inertial_encoder.core.filter.state import Error
from g1_inertial_encoder.core.filter.tuning import Tuning
from g1_inertial_encoder.core.health.breaks import Break
from g1_inertial_encoder.core.health.monitor import Monitor
from g1_inertial_encoder.core.rotations import EYE, level_axes
from g1_inertial_encoder.core.states import States
from g1_inertial_encoder.core.strapdown import InertialTrack, own_attitude

_TOKENS_BEFORE_FILTER, _TOKENS_BEFORE_OUTPUT = 2, 5


class Fusion:
    def __init__(self, body: Body, rate: float, tuning: Tuning) -> None:
        self._body, self._rate, self._tuning = body, rate, tuning
        self._joint_errors, self._monitor = JointErrors(body), Monitor()
        self._walk_variances = prior.walk_variances(body, tuning)
        self.filter: KalmanFilter | None = None
        self._output: Output | None = None
        self._tokens = 0
        self._knows_quaternion_frame = False

    @property
    def calibration(self) -> Calibration:
        return self.filter.state.calibration if self.filter else Calibration.ideal(self._body)

    def follow(self, track: InertialTrack) -> list[States]:
        """The states that fall due in samples after the last token."""
        monitor = self._monitor
        return [self._output.follow(track, monitor.status, monitor.reason)] if self._output and len(track) else []

    def correct(self, read: ReadToken, unfused: InertialTrack) -> None:
        self._tokens += 1
        if self._tokens < _TOKENS_BEFORE_FILTER:
            return
        orientation, monitor, tuning = own_attitude(read.window), self._monitor, self._tuning
        if self.filter is None:
            state = prior.first_state(read.window[-1], read.token.level, self.calibration)
            covariance = prior.first_covariance(self._body, tuning, orientation is not None)
            self.filter = KalmanFilter(state, covariance, tuning.outlier_gate)
        kalman = self.filter
        self._propagate(kalman, unfused[unfused.time <= read.window.time[-1]])
        before = kalman.state

        if monitor.imu_frozen(read.window):
            kalman.inflate(Error.VELOCITY, 1.0)
            kalman.inflate(Error.ATTITUDE, 0.1)
        elif monitor.joints_frozen(read.window):
            kalman.inflate(Error.VELOCITY, 0.1)
        else:
            to_calibration = calibration_jacobian(read, self._body, self._joint_errors)
            distance = kalman.update(*encoder_reading(kalman.state, read, to_calibration, tuning))
            if monitor.keeps_rejecting(distance < tuning.outlier_gate):
                kalman.inflate(Error.VELOCITY, 0.1)
                kalman.inflate(Error.TILT, 0.02)
                kalman.inflate(Error.GYRO_BIAS, 0.3 * np.array(tuning.gyro_bias_sigma))
                kalman.inflate(Error.ACCEL_BIAS, 0.3 * tuning.accel_bias_sigma)
        if orientation is not None:
            self._take_quaternion(kalman, orientation)

        if self._output is None and self._tokens >= _TOKENS_BEFORE_OUTPUT:
            self._output = self._begin_odom(kalman, read.token)
            before = kalman.state
        self._monitor.judge(np.sqrt(kalman.covariance[Error.VELOCITY, Error.VELOCITY].trace()))
        if self._output:
            self._output.take_correction(before, kalman.state, kalman.covariance, monitor.disagreement)

    def resume(self, window: InertialTrack, first: InertialTrack, interruption: Break) -> None:
        """Carry the filter from the end of `window` to the sample `first`, with a wider covariance."""
        kalman = self.filter
        if kalman:
            self._propagate(kalman, window)
            kalman.state, self._knows_quaternion_frame = replace(kalman.state, now=first), False
            kalman.inflate(Error.VELOCITY, interruption.velocity_sigma)
            kalman.inflate(Error.TILT, min(interruption.turn_sigma, 0.3))
            kalman.inflate(Error.HEADING, interruption.turn_sigma)
            self._monitor.complain(interruption.cause)
            self._monitor.judge(np.sqrt(kalman.covariance[Error.VELOCITY, Error.VELOCITY].trace()))
            if self._output:
                self._output.take_correction(kalman.state, kalman.state, kalman.covariance, self._monitor.disagreement)

    def _propagate(self, kalman: KalmanFilter, track: InertialTrack) -> None:
        track, tuning = track[track.time >= kalman.state.now.time], self._tuning
        if len(track) < 2:
            return
        steps = np.diff(track.time)[:, None]
        # What happened between two samples is unknown, the more so the further apart they are in time and value.
        aliasing = (tuning.roughness * steps * np.diff(track.accel, axis=0)) ** 2
        scale_noise = tuning.gyro_noise_per_rate**2 * (track.gyro[-1] @ track.gyro[-1])
        increments = Increments(
            step=steps[:, 0],
            integrals=np.diff(track.integrals, axis=0),
            velocity_variance=steps * tuning.velocity_walk**2 + aliasing,
            turn_variance=steps * (np.square(tuning.gyro_noise) + scale_noise),
        )
        kalman.propagate(*predict(kalman.state, increments, track[-1], self._walk_variances))

    def _take_quaternion(self, kalman: KalmanFilter, orientation: np.ndarray) -> None:
        measurement = imu_quaternion(kalman.state, orientation, self._tuning)
        if not self._knows_quaternion_frame or abs(measurement.residual[2]) > self._tuning.quaternion_jump:
            kalman.state = replace(kalman.state, quaternion_frame=orientation @ kalman.state.attitude.T)
            kalman.forget(Error.QUATERNION_FRAME, 10.0)
            measurement, self._knows_quaternion_frame = imu_quaternion(kalman.state, orientation, self._tuning), True
        kalman.update(*measurement)

    def _begin_odom(self, kalman: KalmanFilter, token: Token) -> Output:
        """On the floor under the base, with its heading, which is known from then on: it defines `odom`."""
        state, imu_in_base = kalman.state, self._body.imu_in_base
        base = state.attitude @ state.calibration.imu_from_nominal @ imu_in_base[:3, :3].T
        turn = level_axes(base, EYE[2])
        transition = np.eye(state.error_size)
        transition[Error.ATTITUDE, Error.ATTITUDE] = transition[Error.VELOCITY, Error.VELOCITY] = turn
        transition[Error.HEADING] = transition[Error.POSITION] = 0.0
        state = replace(state, odom_from_gyro=turn @ state.odom_from_gyro, velocity=turn @ state.velocity)
        kalman.propagate(state, transition, np.zeros_like(transition))
        self._knows_quaternion_frame = False
        imu_height = self._body.profile.sole_depth - token.values[-1, 2, RELATIVE_POSITION, FEET].min()
        return Output(state, imu_in_base, self._rate, imu_height - base[2] @ imu_in_base[:3, 3], self._tuning)
