"""Messages in, states out: what the node, replay and a controller's own loop share."""

from __future__ import annotations

import time
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Callable

from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.estimator import Estimator, require_number
from g1_inertial_encoder.core.filter.learned import read_learned
from g1_inertial_encoder.core.samples import Samples
from g1_inertial_encoder.core.states import States
from g1_inertial_encoder.inputs.health import Health
from g1_inertial_encoder.inputs.sensors import Sensors

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from g1_inertial_encoder.core.encoder.captions import Caption
    from g1_inertial_encoder.core.encoder.reader import ReadToken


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
        on_token: Callable[[ReadToken], None] | None = None,
        calibration: str | Path | None = None,
    ) -> None:
        require_number("stamp_offset", stamp_offset, "a number of seconds")
        super().__init__(body, stamp_offset, imu_frame)
        self._saved = read_learned(calibration) if calibration else None
        self._estimator_for = partial(
            Estimator, model=model, rate=rate, phrases=phrases, on_caption=on_caption, on_token=on_token
        )
        # Built now, so that a wrong model or file fails at once. The data may show another body.
        is_for_another = body == "auto" and self._saved and not self._saved.fits(self.likeliest_body)
        self.estimator = self._estimator_for(self.likeliest_body, calibration=None if is_for_another else self._saved)
        self._estimated_body = self.likeliest_body
        self.restarts = 0  # times that the recording has started again
        self.samples: Samples | None = None  # of the last update

    def update(self) -> States:
        """The states that the messages since the last call give. Raises InputError while the input is unusable."""
        self.samples = None
        blocks = self.read()
        if not blocks or not self.body:
            return States.none()
        if self.body is not self._estimated_body:
            self._take_body(self.body)
        states = []
        for starts_again, samples in blocks:
            if starts_again:
                self.restarts += 1
                self.estimator.restart()
            states.append(self.estimator.update(samples, are_within_limits=True))
        self.samples = Samples.join([samples for _, samples in blocks])
        return States.join(states)

    def step(self, lowstate: Any, arrival: float | None = None) -> States | None:
        """The state after one LowState, as bytes or as an object of ROS or Unitree's SDK; None if none is due."""
        self.add_lowstate(lowstate, time.time() if arrival is None else arrival)
        states = self.update()
        return states[-1] if len(states) else None

    def reset(self) -> None:
        """Move the origin of `odom` to the floor under the robot, with its heading. All that was learned is kept."""
        self.estimator.reset()

    def set_pose(self, position: ArrayLike, orientation: ArrayLike, covariance: ArrayLike | None = None) -> None:
        """Move `odom` so that the base has this position and this quaternion's heading. `odom` stays level."""
        self.estimator.set_pose(position, orientation, covariance)

    def save_calibration(self, path: str | Path) -> None:
        self.estimator.save_calibration(path)

    def health(self) -> Health:
        health = super().health()
        health.gyro_bias = tuple(map(float, self.estimator.gyro_bias))
        health.accel_bias = tuple(map(float, self.estimator.accel_bias))
        health.warnings = [*self.estimator.warnings, *health.warnings]
        return health

    def _take_body(self, body: Body) -> None:
        """The data has shown which it is."""
        if self._saved:
            self._saved.require_body(body)
        if body.profile != self.estimator.body.profile:
            earlier, self.estimator = self.estimator, self._estimator_for(body, calibration=self._saved)
            self.estimator.origin, self.estimator.prompt_contacts = earlier.origin, earlier.prompt_contacts
        self._estimated_body = body
