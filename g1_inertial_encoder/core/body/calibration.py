"""What a robot's sensors get wrong about its kinematics. The filter learns it while the robot moves.

An encoder sits at the motor, so it misses the flex and the backlash between motor and link, and its zero is a little
off. The joints, the gyro and the accelerometer are not read at quite the same instant, and the IMU is not mounted
quite straight.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pinocchio as pin

from g1_inertial_encoder.core.body.kinematics import Body

# Places in `Calibration.vector`. The joints' part has a length that depends on the body.
MOUNTING, ACCEL_DELAY, QUATERNION_DELAY, JOINT_PARAMETERS = slice(0, 3), 3, 4, slice(5, None)


@dataclass(frozen=True)
class Calibration:
    """In SI units. Delays count from the gyro's readings. A kind of joint is one place in the leg, on both sides."""

    mounting: np.ndarray  # (3,) rad: the rotation vector from the IMU's axes in the URDF to its real ones
    accel_delay: float  # s
    quaternion_delay: float  # s
    joint_delay: float  # s
    zeros: np.ndarray  # (leg joints,) rad that an encoder reads too much, in the order of `Body.leg_joints`
    flex: np.ndarray  # (kinds,) rad per N m
    backlash: np.ndarray  # (kinds,) rad: half of the play

    @classmethod
    def ideal(cls, body: Body) -> Calibration:
        kinds = len(body.joint_kinds)
        return cls(np.zeros(3), 0.0, 0.0, 0.0, np.zeros(len(body.leg_joints)), np.zeros(kinds), np.zeros(kinds))

    @cached_property
    def vector(self) -> np.ndarray:
        delays = self.accel_delay, self.quaternion_delay, self.joint_delay
        return np.concatenate([self.mounting, delays, self.zeros, self.flex, self.backlash])

    @cached_property
    def imu_from_nominal(self) -> np.ndarray:
        """(3, 3) takes vectors from the IMU's axes in the URDF to its real ones."""
        return pin.exp3(-self.mounting)

    def plus(self, change: np.ndarray) -> Calibration:
        """`change` is laid out as `vector` is."""
        vector = self.vector + change
        accel_delay, quaternion_delay, joint_delay = vector[3:6].tolist()
        per_joint, legs, kinds = vector[6:], len(self.zeros), len(self.flex)
        zeros, flex, backlash = per_joint[:legs], per_joint[legs : legs + kinds], per_joint[legs + kinds :]
        return Calibration(vector[MOUNTING], accel_delay, quaternion_delay, joint_delay, zeros, flex, backlash)
