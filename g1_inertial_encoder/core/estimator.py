"""The estimator: blocks of samples in, states out."""

from __future__ import annotations

from pathlib import Path
from typing import Callable

import numpy as np

from g1_inertial_encoder.core.body import Body
from g1_inertial_encoder.core.captions import Caption, Vocabulary, read_vocabulary
from g1_inertial_encoder.core.encoder import SUMMARY_TOKENS, Encoder, Reading
from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.core.fusion import VELOCITY, Filter
from g1_inertial_encoder.core.monitor import Monitor
from g1_inertial_encoder.core.rotations import level_axes, to_matrix
from g1_inertial_encoder.core.samples import Samples
from g1_inertial_encoder.core.screen import Screen
from g1_inertial_encoder.core.sites import FEET
from g1_inertial_encoder.core.states import States
from g1_inertial_encoder.core.strapdown import Track, integrate
from g1_inertial_encoder.core.tokenizer import TOKEN_SPAN, Token, Tokenizer
from g1_inertial_encoder.core.trajectory import Trajectory
from g1_inertial_encoder.core.transport import POSITION, transport

_TOKENS_BEFORE_FILTER, _TOKENS_BEFORE_OUTPUT = 2, 5
_TOKENS_PER_CAPTION = 8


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
        self._screen, self._monitor = Screen(self.body.joint_names), Monitor()
        self._window: Track | None = None
        self._tokenizer: Tokenizer | None = None
        self._filter: Filter | None = None
        self._trajectory: Trajectory | None = None

    @property
    def gyro_bias(self) -> np.ndarray:
        return self._filter.gyro_bias.copy() if self._filter else np.zeros(3)

    @property
    def accel_bias(self) -> np.ndarray:
        return self._filter.accel_bias.copy() if self._filter else np.zeros(3)

    def update(self, samples: Samples) -> States:
        """The states that fall due in these samples, which may be none."""
        states = []
        for run, cause in self._screen.runs(samples):
            track = integrate(run, None if cause else self._window)
            if cause:
                self._resume(track[0], cause)
            states += self._take(track)
        return States.join(states) if states else States.none()

    def _take(self, track: Track) -> list[States]:
        """Publish up to the end of each token, and only then let that token correct the filter."""
        window = Track.join([self._window, track]) if self._window else track
        shown, states = len(window) - len(track), []
        if self._tokenizer is None and len(window) > 1:
            self._tokenizer = Tokenizer(window.time[1], _up(window[:2]))
        while self._tokenizer and shown < len(window):
            rows = self._tokenizer.rows(window.time)
            stop = rows.stop + 1  # transport needs one more sample on each side
            if self._filter and self._trajectory:
                status, reason = self._monitor.status, self._monitor.reason
                states.append(self._trajectory.follow(window[shown:stop], self._filter, status, reason))
            if stop > len(window):
                break
            self._step(window[rows.start - 1 : stop], self._tokenizer)
            window, shown = window[rows.start :], stop - rows.start
        self._window = window
        return states

    def _step(self, window: Track, tokenizer: Tokenizer) -> None:
        poses = self.body.site_poses(window.joints)
        motion = transport(window.time, window.rotation, window.accel, poses)
        token = tokenizer.pool(window.time[1:-1], motion)
        reading = self._encoder.step(token, self.body.present)
        self._fuse(reading, token, window, tokenizer.count)
        self._describe(reading, window.stamp[-1], tokenizer.count)
        if self._on_own_velocity:
            self._on_own_velocity(*_own_velocity(reading, token, window[1:-1], self.body))

    def _fuse(self, reading: Reading, token: Token, window: Track, count: int) -> None:
        if self._filter is None:
            if count < _TOKENS_BEFORE_FILTER:
                return
            self._filter = Filter(window[-1], token.level, 0.3 if _orientation(window) is None else 0.03)
        fusion, monitor = self._filter, self._monitor
        fusion.advance(window)
        before = fusion.attitude
        if monitor.imu_frozen(window):
            fusion.doubt(velocity=1.0, tilt=0.1, heading=0.1)
        elif monitor.joints_frozen(window):
            fusion.doubt(velocity=0.1, tilt=0.0)
        elif monitor.keeps_rejecting(fusion.correct(reading, token, window)):
            fusion.doubt(velocity=0.1, tilt=0.02, bias=0.3)
        orientation = _orientation(window)
        if orientation is not None:
            fusion.follow_compass(orientation)
        monitor.judge(np.sqrt(fusion.covariance[VELOCITY, VELOCITY].trace()))

        if self._trajectory:
            self._trajectory.blend(before, fusion.attitude)
        elif count >= _TOKENS_BEFORE_OUTPUT:
            base = fusion.attitude @ self.body.imu_in_base[:3, :3].T
            fusion.start_from_here(level_axes(base, np.array([0.0, 0.0, 1.0])))
            height = self.body.profile.sole_depth - token.values[-1, 2, POSITION, FEET].min()
            height -= base[2] @ self.body.imu_in_base[:3, 3]
            self._trajectory = Trajectory(self.body.imu_in_base, self._rate, window[-1], height)

    def _describe(self, reading: Reading, end: float, count: int) -> None:
        due = count % _TOKENS_PER_CAPTION == 0 and count >= 2 * _TOKENS_PER_CAPTION
        if due and self._vocabulary and self._on_caption:
            start = end - TOKEN_SPAN * min(count, SUMMARY_TOKENS)
            self._on_caption(self._vocabulary.caption(start, end, reading.embedding))

    def _resume(self, first: Track, cause: str) -> None:
        """Start the tokens afresh after a break, and carry the filter across with a wider covariance."""
        if self._filter and self._trajectory and self._window:
            self._filter.advance(self._window)
            gap = min(first.time - self._window.time[-1], 2.0)
            before, after = _orientation(self._window), first.orientation
            if before is not None and abs(after @ after - 1) < 0.01:
                attitude, turn_sigma = self._filter.attitude @ before.T @ to_matrix(after), 0.01
            else:
                attitude, turn_sigma = self._filter.attitude, 0.02 + 0.5 * gap
            self._filter.resume(first, attitude, self._filter.velocity)
            self._filter.doubt(1.0, min(turn_sigma, 0.3), turn_sigma, position=0.5 * gap)
            self._monitor.complain(cause)
        else:
            self._filter = None
        self._window = self._tokenizer = None
        self._encoder.reset()


def _orientation(window: Track) -> np.ndarray | None:
    """The IMU's own attitude at the last sample, unless it has none or repeats a placeholder."""
    last = window.orientation[-1]
    return to_matrix(last) if abs(last @ last - 1) < 0.01 and (last != window.orientation[0]).any() else None


def _up(window: Track) -> np.ndarray | None:
    orientation = _orientation(window)
    return None if orientation is None else window.rotation[-1] @ orientation[2]


def _own_velocity(reading: Reading, token: Token, pooled: Track, body: Body) -> tuple[float, np.ndarray]:
    """The stamp of the token's last knot, and the encoder's velocity then, moved to the base."""
    weights, to_base, lever = token.weights[-1], body.imu_in_base[:3, :3], body.imu_in_base[:3, 3]
    in_imu = reading.velocity @ token.level @ np.tensordot(weights, pooled.rotation, 1)
    stamp = pooled.stamp[0] + weights @ (pooled.stamp - pooled.stamp[0])
    return stamp, to_base @ in_imu - np.cross(to_base @ (weights @ pooled.gyro), lever)
