"""Drops samples that cannot be used, and finds where the stream is broken."""

from __future__ import annotations

from typing import Iterator

import numpy as np

from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.core.samples import Samples

LONGEST_STEP = 0.08  # s between samples; a longer one is a gap
_SHORTEST_STEP = 1e-5
_GYRO_LIMIT, _ACCEL_LIMIT = 34.8, 156.0  # just inside the G1's 2000 °/s and 16 g
_JOINT_LIMIT = 100.0
GAP, SATURATION = "there was a gap in the data", "the IMU saturated"


class Screen:
    def __init__(self, joint_names: tuple[str, ...]) -> None:
        self._joint_names = joint_names
        self._time = -np.inf
        self._saturated = False

    def runs(self, samples: Samples) -> Iterator[tuple[Samples, str]]:
        """Unbroken runs of good samples, each with the cause of the break before it, or ""."""
        if samples.joints.shape[1] != len(self._joint_names):
            raise InputError(f"got {samples.joints.shape[1]} joint angles; give {', '.join(self._joint_names)}")
        strain = np.maximum(abs(samples.gyro) / _GYRO_LIMIT, abs(samples.accel) / _ACCEL_LIMIT).max(axis=1)
        sound = np.isfinite(samples.time + samples.stamp + strain) & (abs(samples.joints).max(axis=1) < _JOINT_LIMIT)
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
