"""Turns a short stall of the IMU into a gap. A logger or a driver fills one with the last reading, which is no data."""

from __future__ import annotations

import math

import numpy as np

from g1_inertial_encoder.core.samples import Samples

_LONGEST_STALL = 0.25  # s; readings that stay the same for longer are passed on, to be judged as still or frozen
_NOISY = 0.005  # m/s² or rad/s; an ideal IMU comes to rest by a smaller last step, and has not stalled


class Stalls:
    def __init__(self) -> None:
        self._earlier = self._reading = [math.nan] * 6  # the gyro's and the accelerometer's last two
        self._changed_at = -math.inf

    def remove(self, samples: Samples) -> Samples:
        rows, readings = [], np.concatenate([samples.gyro, samples.accel], axis=1).tolist()
        for row, (time, reading) in enumerate(zip(samples.time.tolist(), readings)):
            if reading != self._reading:
                self._earlier, self._reading, self._changed_at = self._reading, reading, time
            elif 0 < time - self._changed_at <= _LONGEST_STALL and math.dist(self._earlier, reading) > _NOISY:
                continue
            rows.append(row)
        return samples if len(rows) == len(readings) else samples[np.array(rows, int)]
