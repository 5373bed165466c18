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
    def __init__(self, state: State, covariance: np.ndarray) -> None:
        self.state, self.covariance = state, covariance

    def propagate(self, state: State, transition: np.ndarray, process_noise: np.ndarray) -> None:
        self.state = state
        self.covariance = transition @ self.covariance @ transition.T + process_noise

    def update(
        self, residual: np.ndarray, H: np.ndarray, R: np.ndarray, gate: float = np.inf, spared: np.ndarray | None = None
    ) -> float:
        """Gives the innovation's squared Mahalanobis distance. The further past `gate`, the less it counts.

        The errors at the places `spared` are allowed for but not corrected, nor is what follows from them.
        """
        cross_covariance = self.covariance @ H.T
        innovation_covariance = H @ cross_covariance + R
        information = np.linalg.inv(innovation_covariance)
        distance = float(residual @ information @ residual)
        gain = cross_covariance @ information / max(1.0, distance / gate)
        if spared is not None:
            with_spared = self.covariance[:, spared]
            gain -= with_spared @ np.linalg.solve(with_spared[spared], gain[spared])

        # Joseph's form, which holds for any gain. It is a sum with its transpose, as any asymmetry would grow.
        half = 0.5 * self.covariance + gain @ (0.5 * innovation_covariance @ gain.T - cross_covariance.T)
        self.covariance = half + half.T
        self.state = self.state.plus(gain @ residual)
        return distance

    def distance(self, residual: np.ndarray, H: np.ndarray, R: np.ndarray) -> float:
        """The squared Mahalanobis distance that `update` would give."""
        return float(residual @ np.linalg.solve(H @ self.covariance @ H.T + R, residual))

    def variance(self, part: slice) -> float:
        """The sum over a part of the error state."""
        return float(self.covariance[part, part].trace())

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
