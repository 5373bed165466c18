"""Joint angles at the instants of the IMU's samples."""

from __future__ import annotations

import numpy as np

from g1_inertial_encoder.core.health.screen import LONGEST_STEP

# The columns of a table of readings. The first three are the clock's; ORDER counts arrivals over both topics.
TIME, STAMP, LAP, ORDER, VALUES = range(5)
LONGEST_WAIT = 1.0  # s by which one topic may trail the other
_AT_ONCE = 0.002  # s between two stamps of one instant
NOTHING = np.empty((0, VALUES))


class Pairing:
    """Holds each IMU sample until the joints have reached its stamp, and interpolates them to it."""

    def __init__(self) -> None:
        self._imu = self._joints = NOTHING

    def pair(self, imu: np.ndarray, joints: np.ndarray, setbacks: list[int]) -> np.ndarray:
        """IMU readings with the joints' values appended.

        `setbacks` are the places in the order where a topic's stamps go back. Nothing is paired across them.
        """
        pairs = NOTHING
        for order in sorted(setbacks):
            pairs = _joined(pairs, self._pair(imu[imu[:, ORDER] < order], joints[joints[:, ORDER] < order]))
            imu, joints = imu[imu[:, ORDER] >= order], joints[joints[:, ORDER] >= order]
            self._imu = self._joints = NOTHING
        return _joined(pairs, self._pair(imu, joints))

    def _pair(self, imu: np.ndarray, joints: np.ndarray) -> np.ndarray:
        imu, joints = _joined(self._imu, imu), _joined(self._joints, joints)
        if not len(imu) or len(joints) < 2:
            self._imu, self._joints = _recent(imu), _recent(joints)
            return NOTHING
        after = joints[:, STAMP].searchsorted(imu[:, STAMP])
        first, ready = after.searchsorted((1, len(joints))).tolist()
        self._imu, self._joints = _recent(imu[ready:]), _recent(joints[max(after[-1] - 1, 0) :])

        imu, after = imu[first:ready], after[first:ready]
        before = joints.take(after - 1, axis=0)
        change = joints.take(after, axis=0) - before
        between = before + change * ((imu[:, STAMP] - before[:, STAMP]) / change[:, STAMP])[:, None]
        pairs = np.concatenate([imu, between[:, VALUES:]], axis=1)
        if joints[-1, STAMP] - joints[0, STAMP] <= LONGEST_STEP:
            return pairs
        # A longer hole in the joints becomes a gap, but for the samples at its very ends.
        since = imu[:, STAMP] - before[:, STAMP]
        return pairs[(change[:, STAMP] <= LONGEST_STEP) | (np.minimum(since, change[:, STAMP] - since) <= _AT_ONCE)]


def _joined(held: np.ndarray, new: np.ndarray) -> np.ndarray:
    return np.concatenate([held, new]) if len(held) and len(new) else held if len(held) else new


def _recent(readings: np.ndarray) -> np.ndarray:
    if len(readings) < 2 or readings[0, STAMP] >= readings[-1, STAMP] - LONGEST_WAIT:
        return readings
    return readings[readings[:, STAMP] >= readings[-1, STAMP] - LONGEST_WAIT]
