"""What no sensor can read. One policy serves messages and arrays alike."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from g1_inertial_encoder.core.samples import IMU_COLUMNS, QUATERNION

MAX_GYRO, MAX_ACCEL, MAX_ANGLE, MAX_TORQUE = 100.0, 1000.0, 7.0, 1000.0
SATURATED_ACCEL = 156.0  # m/s², just inside 16 g
SHORTEST_STEP = 1e-5  # s between samples
LONGEST_GAP = 0.5  # s; a longer one is a break, after which the networks start afresh
_MAX_QUATERNION = 1.01


def impossible_readings(table: np.ndarray, has_imu: bool) -> np.ndarray | None:
    """Marks the values that spoil their row, or gives None if none does.

    The estimator can do without a quaternion or a torque. So a bad one spoils nothing, and is set to 0 in the table.
    """
    imu = IMU_COLUMNS * has_imu
    joints = (table.shape[1] - imu) // 2
    inside = abs(table) < _limits(has_imu, joints)
    if np.count_nonzero(inside) == inside.size:
        return None
    if has_imu:
        table[~inside[:, QUATERNION].all(axis=1), QUATERNION] = 0
        inside[:, QUATERNION] = True
    torques = slice(imu + joints, None)
    table[:, torques][~inside[:, torques]] = 0
    inside[:, torques] = True
    return ~inside


@lru_cache(maxsize=None)
def _limits(has_imu: bool, joints: int) -> np.ndarray:
    imu = [_MAX_QUATERNION] * 4 + [MAX_GYRO] * 3 + [MAX_ACCEL] * 3
    return np.array(imu * has_imu + [MAX_ANGLE] * joints + [MAX_TORQUE] * joints, np.float32)
