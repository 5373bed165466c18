"""Telling a damaged message, which is dropped, from input that cannot give a right answer, which is refused."""

from __future__ import annotations

from typing import Any, Callable

import numpy as np

from g1_inertial_encoder.core.errors import InputError

MAX_GYRO, MAX_ACCEL, MAX_ANGLE = 100.0, 1000.0, 7.0  # far beyond what the sensors can read
LOWEST_RATE, LOWEST_JOINT_RATE = 80.0, 30.0  # Hz; a slower IMU misses the impacts of the feet
IMU_FAULT = "the IMU's rate or acceleration is NaN or out of range; check that the driver gives rad/s and m/s²"
JOINT_FAULT = "the joint positions are NaN or out of range; check that the driver gives radians for every joint"


class Fault:
    """One way for a message to be wrong. Now and then it is damage; many times in a row it is refused."""

    def __init__(self, patience: int = 50) -> None:
        self.count = self._run = 0
        self._patience = patience

    def check(self, good: Any, refusal: str) -> bool:
        """Whether all the messages are good."""
        if good.all():
            self._run *= not len(good)
            return True
        runs = np.diff(np.flatnonzero(np.r_[True, good, True])) - 1
        runs[0] += self._run
        self._run, self.count = int(runs[-1]), self.count + int((~good).sum())
        if runs.max() >= self._patience:
            raise InputError(refusal)
        return False


class Trial:
    """Holds back the first samples of a stream until there are enough to judge its rate and units."""

    SPAN, LEAST = 0.3, 5  # s, samples

    def __init__(self, judge: Callable[[Any], None]) -> None:
        self._judge, self._passed = judge, False
        self._held: list[Any] = []

    def admit(self, block: Any) -> Any:
        """The samples that may go on, or None. If the judge refuses them, a new trial starts."""
        if self._passed:
            return block
        block = block.join([*self._held, block])
        enough = max(int(block.time.searchsorted(block.time[0] + self.SPAN)), self.LEAST)
        self._held = [block] if enough >= len(block) else []
        if self._held:
            return None
        self._judge(block[:enough])
        self._passed = True
        return block


class Changes:
    """Whether each row of readings differs from the one before."""

    def __init__(self) -> None:
        self._last: np.ndarray | None = None

    def __call__(self, readings: np.ndarray) -> np.ndarray:
        before = readings[:1] + 1 if self._last is None else self._last
        joined = np.concatenate([before, readings])
        self._last = joined[-1:].copy() if len(joined) else None
        return (joined[1:] != joined[:-1]).any(axis=1)


def usable_orientation(quaternions: np.ndarray) -> np.ndarray:
    """Zeros in place of quaternions that are damaged, or that a driver left at the message's default."""
    with np.errstate(all="ignore"):
        usable = (abs((quaternions * quaternions).sum(axis=1) - 1) < 0.02) & quaternions[:, :3].any(axis=1)
    return quaternions if usable.all() else np.where(usable[:, None], quaternions, 0)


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
    given = orientation.any(axis=1)
    axis, scalar, force = orientation[given, :3], orientation[given, 3:], accel[given]
    upright = (force + 2 * np.cross(axis, np.cross(axis, force) + scalar * force)).sum(axis=0)
    return bool(upright[2] >= np.hypot(upright[0], upright[1]))
