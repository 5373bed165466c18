"""Keeps hours of one gait from dragging the calibration away. docs/filter.md derives where it settles."""

from __future__ import annotations

import numpy as np

from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.filter.kalman import KalmanFilter
from g1_inertial_encoder.core.filter.prior import first_covariance
from g1_inertial_encoder.core.filter.state import Error
from g1_inertial_encoder.core.filter.tuning import Tuning


class Tether:
    """A gait's errors repeat with every step, yet the filter counts each step as new evidence.

    So the prior, which is an ideal robot, is counted again for every `calibration_evidence` seconds of motion.
    """

    def __init__(self, body: Body, tuning: Tuning) -> None:
        prior = first_covariance(body, tuning)[Error.CALIBRATION, Error.CALIBRATION]
        self._information_rate = np.linalg.pinv(prior) / tuning.calibration_evidence

    def pull(self, kalman: KalmanFilter, seconds: float) -> None:
        """The covariance is left alone, as nothing new has been measured."""
        gradient = seconds * self._information_rate @ kalman.state.calibration.vector
        kalman.state = kalman.state.plus(kalman.covariance[:, Error.CALIBRATION] @ -gradient)
