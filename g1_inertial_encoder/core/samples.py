"""What goes into the estimator."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from g1_inertial_encoder.core.block import Block
from g1_inertial_encoder.core.errors import InputError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

# The columns of a table of readings. The joints' angles follow, and then their torques.
QUATERNION, GYRO, ACCELERATION, IMU_COLUMNS = slice(0, 4), slice(4, 7), slice(7, 10), 10


@dataclass
class Samples(Block):
    """Readings of the IMU, in its own frame, and of the joints at the same instants."""

    time: np.ndarray  # (n,) s on the sensor's clock; gives the intervals
    gyro: np.ndarray  # (n, 3) rad/s
    accel: np.ndarray  # (n, 3) m/s², +g upwards at rest
    joints: np.ndarray  # (n, joints) rad, in the order of Body.joint_names
    orientation: np.ndarray  # (n, 4) the IMU's own quaternion x y z w; zeros where it has none
    stamp: np.ndarray  # (n,) s on the clock that the states should carry
    torque: np.ndarray  # (n, joints) N m, in the order of `joints`; zeros where there is none

    @classmethod
    def of_table(cls, time: np.ndarray, stamp: np.ndarray, table: np.ndarray) -> Samples:
        """From rows of quaternion, rate, acceleration, joint angles and torques."""
        torques = (table.shape[1] + IMU_COLUMNS) // 2
        joints, torque = table[:, IMU_COLUMNS:torques], table[:, torques:]
        return cls(time, table[:, GYRO], table[:, ACCELERATION], joints, table[:, QUATERNION], stamp, torque)

    def table(self) -> np.ndarray:
        return np.concatenate([self.orientation, self.gyro, self.accel, self.joints, self.torque], axis=1)

    @classmethod
    def of(
        cls,
        time: ArrayLike,
        gyro: ArrayLike,
        accel: ArrayLike,
        joints: ArrayLike,
        orientation: ArrayLike | None = None,
        stamp: ArrayLike | None = None,
        torque: ArrayLike | None = None,
    ) -> Samples:
        """One sample or many, from anything array-like. The values are copied."""
        times = np.array(time, float, ndmin=1)

        def table(name: str, values: ArrayLike, width: int | None = None) -> np.ndarray:
            array = np.array(values, float, ndmin=2)
            wanted = (len(times), width or array.shape[-1])
            if array.shape != wanted:
                raise InputError(f"{name} has the shape {array.shape}; give {wanted}, one row for each time")
            return array

        angles, stamps = table("joints", joints), times if stamp is None else np.array(stamp, float, ndmin=1)
        if times.ndim > 1 or stamps.shape != times.shape:
            name, wrong = ("time", times) if times.ndim > 1 else ("stamp", stamps)
            raise InputError(f"{name} has the shape {wrong.shape}; give {times.shape[:1]}, one value for each sample")
        return cls(
            times,
            table("gyro", gyro, 3),
            table("accel", accel, 3),
            angles,
            np.zeros((len(times), 4)) if orientation is None else table("orientation", orientation, 4),
            stamps,
            np.zeros_like(angles) if torque is None else table("torque", torque, angles.shape[1]),
        )
