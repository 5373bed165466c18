"""Runs the filter: starts it, guards it from bad readings, and carries it across breaks."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from g1_inertial_encoder.core.body.calibration import Calibration
from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.body.sites import FEET
from g1_inertial_encoder.core.encoder.model import Reading
from g1_inertial_encoder.core.encoder.tokenizer import Token
from g1_inertial_encoder.core.encoder.transport import RELATIVE_POSITION
from g1_inertial_encoder.core.filter.kalman import CALIBRATION, VELOCITY, Filter
from g1_inertial_encoder.core.filter.output import Trajectory
from g1_inertial_encoder.core.health.breaks import Break
from g1_inertial_encoder.core.health.monitor import Monitor
from g1_inertial_encoder.core.rotations import EYE, level_axes
from g1_inertial_encoder.core.states import States
from g1_inertial_encoder.core.strapdown import InertialTrack, own_attitude

_TOKENS_BEFORE_FILTER, _TOKENS_BEFORE_OUTPUT = 2, 5


class ReadToken(NamedTuple):
    reading: Reading
    token: Token
    sensitivity: np.ndarray  # of the reading to the calibration
    window: InertialTrack  # the samples that were pooled
    every_sample: InertialTrack


class Fusion:
    def __init__(self, body: Body, rate: float) -> None:
        self._body, self._rate = body, rate
        self.calibration, self._monitor = Calibration(body), Monitor()
        self.filter: Filter | None = None
        self._trajectory: Trajectory | None = None
        self._tokens = 0

    def follow(self, track: InertialTrack) -> list[States]:
        """The states that fall due in samples after the last token."""
        monitor = self._monitor
        return [self._trajectory.follow(track, monitor.status, monitor.reason)] if self._trajectory else []

    def correct(self, read: ReadToken) -> None:
        reading, token, sensitivity, window, every_sample = read
        self._tokens += 1
        if self._tokens < _TOKENS_BEFORE_FILTER:
            return
        orientation, calibration, monitor = own_attitude(window), self.calibration, self._monitor
        if self.filter is None:
            self.filter = Filter(window[-1], token.level, 0.3 if orientation is None else 0.03, len(calibration.values))
            calibration.values = self.filter.values[CALIBRATION]  # a view: the filter learns them in place
        kalman = self.filter
        kalman.advance(every_sample)
        before = kalman.attitude

        if monitor.imu_frozen(window):
            kalman.doubt(velocity=1.0, tilt=0.1, heading=0.1)
        elif monitor.joints_frozen(window):
            kalman.doubt(velocity=0.1)
        else:
            accepted = kalman.correct(reading, token, window, sensitivity)
            if monitor.keeps_rejecting(accepted):
                kalman.doubt(velocity=0.1, tilt=0.02, bias=0.3)
        if orientation is not None:
            kalman.follow_compass(orientation)

        if self._trajectory is None and self._tokens >= _TOKENS_BEFORE_OUTPUT:
            self._trajectory = self._begin_odom(kalman, token)
            before = kalman.attitude
        self._publish(kalman, before)

    def resume(self, window: InertialTrack, first: InertialTrack, interruption: Break) -> None:
        """Carry the filter from the end of `window` to the sample `first`, with a wider covariance."""
        if self.filter:
            self.filter.advance(window)
            self.filter.skip_to(first)
            self.filter.doubt(interruption.velocity_sigma, min(interruption.turn_sigma, 0.3), interruption.turn_sigma)
            self._monitor.complain(interruption.cause)
            self._publish(self.filter, self.filter.attitude)

    def _begin_odom(self, kalman: Filter, token: Token) -> Trajectory:
        """On the floor under the base, with its heading."""
        imu_in_base = self._body.imu_in_base
        base = kalman.attitude @ self.calibration.straightening @ imu_in_base[:3, :3].T
        kalman.start_from_here(level_axes(base, EYE[2]))
        imu_height = self._body.profile.sole_depth - token.values[-1, 2, RELATIVE_POSITION, FEET].min()
        return Trajectory(kalman, imu_in_base, self._rate, imu_height - base[2] @ imu_in_base[:3, 3])

    def _publish(self, kalman: Filter, attitude_before: np.ndarray) -> None:
        self._monitor.judge(np.sqrt(kalman.covariance[VELOCITY, VELOCITY].trace()))
        if self._trajectory:
            self._trajectory.take_correction(
                attitude_before, self.calibration.straightening, self._monitor.disagreement
            )
