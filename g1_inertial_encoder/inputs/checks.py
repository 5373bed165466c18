"""Telling a damaged message, which is dropped, from input that cannot give a right answer, which is refused."""

from __future__ import annotations

from typing import Any, Callable

import numpy as np

from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.core.samples import Samples

MAX_GYRO, MAX_ACCEL, MAX_ANGLE, MAX_TORQUE = 100.0, 1000.0, 7.0, 1000.0  # far beyond what the sensors can read
LOWEST_RATE, LOWEST_JOINT_RATE = 80.0, 30.0  # Hz; a slower IMU misses the impacts of the feet
_IMU_FAULT = "the IMU's rate or acceleration is NaN or out of range; check that the driver gives rad/s and m/s²"
_JOINT_FAULT = "the joint positions are NaN or out of range; check that the driver gives radians for every joint"


class Fault:
    """One way for a message to be wrong. Now and then it is damage; many times in a row it is refused."""

    def __init__(self, patience: int = 50) -> None:
        self.count = self.run = 0
        self._patience = patience

    def hit(self, refusal: str) -> None:
        """A good message sets `run` back to 0."""
        self.count, self.run = self.count + 1, self.run + 1
        if self.run >= self._patience:
            raise InputError(refusal)


class Limits:
    """Finds NaN and impossible values in rows of joint angles and torques, or of the columns of `samples_of`."""

    def __init__(self, imu: bool) -> None:
        self._imu = [1.01] * 4 + [MAX_GYRO] * 3 + [MAX_ACCEL] * 3 if imu else []
        self._limits = np.empty(0)
        self._fault = Fault()

    @property
    def count(self) -> int:
        return self._fault.count

    def check(self, values: np.ndarray) -> np.ndarray | None:
        """Which rows are good, or None if all are. A bad quaternion or torque is only set to 0, for none."""
        joints = (values.shape[1] - len(self._imu)) // 2
        if len(self._limits) != values.shape[1]:
            self._limits = np.array(self._imu + [MAX_ANGLE] * joints + [MAX_TORQUE] * joints, values.dtype)
        inside = abs(values) < self._limits
        if np.count_nonzero(inside) == inside.size:
            self._fault.run *= not inside.size
            return None
        if self._imu:
            values[~inside[:, :4].all(axis=1), :4], inside[:, :4] = 0, True
        if joints:
            values[:, -joints:][~inside[:, -joints:]], inside[:, -joints:] = 0, True
        good = np.asarray(inside.all(axis=1))
        for row, fine in enumerate(good.tolist()):
            if fine:
                self._fault.run = 0
            else:
                self._fault.hit(_JOINT_FAULT if inside[row, : len(self._imu)].all() else _IMU_FAULT)
        return good


class Trial:
    """Holds back the first rows of a stream until there are enough to judge its rate and units."""

    SPAN, LEAST = 0.3, 5  # s, rows

    def __init__(self, judge: Callable, times: Callable, join: Callable) -> None:
        self._judge, self._times, self._join = judge, times, join
        self._passed = False
        self._held: list[Any] = []

    def admit(self, block: Any) -> Any:
        """The rows that may go on, or None. If the judge refuses them, a new trial starts."""
        if self._passed:
            return block
        block = self._join([*self._held, block])
        times = self._times(block)
        enough = max(int(times.searchsorted(times[0] + self.SPAN)), self.LEAST)
        self._held = [block] if enough >= len(block) else []
        if self._held:
            return None
        self._judge(block[:enough])
        self._passed = True
        return block


def samples_of(time: np.ndarray, stamp: np.ndarray, values: np.ndarray) -> Samples:
    """From rows of quaternion, rate, acceleration, joint angles and torques."""
    torques = (values.shape[1] + 10) // 2
    return Samples(
        time, values[:, 4:7], values[:, 7:10], values[:, 10:torques], values[:, :4], stamp, values[:, torques:]
    )


def require_rate(times: np.ndarray, what: str, lowest: float) -> None:
    rate = 1 / np.median(np.diff(times))
    if rate < lowest:
        raise InputError(
            f"{what} come at a rate of {rate:.0f} Hz, and the estimator needs {lowest:.0f} Hz or more; "
            "use the full-rate topic, such as /lowstate instead of /lf/lowstate"
        )


def require_gravity(accel: np.ndarray) -> None:
    size = np.minimum(np.linalg.norm(accel, axis=1), 100).mean()
    if size < 3:
        raise InputError(
            f"the acceleration averages {size:.2f}, so it is in g or lacks gravity; "
            "give the pelvis IMU's linear_acceleration in m/s², which reads 9.81 at rest"
        )


def agrees_with_gravity(orientation: np.ndarray, accel: np.ndarray) -> bool:
    """Whether the IMU's quaternion turns its acceleration roughly upwards. One in the wrong order does not."""
    given = (abs(np.linalg.norm(orientation, axis=1) - 1) < 0.01) & orientation[:, :3].any(axis=1)
    axis, scalar, force = orientation[given, :3], orientation[given, 3:], accel[given]
    upright = (force + 2 * np.cross(axis, np.cross(axis, force) + scalar * force)).sum(axis=0)
    return bool(upright[2] >= np.hypot(upright[0], upright[1]))
