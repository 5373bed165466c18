"""Telling a damaged message, which is dropped, from input that cannot give a right answer, which is refused."""

from __future__ import annotations

from contextlib import suppress
from typing import Any, Callable

import numpy as np

from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.core.health.limits import impossible_readings
from g1_inertial_encoder.core.rotations import is_unit
from g1_inertial_encoder.core.samples import IMU_COLUMNS

LOWEST_RATE, LOWEST_JOINT_RATE = 45.0, 30.0  # Hz
RATE_TOLERANCE = 0.9  # a short stretch of a jittery stream can seem that much slower than it is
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
    """Counts the rows of a table of readings that hold NaN or impossible values."""

    def __init__(self, imu: bool) -> None:
        self._has_imu, self._fault = imu, Fault()

    @property
    def count(self) -> int:
        return self._fault.count

    def check(self, table: np.ndarray) -> np.ndarray | None:
        """Which rows are good, or None if all are."""
        impossible = impossible_readings(table, self._has_imu)
        if impossible is None:
            self._fault.run *= not len(table)
            return None
        for row in impossible:
            if row.any():
                self._fault.hit(_IMU_FAULT if self._has_imu and row[:IMU_COLUMNS].any() else _JOINT_FAULT)
            else:
                self._fault.run = 0
        return np.logical_not(impossible.any(axis=1))


class Trial:
    """Holds back the first rows of a stream until its rate and units have been judged.

    A stream that looks right passes after a moment. One that does not may be in a jump or a burst, and gets longer.
    """

    FIRST_SPAN, FINAL_SPAN, LEAST = 0.05, 0.3, 3  # s, s, rows

    def __init__(self, judge: Callable[[Any, bool], bool], times: Callable, join: Callable) -> None:
        """`judge` takes rows and whether they are final. It says whether they pass, or raises InputError."""
        self._judge, self._times, self._join = judge, times, join
        self._passed = False
        self._held: list[Any] = []

    def admit(self, block: Any) -> Any:
        """The rows that may go on, or None. If the judge refuses them, a new trial starts."""
        if self._passed:
            return block
        block, self._held = self._join([*self._held, block]), []
        times = self._times(block)
        first, final = np.maximum(times.searchsorted(times[0] + [self.FIRST_SPAN, self.FINAL_SPAN]), self.LEAST)
        if first < len(block):
            with suppress(InputError):
                self._passed = self._judge(block[: first + 1], False)
        if final < len(block) and not self._passed:
            self._passed = self._judge(block[: final + 1], True)
        self._held = [] if self._passed else [block]
        return block if self._passed else None


def require_rate(times: np.ndarray, what: str, lowest: float) -> None:
    rate = 1 / np.median(np.diff(times))
    if rate < RATE_TOLERANCE * lowest:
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
    given = is_unit(orientation) & orientation[:, :3].any(axis=1)
    axis, scalar, force = orientation[given, :3], orientation[given, 3:], accel[given]
    upright = (force + 2 * np.cross(axis, np.cross(axis, force) + scalar * force)).sum(axis=0)
    return bool(upright[2] >= np.hypot(upright[0], upright[1]))
