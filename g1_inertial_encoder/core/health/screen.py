"""Drops samples that cannot be used, and finds where the stream is broken."""

from __future__ import annotations

from operator import sub
from typing import Iterator

import numpy as np

from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.core.samples import Samples

LONGEST_STEP = 0.08  # s between samples; a longer one is a gap
_SHORTEST_STEP = 1e-5
_GYRO_LIMIT, _ACCEL_LIMIT = 34.8, 156.0  # just inside the G1's 2000 °/s and 16 g
_JOINT_LIMIT, _TORQUE_LIMIT = 100.0, 1e5
GAP, SATURATION = "there was a gap in the data", "the IMU saturated"


class Screen:
    def __init__(self, joint_names: tuple[str, ...]) -> None:
        self._joint_names = joint_names
        self._time = -np.inf
        self._saturated = False
        counts = 3, 3, len(joint_names), len(joint_names), 1
        self._limits = np.repeat([_GYRO_LIMIT, _ACCEL_LIMIT, _JOINT_LIMIT, _TORQUE_LIMIT, np.inf], counts)

    def runs(self, samples: Samples) -> Iterator[tuple[Samples, str]]:
        """Unbroken runs of good samples, each with the cause of the break before it, or ""."""
        if samples.joints.shape[1] != len(self._joint_names):
            raise InputError(f"got {samples.joints.shape[1]} joint angles; give {', '.join(self._joint_names)}")
        if self._is_unbroken(samples):
            self._time = samples.time[-1]
            yield samples, ""
            return
        strain = np.maximum(abs(samples.gyro) / _GYRO_LIMIT, abs(samples.accel) / _ACCEL_LIMIT).max(axis=1)
        sound = np.isfinite(samples.time + samples.stamp + strain) & (abs(samples.joints).max(axis=1) < _JOINT_LIMIT)
        sound &= abs(samples.torque).max(axis=1) < _TORQUE_LIMIT
        latest = np.maximum.accumulate(np.concatenate([[self._time], np.where(sound, samples.time, -np.inf)]))
        fresh = sound & (samples.time > latest[:-1] + _SHORTEST_STEP)
        saturated = np.concatenate([[self._saturated], strain[fresh] >= 1])
        gaps = samples.time[fresh] - latest[:-1][fresh] > LONGEST_STEP
        self._time, self._saturated = latest[-1], saturated[-1]
        if not fresh.all():
            samples = samples[fresh]
        edges = sorted({0, *(gaps | (saturated[1:] != saturated[:-1])).nonzero()[0], len(samples)})
        for start, stop in zip(edges, edges[1:]):
            if not saturated[start + 1]:
                yield samples[start:stop], SATURATION if saturated[start] else GAP if gaps[start] else ""

    def _is_unbroken(self, samples: Samples) -> bool:
        """The usual case, found with few array operations: on small blocks, their number is the cost."""
        times = samples.time.tolist()
        steps = map(sub, times, [self._time, *times])
        if self._saturated or not times or not all(_SHORTEST_STEP < step <= LONGEST_STEP for step in steps):
            return False
        columns = samples.gyro, samples.accel, samples.joints, samples.torque, samples.stamp[:, None]
        return bool((abs(np.concatenate(columns, axis=1)) < self._limits).all())
