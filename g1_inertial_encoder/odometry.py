"""Messages in, states out: what the node, replay and a controller's own loop share."""

from __future__ import annotations

import time
from pathlib import Path
from typing import TYPE_CHECKING, Any, Callable

import numpy as np

from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.estimator import Estimator
from g1_inertial_encoder.core.samples import Samples
from g1_inertial_encoder.core.states import States
from g1_inertial_encoder.inputs.health import Health
from g1_inertial_encoder.inputs.lowstate import serialize
from g1_inertial_encoder.inputs.sensors import Sensors

if TYPE_CHECKING:
    from g1_inertial_encoder.core.encoder.captions import Caption


class Odometry(Sensors):
    """The estimator behind the sensors' messages. Add messages as they come, and call `update` for the states."""

    def __init__(
        self,
        body: str | Path | Body = "auto",
        model: str | Path | None = None,
        rate: float = 100.0,
        stamp_offset: float = 0.0,
        phrases: str | Path | None = None,
        on_caption: Callable[[Caption], None] | None = None,
        imu_frame: str | None = None,
        on_own_velocity: Callable[[float, np.ndarray], None] | None = None,
    ) -> None:
        super().__init__(body, stamp_offset, imu_frame)
        self._estimator_for = lambda body: Estimator(body, model, rate, phrases, on_caption, on_own_velocity)
        self.estimator = self._estimator_for(self.likeliest_body)  # built now, so that a wrong model fails at once
        self.samples: Samples | None = None  # of the last update

    def update(self) -> States:
        """The states that the messages since the last call give. Raises InputError while the input is unusable."""
        self.samples = None
        blocks = self.read()
        if not blocks or not self.body:
            return States.none()
        if self.body is not self.estimator.body and self.body.profile != self.estimator.body.profile:
            self.estimator = self._estimator_for(self.body)
        states = []
        for starts_again, samples in blocks:
            if starts_again:
                self.reset()
            states.append(self.estimator.update(samples))
        self.samples = Samples.join([samples for _, samples in blocks])
        return States.join(states)

    def step(self, lowstate: Any, arrival: float | None = None) -> States | None:
        """The state after one LowState, as bytes or as an object of ROS or Unitree's SDK; None if none is due."""
        data = bytes(lowstate) if isinstance(lowstate, (bytes, bytearray, memoryview)) else serialize(lowstate)
        self.add_lowstate(data, time.time() if arrival is None else arrival)
        states = self.update()
        return states[-1] if len(states) else None

    def reset(self) -> None:
        """Start again at the origin of odom."""
        self.estimator.reset()

    def health(self) -> Health:
        health = super().health()
        health.gyro_bias = tuple(map(float, self.estimator.gyro_bias))
        health.accel_bias = tuple(map(float, self.estimator.accel_bias))
        return health
