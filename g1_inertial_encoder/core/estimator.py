"""The estimator: blocks of samples in, states out."""

from __future__ import annotations

from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Callable

import numpy as np

from g1_inertial_encoder.core.body.calibration import Calibration
from g1_inertial_encoder.core.body.kinematics import Body, load_body
from g1_inertial_encoder.core.encoder.captions import Caption, Captioner, window_ending
from g1_inertial_encoder.core.encoder.reader import ReadToken
from g1_inertial_encoder.core.errors import BodyError, CalibrationError, InputError
from g1_inertial_encoder.core.filter.learned import Learned, read_learned
from g1_inertial_encoder.core.filter.origin import Origin
from g1_inertial_encoder.core.filter.tuning import Tuning
from g1_inertial_encoder.core.health.screen import Screen
from g1_inertial_encoder.core.levelling import Levelling
from g1_inertial_encoder.core.pipeline import Pipeline
from g1_inertial_encoder.core.samples import Samples
from g1_inertial_encoder.core.states import States
from g1_inertial_encoder.core.stream import Networks

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def require_number(name: str, value: object, wanted: str) -> None:
    """Settings that were read from a file or a command line are often still text."""
    if not isinstance(value, Real) and not (isinstance(value, np.ndarray) and value.size == 1):
        raise InputError(f"the {name} is {value!r}; give {wanted}")


class Estimator:
    """Causal, and gives the same states however the samples are cut into blocks."""

    def __init__(
        self,
        body: Body | str | Path,
        model: str | Path | None = None,
        rate: float = 100.0,
        phrases: str | Path | None = None,
        on_caption: Callable[[Caption], None] | None = None,
        on_token: Callable[[ReadToken], None] | None = None,
        tuning: Tuning | None = None,
        calibration: str | Path | Learned | None = None,
    ) -> None:
        """`body` may be what `load_body` takes. `on_token` gets each token with what the encoder has made of it."""
        require_number("rate", rate, "a positive number of states a second")
        if not rate > 0:
            raise InputError(f"the rate is {rate}; give a positive number of states a second")
        body = load_body(body) if isinstance(body, (str, Path)) else body
        if not isinstance(body, Body):
            raise BodyError(f"the body is {body!r}; give a name such as 'g1_29dof', or what load_body returns")
        self.body, self._rate, self._tuning = body, rate, tuning or Tuning()
        self._saved = read_learned(calibration) if isinstance(calibration, (str, Path)) else calibration
        if self._saved:
            self._saved.require_body(body)
        self._networks = Networks(model)
        self.model_path = self._networks.encoder.path
        self._captioner = Captioner(self._networks.encoder.metadata, phrases)
        self._on_caption, self._on_token = on_caption, on_token
        self.prompt_contacts = True  # turn it off to save CPU, and the states' `contact` stops changing
        self.origin: Origin | None = None  # that `odom` is to have from the next sample on
        self._pipeline: Pipeline | None = None
        self.restart()

    def update(self, samples: Samples, are_within_limits: bool = False) -> States:
        """The states that fall due in these samples, which may be none.

        Bad samples are dropped, but a stream of nothing else raises InputError. `are_within_limits` says that they
        have been judged already, as those of `Sensors` have.
        """
        if self.origin and self.origin.is_under_robot and not self._screen.is_continued_by(samples):
            self.restart()
        states = []
        for run, cause in self._screen.runs(samples, are_within_limits):
            states += self._take(run, cause)
        return States.join(states) if states else States.none()

    def work_ahead(self) -> None:
        """Do the filter's next step, if it is waiting. Call this when idle, and the next `update` is quicker."""
        if self._pipeline:
            self._pipeline.work_ahead()

    def reset(self) -> None:
        """Move the origin of `odom` to the floor under the robot, with its heading. All that was learned is kept.

        If the next samples do not follow on from the last, they are taken for another recording, as after `restart`.
        """
        self.origin = Origin()

    def set_pose(self, position: ArrayLike, orientation: ArrayLike, covariance: ArrayLike | None = None) -> None:
        """Move `odom` so that the base has this position and this quaternion's heading. `odom` stays level."""
        self.origin = Origin.of(position, orientation, covariance)

    def restart(self) -> None:
        """Forget everything, as a new estimator would."""
        self.work_ahead()  # which leaves no network running in the background
        self._screen, self._levelling, self.origin = Screen(self.body.joint_names), Levelling(), None
        self._pipeline = None

    def save_calibration(self, path: str | Path) -> None:
        """Write what has been learned about this robot, for a later run to start from."""
        if not self._pipeline or self.fault:
            raise CalibrationError(f"nothing is saved: {self.fault or 'no data has come yet'}")
        self._pipeline.fusion.learned.write(path)

    @property
    def fault(self) -> str:
        """What is wrong with the sensors or their wiring now, or ""."""
        return self._pipeline.fusion.inspector.finding if self._pipeline else ""

    @property
    def learned(self) -> Learned | None:
        return self._pipeline.fusion.learned if self._pipeline else None

    @property
    def warnings(self) -> list[str]:
        return self._pipeline.fusion.warnings if self._pipeline else []

    @property
    def calibration(self) -> Calibration:
        return self._pipeline.fusion.state.calibration if self._pipeline else Calibration.ideal(self.body)

    @property
    def gyro_bias(self) -> np.ndarray:
        return self._pipeline.fusion.state.gyro_bias.copy() if self._pipeline else np.zeros(3)

    @property
    def accel_bias(self) -> np.ndarray:
        return self._pipeline.fusion.state.accel_bias.copy() if self._pipeline else np.zeros(3)

    def _take(self, run: Samples, cause: str) -> list[States]:
        """`run` is unbroken, and `cause` is that of the break before it, if there was one."""
        states = []
        if not self._pipeline:
            level = self._levelling.find(run)
            if not level:
                return []
            self._pipeline = Pipeline(
                self.body, self._networks, run, level, self._saved, self._rate, self._tuning, self._tell
            )
            run = run[level.row + 1 :]
        elif cause:
            states, run = [self._pipeline.resume(run, cause)], run[1:]
        if self.origin:
            self._pipeline.move_origin(self.origin)
            self.origin = None
        return states + self._pipeline.follow(run, self.prompt_contacts) if len(run) else states

    def _tell(self, token: ReadToken) -> None:
        window = window_ending(token.number, token.window.stamp[-1])
        if window and self._on_caption and (caption := self._captioner.caption(window, token.reading.embedding)):
            self._on_caption(caption)
        if self._on_token:
            self._on_token(token)
