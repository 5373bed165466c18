"""What lies between a robot's sensors and the estimator: rates, losses, gaps and poor stamps."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

_GAP_SECONDS = (0.03, 0.4)
_BETWEEN_GAPS = (0.3, 2.0)  # s
_WHOLE_ENDS = 0.3  # s at each end without a gap, so that there is always a token
_LONGEST_JITTER = 0.004  # s


class Timing(NamedTuple):
    """For each sample that arrives."""

    imu: np.ndarray  # when the IMU was read
    joints: np.ndarray  # when the joints were
    stamps: np.ndarray  # when the stream says that both were


def perfect_link(duration: float, rate: float) -> Timing:
    time = np.arange(0, duration, 1 / rate)
    return Timing(time, time, time)


def random_link(rng: np.random.Generator, duration: float, rate: float, stale_joints: float) -> Timing:
    """The joints of a sample are older than its IMU by up to `stale_joints` seconds."""
    beat = perfect_link(duration, rate).imu
    count = len(beat)

    def jitter(chance: float) -> np.ndarray:
        reach = (rng.random() < chance) * rng.uniform(0.2, 1) * min(0.35 / rate, _LONGEST_JITTER)
        return rng.uniform(-reach, reach, count)

    is_relayed = rate < 150  # by a loop that takes the newest sample at each turn
    imu = beat + jitter(0.7 if is_relayed else 0.1)
    joints, stamps = imu, imu
    if rng.random() < (0.4 if is_relayed else 0.1):  # stamped on arrival, so that only the beat can be recovered
        joints, stamps = imu + jitter(0.7), beat + 0.3 * jitter(0.5)

    joints = np.maximum.accumulate(joints - rng.uniform(0, stale_joints, count))

    arrives = np.ones(count, bool)
    if rng.random() < 0.15:
        arrives &= rng.random(count) > rng.uniform(0, 0.3)
    if rng.random() < 0.15:
        for start in _WHOLE_ENDS + rng.uniform(*_BETWEEN_GAPS, int(duration / _BETWEEN_GAPS[0])).cumsum():
            stop = min(start + rng.uniform(*_GAP_SECONDS), duration - _WHOLE_ENDS)
            arrives &= (beat < start) | (beat > stop)
    return Timing(imu[arrives], joints[arrives], stamps[arrives])
