"""The filter's state, and the layout of its error."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pinocchio as pin

from g1_inertial_encoder.core.body import calibration
from g1_inertial_encoder.core.body.calibration import Calibration
from g1_inertial_encoder.core.encoder.stance import Frames
from g1_inertial_encoder.core.encoder.stance_model import Stance
from g1_inertial_encoder.core.strapdown import GRAVITY

GRAVITY_VECTOR = np.array([0.0, 0.0, -GRAVITY])


class Error:
    """Places in the error state. `State.plus` defines each error, and keeps the heading unobservable."""

    ATTITUDE = slice(0, 3)
    VELOCITY = slice(3, 6)
    POSITION = slice(6, 9)
    FOOTHOLD = slice(9, 12)
    GYRO_BIAS = slice(12, 15)
    ACCEL_BIAS = slice(15, 18)
    SLOW_ERROR = slice(18, 23)
    QUATERNION_FRAME = slice(23, 26)
    QUATERNION_DRIFT = 26
    PLANT = slice(27, 30)
    PLANT_HEADING = 30
    FLOOR = 31
    CALIBRATION = slice(32, None)

    # Parts of those
    TILT, HEADING, HEIGHT = slice(0, 2), 2, POSITION.stop - 1
    STATED_SLOW_ERROR, PIVOTING = slice(SLOW_ERROR.start, SLOW_ERROR.stop - 1), SLOW_ERROR.stop - 1
    QUATERNION_HEADING = QUATERNION_FRAME.stop - 1
    MOUNTING = slice(CALIBRATION.start, CALIBRATION.start + calibration.MOUNTING.stop)
    ACCEL_DELAY = CALIBRATION.start + calibration.ACCEL_DELAY
    QUATERNION_DELAY = CALIBRATION.start + calibration.QUATERNION_DELAY
    JOINT_DELAY = CALIBRATION.start + calibration.JOINT_PARAMETERS.start
    JOINT_PARAMETERS = slice(CALIBRATION.start + calibration.JOINT_PARAMETERS.start, None)


@dataclass
class State:
    """At the frame `now`. Vectors are on the axes of `odom` unless they say otherwise. Never changed in place."""

    now: Frames  # one row
    odom_from_gyro: np.ndarray  # (3, 3) from the gyro frame, which the raw gyro holds still
    velocity: np.ndarray  # (3,) of the IMU, as it was `calibration.accel_delay` ago
    position: np.ndarray  # (3,) likewise
    foothold: np.ndarray  # (3,) from that position to the point on the ground that bears the robot
    gyro_bias: np.ndarray  # (3,) on the IMU's axes
    accel_bias: np.ndarray  # (3,) likewise
    slow_error: np.ndarray  # (5,) of the encoder's readings in units of the size that it states, then the pivoting
    quaternion_frame: np.ndarray  # (3, 3) from odom to the frame in which the IMU gives its own quaternion
    quaternion_drift: float  # rad/s of that frame about the vertical
    plant: np.ndarray  # (3,) the point between the feet, while both are planted
    plant_heading: float  # rad, likewise
    floor: float  # the height of the stretch of floor that is taken to be level
    calibration: Calibration

    @property
    def attitude(self) -> np.ndarray:
        """(3, 3) from the IMU to odom."""
        return self.odom_from_gyro @ self.now.rotation

    @property
    def error_size(self) -> int:
        return Error.CALIBRATION.start + len(self.calibration.vector)

    def acceleration(self, force: np.ndarray) -> np.ndarray:
        """In odom, from specific forces in the gyro frame, as far as the accelerometer is believed."""
        return self.now.stance[Stance.FORCE_SHARE] * (force @ self.odom_from_gyro.T + GRAVITY_VECTOR)

    def plus(self, error: np.ndarray) -> State:
        """The state that is true if this one has that error."""
        turn = pin.exp3(error[Error.ATTITUDE])
        return State(
            now=self.now,
            odom_from_gyro=turn @ self.odom_from_gyro,
            velocity=turn @ self.velocity + error[Error.VELOCITY],
            position=self.position + error[Error.POSITION],
            foothold=turn @ self.foothold + error[Error.FOOTHOLD],
            gyro_bias=self.gyro_bias + error[Error.GYRO_BIAS],
            accel_bias=self.accel_bias + error[Error.ACCEL_BIAS],
            slow_error=self.slow_error + error[Error.SLOW_ERROR],
            quaternion_frame=self.quaternion_frame @ pin.exp3(error[Error.QUATERNION_FRAME]),
            quaternion_drift=self.quaternion_drift + error[Error.QUATERNION_DRIFT],
            plant=self.plant + error[Error.PLANT],
            plant_heading=self.plant_heading + error[Error.PLANT_HEADING],
            floor=self.floor + error[Error.FLOOR],
            calibration=self.calibration.plus(error[Error.CALIBRATION]),
        )
