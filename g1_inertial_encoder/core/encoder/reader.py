"""The encoder's side of the estimator: it collects samples, and reads each token once it is complete."""

from __future__ import annotations

from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np

from g1_inertial_encoder.core.body.calibration import Calibration
from g1_inertial_encoder.core.body.joint_errors import JointErrors, JointSignals, joint_signals
from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.encoder.model import Encoder, Reading
from g1_inertial_encoder.core.encoder.tokenizer import Token, Tokenizer
from g1_inertial_encoder.core.encoder.transport import thinned, transport
from g1_inertial_encoder.core.rotations import skew
from g1_inertial_encoder.core.stages import Staged
from g1_inertial_encoder.core.strapdown import InertialTrack

_BACKGROUND = ThreadPoolExecutor(1, "encoder")  # its thread starts on first use


class ReadToken(NamedTuple):
    pending: Future[Reading]
    token: Token
    number: int  # from 1, since the encoder's memory began
    samples: InertialTrack  # all that the token spans, with one more at each end
    window: InertialTrack  # those of them that were used
    signals: JointSignals  # of the window
    calibration: Calibration  # that was taken out of the window

    @property
    def reading(self) -> Reading:
        return self.pending.result()

    @property
    def weights(self) -> np.ndarray:
        """The reading is a mean over the window's samples, but for the two at its ends, with these weights."""
        weights = self.reading.knot_shares @ self.token.weights
        return weights / weights.sum()  # type: ignore[no-any-return]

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
        self._waiting: list[tuple[Token, bool, Future[Reading]]] = []  # each with whether it has torques
        self._running: Future[None] | None = None
        encoder.reset()

    def end_of(self, count: int) -> float:
        """The time that the token of this count reaches to."""
        return self._tokenizer.end_of(count) if self._tokenizer else np.inf

    def add(self, track: InertialTrack) -> None:
        self._pieces.append(track)
        if not self._tokenizer:
            self._tokenizer = Tokenizer(track.time[0], self._first_up)

    def read(
        self, calibration: Calibration, more_follow: bool = False, in_background: bool = False
    ) -> Staged[ReadToken]:
        """The next token. Two samples past its end must be here, as transport needs one more on each side.

        If `more_follow` at once, its reading waits for the last of them. The encoder's step cannot be cut into
        stages, so a control loop has it run `in_background`.
        """
        tokenizer, held = self._tokenizer, InertialTrack.join(self._pieces)
        assert tokenizer
        rows = tokenizer.rows(held.time)
        self._pieces = [held[held.time.searchsorted(tokenizer.start_of(tokenizer.count + 2), side="right") - 2 :]]
        samples = held[rows.start - 1 : rows.stop + 1]
        window = thinned(samples)[1]

        self._signals = joint_signals(window, self._signals)
        poses = self._body.site_poses(window.joints - self._joint_errors.of(self._signals.values, calibration))
        yield

        mounting = calibration.imu_from_nominal
        motion = transport(window.time, window.rotation @ mounting, window.accel @ mounting, poses)
        token = tokenizer.pool(window.time[1:-1], motion)
        reading: Future[Reading] = Future()
        self._waiting.append((token, bool(window.torque.any()), reading))
        if not more_follow:
            if self._running:
                self._running.result()  # the encoder's memory takes the tokens in order
            encode, self._waiting = partial(self._encode, self._waiting), []
            self._running = _BACKGROUND.submit(encode) if in_background else encode()
        yield
        return ReadToken(reading, token, tokenizer.count, samples, window, self._signals, calibration)

    def _encode(self, waiting: list[tuple[Token, bool, Future[Reading]]]) -> None:
        tokens, has_torque, futures = zip(*waiting)
        try:
            readings = self._encoder.read(tokens, self._body.present, True, has_torque)
        except Exception as error:  # or whoever waits for a reading would wait for ever
            for future in futures:
                future.set_exception(error)
        else:
            for future, reading in zip(futures, readings):
                future.set_result(reading)
