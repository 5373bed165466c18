"""The encoder's side of the estimator: it collects samples, and reads each token once it is complete."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from g1_inertial_encoder.core.body.calibration import Calibration
from g1_inertial_encoder.core.body.joint_errors import JointErrors, JointSignals, joint_signals
from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.encoder.model import Encoder, Reading
from g1_inertial_encoder.core.encoder.tokenizer import Token, Tokenizer
from g1_inertial_encoder.core.encoder.transport import transport
from g1_inertial_encoder.core.rotations import skew
from g1_inertial_encoder.core.strapdown import InertialTrack, own_attitude

_FINEST_KINEMATICS = 0.0065  # s


class ReadToken(NamedTuple):
    reading: Reading
    token: Token
    count: int  # of the tokens since the encoder's memory began, this one included
    samples: InertialTrack  # all that the token spans, with one more at each end
    window: InertialTrack  # those of them that were used
    signals: JointSignals  # of the window
    calibration: Calibration  # that was taken out of the window

    def own_velocity(self, body: Body) -> tuple[float, np.ndarray]:
        """The stamp of the token's last knot, and the base's velocity then by the encoder, with no filter."""
        weights, pooled = self.token.weights[-1], self.window[1:-1]
        base_from_imu, lever = body.imu_in_base[:3, :3], body.imu_in_base[:3, 3]
        gyro_from_imu = (weights @ pooled.rotation.reshape(-1, 9)).reshape(3, 3)
        velocity = base_from_imu @ (self.reading.velocity @ self.token.level @ gyro_from_imu)
        rate = base_from_imu @ (weights @ pooled.gyro)
        return pooled.stamp[0] + weights @ (pooled.stamp - pooled.stamp[0]), velocity + skew(lever) @ rate


class TokenReader:
    """Reads one stream, which may have short gaps. After a long one, a new reader starts."""

    def __init__(self, body: Body, encoder: Encoder, first: InertialTrack, up: np.ndarray | None = None) -> None:
        """`first` is one sample. `up` is the direction against gravity in the gyro frame, if that is known."""
        self._body, self._encoder, self._joint_errors = body, encoder, JointErrors(body)
        self._first_up = up
        self._pieces = [first]  # the samples that the next token needs, so far
        self._tokenizer: Tokenizer | None = None
        self._signals: JointSignals | None = None
        encoder.reset()

    @property
    def up(self) -> np.ndarray | None:
        return self._tokenizer.up if self._tokenizer else self._first_up

    @property
    def token_end(self) -> float:
        """The time that the next token reaches to."""
        return self._tokenizer.end if self._tokenizer else np.inf

    def add(self, track: InertialTrack) -> None:
        self._pieces.append(track)
        if not self._tokenizer:
            two = InertialTrack.join(self._pieces)[:2]
            attitude = own_attitude(two)
            self._tokenizer = Tokenizer(two.time[1], self.up if attitude is None else two.rotation[1] @ attitude[2])

    def read(self, calibration: Calibration) -> ReadToken | None:
        """The next token, if all its samples are here."""
        tokenizer = self._tokenizer
        if not tokenizer or self._pieces[-1].time[-1] <= tokenizer.end:
            return None
        held = InertialTrack.join(self._pieces)
        rows = tokenizer.rows(held.time)
        if rows.stop >= len(held):  # transport needs one more sample on each side
            return None
        samples = held[rows.start - 1 : rows.stop + 1]
        window = _thinned(samples)

        self._signals = joint_signals(window, self._signals)
        poses = self._body.site_poses(window.joints - self._joint_errors.of(self._signals.values, calibration))
        mounting = calibration.imu_from_nominal
        motion = transport(window.time, window.rotation @ mounting, window.accel @ mounting, poses)
        token = tokenizer.pool(window.time[1:-1], motion)
        reading = self._encoder.step(token, self._body.present, kinematic=True, has_torque=bool(window.torque.any()))

        self._pieces = [held[tokenizer.rows(held.time).start - 1 :]]
        return ReadToken(reading, token, tokenizer.count, samples, window, self._signals, calibration)


def _thinned(samples: InertialTrack) -> InertialTrack:
    """Kinematics are costly, and gain nothing from samples closer than this. The IMU's integrals keep them all."""
    count = len(samples)
    stride = int(_FINEST_KINEMATICS * count / (samples.time[-1] - samples.time[0]))
    return samples if stride < 2 else samples[np.array([0, *range(1, count - 2, stride), count - 2, count - 1])]
