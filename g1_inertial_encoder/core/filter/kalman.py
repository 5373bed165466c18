"""An error-state Kalman filter. What moves the state and what measures it are in the files beside this one."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from g1_inertial_encoder.core.filter.state import State


class Prediction(NamedTuple):
    state: State
    transition: np.ndarray  # takes the old error to the new one
    process_noise: np.ndarray  # the covariance that the new error gains


class Measurement(NamedTuple):
    residual: np.ndarray  # measured less predicted
    H: np.ndarray  # the Jacobian of what is predicted to the error state
    R: np.ndarray  # the covariance of the measurement's noise


class KalmanFilter:
    def __init__(self, state: State, covariance: np.ndarray, outlier_gate: float) -> None:
        self.state, self.covariance = state, covariance
        self._outlier_gate = outlier_gate

    def propagate(self, state: State, transition: np.ndarray, process_noise: np.ndarray) -> None:
        self.state = state
        self.covariance = transition @ self.covariance @ transition.T + process_noise

    def update(self, residual: np.ndarray, H: np.ndarray, R: np.ndarray) -> float:
        """Gives the innovation's squared Mahalanobis distance. The further past the gate, the less it counts."""
        cross_covariance = self.covariance @ H.T
        innovation_covariance = H @ cross_covariance + R
        information = np.linalg.inv(innovation_covariance)
        distance = float(residual @ information @ residual)
        gain = cross_covariance @ information / max(1.0, distance / self._outlier_gate)

        # Joseph's form, which holds for any gain, as a term plus its transpose.
        change = gain @ (0.5 * innovation_covariance @ gain.T - cross_covariance.T)
        self.covariance = self.covariance + change + change.T
        self.state = self.state.plus(gain @ residual)
        return distance

    def inflate(self, part: slice | int, sigma: float | np.ndarray) -> None:
        """Add independent noise of this standard deviation to a part of the error state."""
        variances = np.zeros(len(self.covariance))
        variances[part] = np.square(sigma)
        self.covariance = self.covariance + np.diag(variances)

    def forget(self, part: slice | int, sigma: float) -> None:
        """Make a part of the error state independent of the rest, with this standard deviation."""
        self.covariance = self.covariance.copy()
        self.covariance[part] = self.covariance[:, part] = 0.0
        self.inflate(part, sigma)
