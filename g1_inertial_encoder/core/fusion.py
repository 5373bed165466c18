"""The Kalman filter: the IMU carries the state, and each token's reading corrects it.

The error state is invariant: the velocity's error is taken after the attitude's, so heading stays unobservable.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from g1_inertial_encoder.core.encoder import SLOW_ERROR_SECONDS, Reading
from g1_inertial_encoder.core.rotations import EYE, exp, skew
from g1_inertial_encoder.core.strapdown import GRAVITY, Track
from g1_inertial_encoder.core.tokenizer import Token

ATTITUDE, VELOCITY, POSITION = slice(0, 3), slice(3, 6), slice(6, 9)
GYRO_BIAS, ACCEL_BIAS = slice(9, 12), slice(12, 15)
SLOW_ERROR = slice(15, 19)  # of the encoder, in units of the size that it states
STRETCH = slice(19, 25)  # wrong joint zeros and link lengths: the error of the velocity per m/s forward and left
COMPASS, COMPASS_DRIFT = 25, 26  # the heading of the IMU's own quaternion, less ours; and its rate
_SIZE = 27
_DOWN = np.array([0.0, 0.0, -GRAVITY])
_GRAVITY_SKEW = skew(_DOWN)


@dataclass
class Tuning:
    """Standard deviations in SI units; walks and densities are per root second."""

    gyro_density: tuple[float, ...] = (2e-4, 2e-4, 5e-4)
    gyro_scale: float = 0.001
    accel_density: float = 0.004
    roughness: float = 0.15
    gyro_bias: tuple[float, ...] = (0.005, 0.005, 0.01)
    gyro_bias_walk: float = 3e-5
    accel_bias: float = 0.15
    accel_bias_walk: float = 0.003
    stretch: float = 0.008
    stretch_walk: float = 2e-4
    compass_noise: float = 0.002
    compass_walk: float = 3e-4
    compass_drift: float = 4e-4
    compass_drift_walk: float = 2e-5
    noise_scale: tuple[float, ...] = (1, 1, 1, 1)
    slow_scale: tuple[float, ...] = (1, 1, 1, 1)
    slow_seconds: tuple[float, ...] = SLOW_ERROR_SECONDS
    gate: float = 12.0


TUNING = Tuning()


class Filter:
    """Its state is that at the end of the newest token. `predict` reaches from there to any nearby sample."""

    def __init__(self, now: Track, frame: np.ndarray, tilt_sigma: float) -> None:
        """`now` is one row. `frame` takes the gyro frame to a level one."""
        self.frame = frame
        self.velocity = np.zeros(3)  # of the IMU, in the level frame
        self._values = np.zeros(_SIZE)  # from GYRO_BIAS on
        self._now = now
        self._has_compass = False
        sigmas = np.zeros(_SIZE)
        sigmas[:2], sigmas[VELOCITY], sigmas[SLOW_ERROR] = tilt_sigma, 2.0, 1.0
        sigmas[GYRO_BIAS], sigmas[ACCEL_BIAS] = TUNING.gyro_bias, TUNING.accel_bias
        sigmas[STRETCH], sigmas[COMPASS_DRIFT] = TUNING.stretch, TUNING.compass_drift
        self.covariance = np.diag(sigmas**2)

    @property
    def gyro_bias(self) -> np.ndarray:
        return self._values[GYRO_BIAS]

    @property
    def accel_bias(self) -> np.ndarray:
        return self._values[ACCEL_BIAS]

    @property
    def attitude(self) -> np.ndarray:
        return self.frame @ self._now.rotation

    def predict(self, time: np.ndarray, integrals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How far `frame` has turned by then, as a rotation vector, and the velocity. For one row or many."""
        since = self.frame @ (integrals - self._now.integrals)
        turn = since[..., :3] @ -self.gyro_bias
        gained = since[..., 3] - since[..., :3] @ self.accel_bias
        gained = gained + 0.5 * (skew(turn) @ gained[..., None])[..., 0]
        return turn, self.velocity + gained + (time - self._now.time)[..., None] * _DOWN

    def advance(self, window: Track) -> None:
        """Carry the state to the window's last sample."""
        now = window[-1]
        step = now.time - self._now.time
        turn, velocity = self.predict(now.time, now.integrals)
        swept = self.frame @ (now.integrals - self._now.integrals)[:, :3]
        velocity_skew = skew(0.5 * (velocity + self.velocity))

        move = np.eye(_SIZE)
        move[ATTITUDE, GYRO_BIAS] = move[VELOCITY, ACCEL_BIAS] = -swept
        move[VELOCITY, ATTITUDE] = step * _GRAVITY_SKEW
        move[VELOCITY, GYRO_BIAS] = -(velocity_skew + 0.5 * step * _GRAVITY_SKEW) @ swept
        move[POSITION, ATTITUDE], move[POSITION, VELOCITY] = -step * velocity_skew, step * EYE
        move[COMPASS, COMPASS_DRIFT] = step
        kept = np.exp(-step / np.array(TUNING.slow_seconds))
        move[SLOW_ERROR, SLOW_ERROR] = np.diag(kept)

        walks = np.zeros(_SIZE)
        walks[VELOCITY], walks[STRETCH] = TUNING.accel_density, TUNING.stretch_walk
        walks[GYRO_BIAS], walks[ACCEL_BIAS] = TUNING.gyro_bias_walk, TUNING.accel_bias_walk
        walks[COMPASS], walks[COMPASS_DRIFT] = TUNING.compass_walk, TUNING.compass_drift_walk
        variances = step * walks**2
        variances[SLOW_ERROR] = 1 - kept**2
        # What happened between two samples is unknown, the more so the further apart they are in time and value.
        steps = (window.time[1:] - window.time[:-1]) ** 2 * TUNING.roughness**2
        variances[VELOCITY] += steps @ (window.accel[1:] - window.accel[:-1]) ** 2
        gyro_variances = step * (np.square(TUNING.gyro_density) + TUNING.gyro_scale**2 * (now.gyro @ now.gyro))
        gyro_variances += steps**2 @ (window.gyro[1:] - window.gyro[:-1]) ** 2 / TUNING.roughness**2 / 0.02**2
        from_gyro = np.concatenate([self.attitude, velocity_skew @ self.attitude])

        self.covariance = move @ self.covariance @ move.T + np.diag(variances)
        self.covariance[:6, :6] += (from_gyro * gyro_variances) @ from_gyro.T
        self._values[SLOW_ERROR] *= kept
        self._values[COMPASS] += step * self._values[COMPASS_DRIFT]
        self.frame, self.velocity, self._now = exp(turn) @ self.frame, velocity, now

    def correct(self, reading: Reading, token: Token, window: Track) -> bool:
        """Take the reading of the token that `window` made. False if it was too surprising to be trusted."""
        weights = reading.knot_shares @ token.weights
        weights /= weights.sum()
        age = weights @ (self._now.time - window.time[1:-1])
        integrals = (weights @ window.integrals[1:-1].reshape(-1, 12)).reshape(3, 4)
        turn, velocity = self.predict(self._now.time - age, integrals)
        to_level = token.level @ (exp(turn) @ self.frame).T
        velocity = to_level @ velocity
        up_in_imu = token.level[2] @ window.rotation[len(window) // 2]

        sensitivity = np.zeros((4, _SIZE))
        sensitivity[:3, VELOCITY], sensitivity[:3, ATTITUDE] = to_level, -age * to_level @ _GRAVITY_SKEW
        sensitivity[:3, ACCEL_BIAS] = to_level @ self.frame @ (self._now.integrals - integrals)[:, :3]
        own_errors = np.zeros((4, _SIZE))
        own_errors[:3, STRETCH] = np.concatenate([velocity[0] * EYE, velocity[1] * EYE], axis=1)
        own_errors[:, SLOW_ERROR] = np.diag(reading.slow_error * TUNING.slow_scale)
        own_errors[3, GYRO_BIAS] = up_in_imu
        surprise = reading.measured - own_errors @ self._values
        surprise[:3] -= velocity
        return self._update(surprise, sensitivity + own_errors, (reading.noise * TUNING.noise_scale) ** 2) < TUNING.gate

    def follow_compass(self, orientation: np.ndarray) -> None:
        """The IMU's own heading drifts far less than its raw gyro, so its changes are a cue for the gyro's bias."""
        apart = orientation @ self.attitude.T
        heading = np.arctan2(apart[1, 0] - apart[0, 1], apart[0, 0] + apart[1, 1])
        surprise = (heading - self._values[COMPASS] + np.pi) % (2 * np.pi) - np.pi
        if not self._has_compass or abs(surprise) > 0.05:  # its heading is new, or has jumped
            self._values[COMPASS], surprise, self._has_compass = heading, 0.0, True
            self.covariance[COMPASS, COMPASS] += 1.0
        sensitivity = np.zeros((1, _SIZE))
        sensitivity[0, [2, COMPASS]] = 1.0
        self._update(np.array([surprise]), sensitivity, np.array([TUNING.compass_noise**2]))

    def doubt(
        self, velocity: float, tilt: float, heading: float = 0.0, position: float = 0.0, bias: float = 0.0
    ) -> None:
        """Widen the covariance by these standard deviations. `bias` is a share of the biases' first uncertainty."""
        sigmas = np.zeros(_SIZE)
        sigmas[ATTITUDE], sigmas[VELOCITY], sigmas[POSITION] = (tilt, tilt, heading), velocity, position
        sigmas[GYRO_BIAS], sigmas[ACCEL_BIAS] = bias * np.array(TUNING.gyro_bias), bias * TUNING.accel_bias
        self.covariance += np.diag(sigmas**2)

    def resume(self, now: Track, attitude: np.ndarray, velocity: np.ndarray) -> None:
        """Go on after a break, in a new gyro frame."""
        self.frame, self.velocity, self._now, self._has_compass = attitude @ now.rotation.T, velocity, now, False

    def start_from_here(self, turn: np.ndarray) -> None:
        """Turn the level frame about the vertical, and take heading and position as known: they define `odom`."""
        move = np.eye(_SIZE)
        move[ATTITUDE, ATTITUDE], move[VELOCITY, VELOCITY], move[POSITION, POSITION] = turn * [[1], [1], [0]], turn, 0
        self.covariance = move @ self.covariance @ move.T
        self.frame, self.velocity, self._has_compass = turn @ self.frame, turn @ self.velocity, False

    def _update(self, surprise: np.ndarray, sensitivity: np.ndarray, variances: np.ndarray) -> float:
        """Gives the squared Mahalanobis distance. An outlier still counts, but the less the further out it lies."""
        shared = self.covariance @ sensitivity.T
        expected = sensitivity @ shared
        inverse = np.linalg.inv(expected + np.diag(variances))
        distance = float(surprise @ inverse @ surprise)
        gain = shared @ inverse * min(1.0, TUNING.gate / max(distance, 1e-9))
        gain[POSITION] = 0  # the published position follows the velocity alone, and its covariance must say so
        remaining = np.eye(_SIZE) - gain @ sensitivity
        covariance = remaining @ self.covariance @ remaining.T + (gain * variances) @ gain.T
        self.covariance = 0.5 * (covariance + covariance.T)
        correction = gain @ surprise
        turn = exp(correction[ATTITUDE])
        self.frame, self.velocity = turn @ self.frame, turn @ self.velocity + correction[VELOCITY]
        self._values += correction
        return distance
