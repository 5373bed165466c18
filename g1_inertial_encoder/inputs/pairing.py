"""Joint angles at the instants of the IMU's samples."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from g1_inertial_encoder.core.block import Block
from g1_inertial_encoder.core.screen import LONGEST_STEP

LONGEST_WAIT = 1.0  # s by which one topic may trail the other


@dataclass
class Readings(Block):
    """One topic's messages that passed the checks and the clock."""

    order: np.ndarray  # of arrival, counted over both topics
    time: np.ndarray
    stamp: np.ndarray
    lap: np.ndarray
    values: np.ndarray


class Pairing:
    """Holds each IMU sample until the joints have reached its stamp, and interpolates them to it."""

    def __init__(self) -> None:
        self._imu: Readings | None = None
        self._joints: Readings | None = None
        self._newest = [-np.inf, -np.inf]

    def pair(self, imu: Readings | None, joints: Readings | None) -> Readings | None:
        """IMU readings with the joint angles appended to their values."""
        pairs = []
        for order in sorted(self._setbacks(0, imu) + self._setbacks(1, joints)):
            pairs.append(self._pair(imu and imu[imu.order < order], joints and joints[joints.order < order]))
            imu, joints = imu and imu[imu.order >= order], joints and joints[joints.order >= order]
            self._imu = self._joints = None
        found = [block for block in (*pairs, self._pair(imu, joints)) if block]
        return Readings.join(found) if found else None

    def _setbacks(self, topic: int, readings: Readings | None) -> list[int]:
        """Where the stamps go back, so that nothing from before can be paired with what follows."""
        if not readings:
            return []
        stamps = np.concatenate([[self._newest[topic]], readings.stamp])
        self._newest[topic] = stamps[-1]
        return readings.order[stamps[1:] < stamps[:-1]].tolist()

    def _pair(self, imu: Readings | None, joints: Readings | None) -> Readings | None:
        imu, joints = _joined(self._imu, imu), _joined(self._joints, joints)
        if not imu or not joints or len(joints) < 2:
            self._imu, self._joints = _recent(imu), _recent(joints)
            return None
        first, ready = imu.stamp.searchsorted([joints.stamp[0], joints.stamp[-1]], "right")
        needed = joints.stamp.searchsorted(imu.stamp[min(ready, len(imu) - 1)]) - 1
        self._imu, self._joints = _recent(imu[ready:]), _recent(joints[max(needed, 0) :])

        imu = imu[first:ready]
        after = joints.stamp.searchsorted(imu.stamp)
        start, before = joints.stamp[after - 1], joints.values[after - 1]
        span = joints.stamp[after] - start
        angles = before + (joints.values[after] - before) * ((imu.stamp - start) / span)[:, None]
        imu.values = np.concatenate([imu.values, angles], axis=1)
        bridged = span <= LONGEST_STEP  # a longer hole in the joints becomes a gap
        return imu if bridged.all() else imu[bridged]


def _joined(held: Readings | None, new: Readings | None) -> Readings | None:
    return Readings.join([held, new]) if held and new else held or new


def _recent(readings: Readings | None) -> Readings | None:
    if not readings or readings.stamp[0] >= readings.stamp[-1] - LONGEST_WAIT:
        return readings
    return readings[readings.stamp.searchsorted(readings.stamp[-1] - LONGEST_WAIT) :]
