"""The Kalman filter: the IMU carries the state, and each token's reading corrects it.

The error state is invariant: the velocity's error is taken after the attitude's, so heading stays unobservable.
Position is no part of it, as nothing measures it; the trajectory integrates it.
"""

from __future__ import annotations

import math

import numpy as np
import pinocchio as pin

from g1_inertial_encoder.core.encoder.model import SLOW_ERROR_SECONDS, Reading
from g1_inertial_encoder.core.encoder.tokenizer import TOKEN_SPAN, Token
from g1_inertial_encoder.core.rotations import EYE, skew
from g1_inertial_encoder.core.strapdown import GRAVITY, InertialTrack

ATTITUDE, VELOCITY = slice(0, 3), slice(3, 6)
GYRO_BIAS, ACCEL_BIAS = slice(6, 9), slice(9, 12)
SLOW_ERROR = slice(12, 16)  # of the encoder, in units of the size that it states
COMPASS, COMPASS_DRIFT = 16, 17  # the heading of the IMU's own quaternion, less ours; and its rate
CALIBRATION = slice(18, None)

# Standard deviations in SI units: of each part at the start, and of its walk in one second.
_GYRO_BIAS_SIGMA, _ACCEL_BIAS_SIGMA = np.array([0.005, 0.005, 0.01]), 0.15
_PARTS = (
    (VELOCITY, 2.0, 0.004),
    (GYRO_BIAS, _GYRO_BIAS_SIGMA, 3e-5),
    (ACCEL_BIAS, _ACCEL_BIAS_SIGMA, 0.007),
    (SLOW_ERROR, 1.0, 0.0),
    (COMPASS, 0.0, 3e-4),
    (COMPASS_DRIFT, 4e-4, 2e-5),
    (CALIBRATION, 1.0, 0.01),
)
_GYRO_NOISE, _GYRO_NOISE_PER_RATE = np.array([2e-4, 2e-4, 5e-4]), 0.001
_ROUGHNESS = 0.15  # the error of integrating across two samples, as a share of their difference
_COMPASS_NOISE, _COMPASS_JUMP = 0.002, 0.05
_READING_CAUTION = 1.3  # the encoder learned its noise on gaits that it knows
_PIVOTING = 0.3  # of the drift's noise lasts too: feet that bear a gait turn a little, always the same way
_GATE = 12.0  # squared Mahalanobis distance
_DOWN = np.array([0.0, 0.0, -GRAVITY])
_GRAVITY_SKEW = skew(_DOWN)


class Filter:
    """Its state is that at the end of the newest token. `predict` reaches from there to any nearby sample."""

    def __init__(self, now: InertialTrack, frame: np.ndarray, tilt_sigma: float, calibration_size: int) -> None:
        """`now` is one row. `frame` takes the gyro frame to a level one."""
        size = CALIBRATION.start + calibration_size
        self.now, self.frame = now, frame
        self.velocity = np.zeros(3)  # of the IMU, in the level frame
        self.values = np.zeros(size)  # from GYRO_BIAS on
        self._has_compass = False
        self._identity = np.eye(size)
        sigmas, walks = np.zeros((2, size))
        for part, sigma, walk in ((slice(0, 2), tilt_sigma, 0.0), *_PARTS):
            sigmas[part], walks[part] = sigma, walk
        self.covariance, self._walk_variances = np.diag(sigmas**2), walks**2

    @property
    def attitude(self) -> np.ndarray:
        return self.frame @ self.now.rotation

    def predict(self, time: np.ndarray, integrals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How far `frame` has turned by then, as a rotation vector, and the velocity. For one row or many."""
        since = self.frame @ (integrals - self.now.integrals)
        turn = since[..., :3] @ -self.values[GYRO_BIAS]
        gained = since[..., 3] - since[..., :3] @ self.values[ACCEL_BIAS]
        return turn, self.velocity + gained + (time - self.now.time)[..., None] * (_DOWN + 0.5 * turn @ -_GRAVITY_SKEW)

    def advance(self, window: InertialTrack) -> None:
        """Carry the state to the window's last sample."""
        now = window[-1]
        step = now.time - self.now.time
        turn, velocity = self.predict(now.time, now.integrals)
        swept = self.frame @ (now.integrals - self.now.integrals)[:, :3]
        velocity_skew = skew(0.5 * (velocity + self.velocity))
        kept = np.exp(-step / np.array(SLOW_ERROR_SECONDS))

        move = self._identity.copy()
        move[ATTITUDE, GYRO_BIAS] = move[VELOCITY, ACCEL_BIAS] = -swept
        move[VELOCITY, ATTITUDE] = step * _GRAVITY_SKEW
        move[VELOCITY, GYRO_BIAS] = -(velocity_skew + 0.5 * step * _GRAVITY_SKEW) @ swept
        move[SLOW_ERROR, SLOW_ERROR] *= kept
        move[COMPASS, COMPASS_DRIFT] = step

        variances = step * self._walk_variances
        variances[SLOW_ERROR] = 1 - kept**2
        # What happened between two samples is unknown, the more so the further apart they are in time and value.
        spans = (window.time[1:] - window.time[:-1]) ** 2
        variances[VELOCITY] += _ROUGHNESS**2 * spans @ (window.accel[1:] - window.accel[:-1]) ** 2
        gyro_variances = step * (_GYRO_NOISE**2 + _GYRO_NOISE_PER_RATE**2 * (now.gyro @ now.gyro))
        from_gyro = np.concatenate([EYE, velocity_skew]) @ self.attitude

        self.covariance = move @ self.covariance @ move.T + self._identity * variances
        self.covariance[:6, :6] += (from_gyro * gyro_variances) @ from_gyro.T
        self.values[SLOW_ERROR] *= kept
        self.values[COMPASS] += step * self.values[COMPASS_DRIFT]
        self.frame, self.velocity, self.now = pin.exp3(turn) @ self.frame, velocity, now

    def correct(self, reading: Reading, token: Token, window: InertialTrack, of_calibration: np.ndarray) -> bool:
        """Take the reading of the token that `window` made. False if it was too surprising to be trusted."""
        weights = reading.knot_shares @ token.weights
        weights /= weights.sum()
        age = weights @ (self.now.time - window.time[1:-1])
        integrals = (weights @ window.integrals[1:-1].reshape(-1, 12)).reshape(3, 4)
        turn, velocity = self.predict(self.now.time - age, integrals)
        to_level = token.level @ (pin.exp3(turn) @ self.frame).T
        from_imu = token.level @ window.rotation[len(window) // 2]
        velocity = to_level @ velocity

        sensitivity = np.zeros((4, len(self.values)))
        sensitivity[:3, GYRO_BIAS] = skew(reading.points.sum(axis=(0, 2))) @ from_imu
        sensitivity[3, GYRO_BIAS] = from_imu[2]
        sensitivity[:, SLOW_ERROR] = np.diag(reading.slow_error)
        sensitivity[3, SLOW_ERROR.stop - 1] += _PIVOTING * reading.noise[3]
        surprise = reading.measured - sensitivity @ self.values
        surprise[:3] -= velocity
        # The estimates of the rest are in `velocity` or in the token already, so only their errors count.
        sensitivity[:3, VELOCITY], sensitivity[:3, ATTITUDE] = to_level, -age * to_level @ _GRAVITY_SKEW
        sensitivity[:3, ACCEL_BIAS] = to_level @ self.frame @ (self.now.integrals - integrals)[:, :3]
        sensitivity[:3, CALIBRATION] = of_calibration
        variances = (_READING_CAUTION * reading.noise) ** 2
        variances[3] += _GYRO_NOISE[2] ** 2 / TOKEN_SPAN
        return self._update(surprise, sensitivity, variances)

    def follow_compass(self, orientation: np.ndarray) -> None:
        """The IMU's own heading drifts far less than its raw gyro, so its changes are a cue for the gyro's bias."""
        apart = orientation @ self.attitude.T
        heading = math.atan2(apart[1, 0] - apart[0, 1], apart[0, 0] + apart[1, 1])
        surprise = math.remainder(heading - self.values[COMPASS], math.tau)
        if not self._has_compass or abs(surprise) > _COMPASS_JUMP:  # its heading is new, or has jumped
            self.values[COMPASS], surprise, self._has_compass = heading, 0.0, True
            self.covariance[COMPASS] = self.covariance[:, COMPASS] = 0.0
            self.covariance[COMPASS, COMPASS] = 100.0
        sensitivity = self._identity[[2]] + self._identity[COMPASS]
        self._update(np.array([surprise]), sensitivity, np.array([_COMPASS_NOISE**2]))

    def doubt(self, velocity: float, tilt: float = 0, heading: float = 0, bias: float = 0) -> None:
        """Widen the covariance by these standard deviations. `bias` is a share of the biases' first uncertainty."""
        sigmas = np.zeros(len(self.values))
        sigmas[ATTITUDE], sigmas[VELOCITY] = (tilt, tilt, heading), velocity
        sigmas[GYRO_BIAS], sigmas[ACCEL_BIAS] = bias * _GYRO_BIAS_SIGMA, bias * _ACCEL_BIAS_SIGMA
        self.covariance += np.diag(sigmas**2)

    def skip_to(self, now: InertialTrack) -> None:
        """Go on after a break, across which nothing was integrated."""
        self.now, self._has_compass = now, False

    def start_from_here(self, turn: np.ndarray) -> None:
        """Turn the level frame about the vertical, and take the heading as known: it defines `odom`."""
        move = self._identity.copy()
        move[ATTITUDE, ATTITUDE], move[VELOCITY, VELOCITY] = turn * [[1], [1], [0]], turn
        self.covariance = move @ self.covariance @ move.T
        self.frame, self.velocity, self._has_compass = turn @ self.frame, turn @ self.velocity, False

    def _update(self, surprise: np.ndarray, sensitivity: np.ndarray, variances: np.ndarray) -> bool:
        """False for an outlier. That still counts, but the less the further out it lies."""
        shared = self.covariance @ sensitivity.T
        spread = sensitivity @ shared + np.diag(variances)
        inverse = np.linalg.inv(spread)
        excess = float(surprise @ inverse @ surprise) / _GATE
        gain = shared @ inverse / max(1.0, excess)
        change = gain @ (0.5 * spread @ gain.T - shared.T)  # Joseph's form, which holds for any gain
        self.covariance += change + change.T
        correction = gain @ surprise
        turn = pin.exp3(correction[ATTITUDE])
        self.frame, self.velocity = turn @ self.frame, turn @ self.velocity + correction[VELOCITY]
        self.values += correction
        return excess < 1
