"""The estimator: blocks of samples in, states out."""

from __future__ import annotations

from pathlib import Path
from typing import Callable

import numpy as np

from g1_inertial_encoder.core.body.calibration import Calibration
from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.encoder.captions import Caption, Captioner
from g1_inertial_encoder.core.encoder.model import Encoder
from g1_inertial_encoder.core.encoder.reader import ReadToken, TokenReader
from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.core.filter.fusion import Fusion
from g1_inertial_encoder.core.filter.tuning import Tuning
from g1_inertial_encoder.core.health.breaks import bridge
from g1_inertial_encoder.core.health.screen import Screen
from g1_inertial_encoder.core.samples import Samples
from g1_inertial_encoder.core.schedule import Schedule
from g1_inertial_encoder.core.states import States
from g1_inertial_encoder.core.strapdown import InertialTrack, begin, integrate

_SURE_TURN = 0.1  # rad; after a break that leaves less uncertainty, the tokenizer still knows where up is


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
        tuning: Tuning | None = None,
    ) -> None:
        """`on_own_velocity` gets a stamp and the base's velocity from the encoder alone, once per token."""
        if not rate > 0:
            raise InputError(f"the rate is {rate}; give a positive number of states a second")
        self.body, self._rate, self._tuning = body, rate, tuning or Tuning()
        self._encoder = Encoder(model)
        self.model_path = self._encoder.path
        self._captioner = Captioner(self._encoder.metadata, phrases)
        self._on_caption, self._on_own_velocity = on_caption, on_own_velocity
        self.reset()

    def reset(self) -> None:
        """Start a new `odom` frame with the next sample."""
        self._screen, self._fusion = Screen(self.body.joint_names), Fusion(self.body, self._rate, self._tuning)
        self._schedule: Schedule | None = None
        self._newest: InertialTrack | None = None
        self._unfused: list[InertialTrack] = []

    @property
    def calibration(self) -> Calibration:
        return self._fusion.calibration

    @property
    def gyro_bias(self) -> np.ndarray:
        return self._fusion.filter.state.gyro_bias if self._fusion.filter else np.zeros(3)

    @property
    def accel_bias(self) -> np.ndarray:
        return self._fusion.filter.state.accel_bias if self._fusion.filter else np.zeros(3)

    def update(self, samples: Samples) -> States:
        """The states that fall due in these samples, which may be none."""
        states = []
        for run, cause in self._screen.runs(samples):
            if cause or not self._schedule:
                states += self._restart(run, cause)
                run = run[1:]
            if len(run) and self._schedule and self._newest:
                track = integrate(run, self._newest)
                self._newest = InertialTrack.join([self._newest[-2:], track[-2:]])
                for piece, read in self._schedule.split(track):
                    self._unfused.append(piece)
                    states += self._fusion.follow(piece)
                    self._fuse(read)
        return States.join(states) if states else States.none()

    def work_ahead(self) -> None:
        """Read a token that is complete but not yet due. Call this when idle, and the next `update` is quicker."""
        if self._schedule:
            self._schedule.work_ahead()

    def _fuse(self, read: ReadToken | None) -> None:
        if read:
            self._fusion.correct(read, InertialTrack.join(self._unfused))
            self._unfused = [read.samples[-1:], *(p[p.time > read.samples.time[-1]] for p in self._unfused)]
            caption = self._on_caption and self._captioner.caption(read)
            if caption and self._on_caption:
                self._on_caption(caption)
            if self._on_own_velocity:
                self._on_own_velocity(*read.own_velocity(self.body))

    def _restart(self, run: Samples, cause: str) -> list[States]:
        """Begin the tokens afresh with the run's first sample, at the start or after a break."""
        first, up = begin(run), None
        if self._schedule and self._newest:
            self._fuse(self._schedule.flush())
            window = InertialTrack.join(self._unfused)
            interruption = bridge(window, run, cause)
            first = begin(run, window.rotation[-1] @ interruption.turn)
            self._fusion.resume(window, first[0], interruption)
            up = self._schedule.reader.up if interruption.turn_sigma < _SURE_TURN else None
        reader = TokenReader(self.body, self._encoder, first, up)
        self._schedule, self._newest, self._unfused = Schedule(reader, lambda: self.calibration), first, [first]
        return self._fusion.follow(first)
