"""Starting from a saved calibration, and outgrowing one that the data contradicts."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.filter.kalman import KalmanFilter
from g1_inertial_encoder.core.filter.learned import Learned
from g1_inertial_encoder.core.filter.state import Error, State
from g1_inertial_encoder.core.filter.tuning import Tuning

CONTRADICTED = "the data contradicts the saved calibration, which is being learned anew; calibrate this robot again"


def learned_by(kalman: KalmanFilter, body: Body) -> Learned:
    state, parts = kalman.state, _parts(kalman.state)
    names = body.name, body.profile.imu_frame, body.leg_joint_names
    return Learned(
        *names, state.gyro_bias, state.accel_bias, state.calibration, kalman.covariance[np.ix_(parts, parts)]
    )


class SavedStart:
    """A robot changes a little from one day to the next, so the file counts for less than it says itself."""

    def __init__(self, kalman: KalmanFilter, saved: Learned, tuning: Tuning) -> None:
        """Puts the file's values in place of a cold start's, which `kalman` holds."""
        self._saved, self._tuning, self._parts = saved, tuning, _parts(kalman.state)
        block = np.ix_(self._parts, self._parts)
        self._cold = kalman.covariance[block]
        self._start = tuning.saved_inflation**2 * saved.covariance + tuning.saved_change**2 * self._cold
        kalman.state = replace(kalman.state, gyro_bias=saved.gyro_bias, accel_bias=saved.accel_bias)
        kalman.covariance[block] = self._start
        self.is_contradicted = False

    def check(self, kalman: KalmanFilter, body: Body) -> None:
        """A wrong file pulls the estimate much further from itself than its covariance allows."""
        if self.is_contradicted:
            return
        change = learned_by(kalman, body).vector - self._saved.vector
        if change @ np.linalg.solve(self._start, change) > self._tuning.saved_gate:
            self.is_contradicted = True
            kalman.covariance[np.ix_(self._parts, self._parts)] += self._cold


def _parts(state: State) -> np.ndarray:
    return np.r_[Error.GYRO_BIAS, Error.ACCEL_BIAS, Error.CALIBRATION.start : state.error_size]
