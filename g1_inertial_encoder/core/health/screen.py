"""Drops samples that cannot be used, and finds where the stream is broken."""

from __future__ import annotations

import math
from operator import sub
from typing import Iterator

import numpy as np

from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.core.health.drops import Drops
from g1_inertial_encoder.core.health.limits import LONGEST_GAP, SATURATED_ACCEL, SHORTEST_STEP, impossible_readings
from g1_inertial_encoder.core.health.stalls import Stalls
from g1_inertial_encoder.core.samples import Samples

LONGEST_STEP = 0.08  # s between samples; a longer one is a gap
GAP, SATURATION, CLOCK_JUMP = "there was a gap in the data", "the IMU saturated", "the clock went back"


class Screen:
    def __init__(self, joint_names: tuple[str, ...]) -> None:
        self._joint_names = joint_names
        self._time = math.nan  # of the last sample that was let through
        self._suspect = math.nan  # a time far from that one, which the next sample must confirm
        self._setback = 0.0  # s added to the times, so that they rise though the clock went back
        self._saturated = False
        self._drops, self._stalls, self._has_begun = Drops(), Stalls(), False

    def runs(self, samples: Samples, are_within_limits: bool = False) -> Iterator[tuple[Samples, str]]:
        """Unbroken runs of good samples, each with the cause of the break before it, or ""."""
        if samples.joints.shape[1] != len(self._joint_names):
            raise InputError(f"got {samples.joints.shape[1]} joint angles; give {', '.join(self._joint_names)}")
        samples = self._stalls.remove(samples)
        table = None if are_within_limits else samples.table()
        impossible = None if table is None else impossible_readings(table, has_imu=True)
        if impossible is None and self._is_unbroken(samples):
            self._time = samples.time[-1]
            yield samples, ""
            return

        is_sound = np.isfinite(samples.time + samples.stamp)
        if impossible is not None:
            is_sound &= ~impossible.any(axis=1)
        given = Samples.of_table(samples.time, samples.stamp, samples.table() if table is None else table)
        samples, before = given[is_sound], self._time
        is_saturated = abs(samples.accel).max(axis=1) >= SATURATED_ACCEL
        rows, causes = [], []
        for row, (time, saturated) in enumerate(zip(samples.time.tolist(), is_saturated.tolist())):
            cause = self._admit(time, saturated)
            if cause is not None:
                samples.time[row] = time + self._setback
                rows.append(row)
                causes.append(cause)
        self._has_begun |= bool(rows)
        if not are_within_limits and 2 * len(rows) < len(given):  # messages have been judged already
            self._drops.note(given, before, self._time, self._has_begun)
        starts = [place for place, cause in enumerate(causes) if cause or not place]
        for start, stop in zip(starts, [*starts[1:], len(rows)]):
            yield samples[rows[start:stop]], causes[start]

    def is_continued_by(self, samples: Samples) -> bool:
        return not len(samples) or 0 < samples.time[0] - self._time <= LONGEST_GAP

    def _is_unbroken(self, samples: Samples) -> bool:
        """The usual case, found with few array operations: on small blocks, their number is the cost."""
        times = samples.time.tolist()
        if self._saturated or self._setback or not times or not math.isnan(self._suspect):
            return False
        is_steady = all(SHORTEST_STEP < step <= LONGEST_GAP for step in map(sub, times, [self._time, *times]))
        return is_steady and math.isfinite(samples.stamp.sum()) and abs(samples.accel).max() < SATURATED_ACCEL

    def _admit(self, time: float, saturated: bool) -> str | None:
        """The cause of the break before this sample, or "". None drops it."""
        step, cause = time - self._time, ""
        suspect, self._suspect = self._suspect, math.nan
        if abs(step) > LONGEST_GAP:
            if not SHORTEST_STEP < time - suspect <= LONGEST_GAP:
                self._suspect = time
                return None
            cause = GAP if step > 0 else CLOCK_JUMP
            self._setback += 0.0 if step > 0 else LONGEST_GAP - step
        elif step <= SHORTEST_STEP:
            return None
        self._time, was_saturated, self._saturated = time, self._saturated, saturated
        return None if saturated else SATURATION if was_saturated else cause
