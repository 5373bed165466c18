"""The estimator: blocks of samples in, states out."""

from __future__ import annotations

from pathlib import Path
from typing import Callable

import numpy as np

from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.encoder.captions import Caption, Vocabulary, read_vocabulary
from g1_inertial_encoder.core.encoder.model import SUMMARY_TOKENS, Encoder, Reading
from g1_inertial_encoder.core.encoder.tokenizer import TOKEN_SPAN, Token, Tokenizer
from g1_inertial_encoder.core.encoder.transport import transport
from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.core.filter.fusion import Fusion, ReadToken
from g1_inertial_encoder.core.filter.kalman import ACCEL_BIAS, GYRO_BIAS
from g1_inertial_encoder.core.health.breaks import bridge
from g1_inertial_encoder.core.health.screen import Screen
from g1_inertial_encoder.core.rotations import skew
from g1_inertial_encoder.core.samples import Samples
from g1_inertial_encoder.core.states import States
from g1_inertial_encoder.core.strapdown import InertialTrack, begin, integrate, own_attitude

_FINEST_KINEMATICS = 0.0065  # s
_GRACE = 0.0135  # s from a token's end until it is due: a little over one cycle of a node, in which to work ahead
_TOKENS_PER_CAPTION = 8
_SURE_TURN = 0.1  # rad; after a break that leaves less doubt, the tokenizer still knows where up is


class Estimator:
    """Causal, and gives the same states however the samples are cut into blocks."""

    def __init__(
        self,
        body: Body,
        model: str | Path | None = None,
        rate: float = 100.0,
        phrases: str | Path | None = None,
        on_caption: Callable[[Caption], None] | None = None,
        on_own_velocity: Callable[[float, np.ndarray], None] | None = None,
    ) -> None:
        """`on_own_velocity` gets a stamp and the base's velocity from the encoder alone, once per token."""
        if not rate > 0:
            raise InputError(f"the rate is {rate}; give a positive number of states a second")
        self.body, self._rate = body, rate
        self._encoder = Encoder(model)
        self.model_path = self._encoder.path
        stored = self._encoder.metadata.get("vocabulary")
        self._vocabulary = read_vocabulary(phrases) if phrases else Vocabulary.from_json(stored) if stored else None
        self._on_caption, self._on_own_velocity = on_caption, on_own_velocity
        self.reset()

    def reset(self) -> None:
        """Start a new `odom` frame with the next sample."""
        self._screen, self._fusion = Screen(self.body.joint_names), Fusion(self.body, self._rate)
        self._pieces: list[InertialTrack] = []  # the samples that the next token needs, so far
        self._tokenizer: Tokenizer | None = None
        self._read: ReadToken | None = None  # and not yet given to the filter, which gets it after the time `_due`
        self._due = 0.0
        self._up: np.ndarray | None = None

    @property
    def gyro_bias(self) -> np.ndarray:
        return self._fusion.filter.values[GYRO_BIAS].copy() if self._fusion.filter else np.zeros(3)

    @property
    def accel_bias(self) -> np.ndarray:
        return self._fusion.filter.values[ACCEL_BIAS].copy() if self._fusion.filter else np.zeros(3)

    def update(self, samples: Samples) -> States:
        """The states that fall due in these samples, which may be none."""
        states = []
        for run, cause in self._screen.runs(samples):
            if cause or not self._pieces:
                states += self._restart(run, cause)
                run = run[1:]
            if len(run):
                states += self._take(run)
        return States.join(states) if states else States.none()

    def work_ahead(self) -> None:
        """Read a token that is complete but not yet due. Call this when idle, and the next `update` is quicker."""
        tokenizer, newest = self._tokenizer, self._pieces[-1].time[-1] if self._pieces else -np.inf
        if self._read is None and tokenizer and newest > tokenizer.end:
            window = InertialTrack.join(self._pieces)
            rows = tokenizer.rows(window.time)
            if rows.stop < len(window):  # transport needs one more sample on each side
                self._due = max(tokenizer.end + _GRACE, window.time[rows.stop])
                self._read = self._encode(window[rows.start - 1 : rows.stop + 1], tokenizer)
                self._pieces = [window[rows.start :]]

    def _encode(self, every_sample: InertialTrack, tokenizer: Tokenizer) -> ReadToken:
        calibration, window = self._fusion.calibration, _thinned(every_sample)
        poses, straightening = self.body.site_poses(calibration.link_angles(window)), calibration.straightening
        motion = transport(window.time, window.rotation @ straightening, window.accel @ straightening, poses)
        token = tokenizer.pool(window.time[1:-1], motion)
        reading = self._encoder.step(token, self.body.present, kinematic=True, has_torque=bool(window.torque.any()))
        self._report(reading, token, window, tokenizer.count)
        return ReadToken(reading, token, calibration.sensitivity(window, token, reading), window, every_sample)

    def _take(self, run: Samples) -> list[States]:
        """Publish until each token is due, and only then let it correct the filter."""
        unshown = integrate(run, self._pieces[-1])
        states: list[States] = []
        self._pieces.append(unshown)
        if len(unshown) == 1:  # integration looks two samples back
            self._pieces[-2:] = [InertialTrack.join(self._pieces[-2:])]
        tokenizer = self._tokenizer = self._tokenizer or self._new_tokenizer(InertialTrack.join(self._pieces)[:2])
        while True:
            if unshown.time[-1] > tokenizer.end + _GRACE:
                self.work_ahead()
            due = unshown.time.searchsorted(self._due, side="right") if self._read else len(unshown)
            if due == len(unshown):
                return states + self._fusion.follow(unshown)
            states += self._fusion.follow(unshown[:due]) if due else []
            unshown = unshown[due:]
            self._fuse()

    def _fuse(self) -> None:
        if self._read:
            self._fusion.correct(self._read)
        self._read = None

    def _restart(self, run: Samples, cause: str) -> list[States]:
        """Begin the tokens afresh with the run's first sample, at the start or after a break."""
        if not self._pieces:
            first = begin(run)
        else:
            self.work_ahead()
            self._fuse()
            window = InertialTrack.join(self._pieces)
            interruption = bridge(window, run, cause)
            first = begin(run, window.rotation[-1] @ interruption.turn)
            self._fusion.resume(window, first[0], interruption)
            self._up = self._tokenizer.up if self._tokenizer and interruption.turn_sigma < _SURE_TURN else None
        self._pieces, self._tokenizer = [first], None
        self._encoder.reset()
        return self._fusion.follow(first)

    def _new_tokenizer(self, two: InertialTrack) -> Tokenizer:
        attitude = own_attitude(two)
        return Tokenizer(two.time[1], self._up if attitude is None else two.rotation[1] @ attitude[2])

    def _report(self, reading: Reading, token: Token, window: InertialTrack, count: int) -> None:
        due = count % _TOKENS_PER_CAPTION == 0 and count > _TOKENS_PER_CAPTION
        if due and self._vocabulary and self._on_caption:
            end = window.stamp[-1]
            start = end - TOKEN_SPAN * min(count, SUMMARY_TOKENS)
            self._on_caption(self._vocabulary.caption(start, end, reading.embedding))
        if self._on_own_velocity:
            self._on_own_velocity(*_own_velocity(reading, token, window[1:-1], self.body))


def _thinned(window: InertialTrack) -> InertialTrack:
    """Kinematics are costly, and gain nothing from samples closer than this. The IMU's integrals keep them all."""
    count = len(window)
    stride = int(_FINEST_KINEMATICS * count / (window.time[-1] - window.time[0]))
    return window if stride < 2 else window[np.array([0, *range(1, count - 2, stride), count - 2, count - 1])]


def _own_velocity(reading: Reading, token: Token, pooled: InertialTrack, body: Body) -> tuple[float, np.ndarray]:
    """The stamp of the token's last knot, and the encoder's velocity then, moved to the base."""
    weights, to_base, lever = token.weights[-1], body.imu_in_base[:3, :3], body.imu_in_base[:3, 3]
    in_imu = reading.velocity @ token.level @ (weights @ pooled.rotation.reshape(-1, 9)).reshape(3, 3)
    stamp = pooled.stamp[0] + weights @ (pooled.stamp - pooled.stamp[0])
    return stamp, to_base @ in_imu + skew(lever) @ to_base @ (weights @ pooled.gyro)
