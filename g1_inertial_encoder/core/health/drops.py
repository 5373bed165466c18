"""Says why arrays give no states. A few bad samples are damage, and only a stream of nothing else is refused."""

from __future__ import annotations

import math

import numpy as np

from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.core.health.limits import LONGEST_GAP, MAX_ANGLE, MAX_GYRO, SATURATED_ACCEL, SHORTEST_STEP
from g1_inertial_encoder.core.samples import Samples

_PATIENCE = 100  # samples
_PATIENCE_WITH_NAN = 2000  # a driver may send NaN while it starts
_TIME_UNITS = ("nanoseconds", 5e5), ("microseconds", 5e2), ("milliseconds", 0.0)  # with the least step in each


class Drops:
    """Follows the blocks of which most samples were dropped, until a better block comes."""

    def __init__(self) -> None:
        self._latest: Samples | None = None
        self._count, self._time = 0, math.nan

    def note(self, samples: Samples, before: float, after: float, has_begun: bool) -> None:
        """`before` and `after` are the screen's time around this block. If it has moved between two, all was well.

        `has_begun` says whether any sample has been let through so far.
        """
        if self._latest is None or not np.array_equal(before, self._time, equal_nan=True):
            self._count, joined = 0, [samples]
        else:
            joined = [self._latest, samples]
        self._count, self._time = self._count + len(samples), after
        # Indexing by rows makes a copy, since the caller may use its arrays again.
        whole = Samples.join(joined)
        self._latest = latest = whole[np.arange(len(whole))[-_PATIENCE:]]
        if self._count < _PATIENCE:
            return
        cause = _beyond(latest.joints, MAX_ANGLE, "joint angles", "radians, not degrees") or _wrong_times(latest)
        if not has_begun:  # later on, these are an IMU's passing troubles, which the filter outlasts
            cause = cause or _beyond(latest.gyro, MAX_GYRO, "gyro's rates", "rad/s")
            cause = cause or _beyond(latest.accel, SATURATED_ACCEL, "accelerations", "m/s²")
            cause = cause or (_not_finite(latest) if self._count >= _PATIENCE_WITH_NAN else "")
        if cause:
            self._latest = None
            raise InputError(cause)


def _beyond(values: np.ndarray, limit: float, what: str, unit: str) -> str:
    usual = np.median(abs(values).max(axis=1))
    return f"the {what} reach {usual:.4g}; give {unit}" if limit <= usual < math.inf else ""


def _wrong_times(samples: Samples) -> str:
    if not np.isfinite(samples.time).all():
        return ""
    steps = np.diff(samples.time)
    if ((steps > SHORTEST_STEP) & (steps <= LONGEST_GAP)).any():
        return ""
    step = np.median(steps)
    if step > LONGEST_GAP:
        unit = next(name for name, least in _TIME_UNITS if step > least)
        return f"the times are {step:.4g} apart, as if in {unit}; give seconds"
    if step < 0:
        return "the times fall; give the samples in the order in which they were measured"
    # A loop that polls an idle robot repeats the readings with the time, and is not wrong.
    is_fresh = (samples.accel[1:] != samples.accel[:-1]).any(axis=1) & np.isfinite(samples.accel[1:]).all(axis=1)
    if is_fresh.mean() > 0.5:
        return (
            f"the time stays at {samples.time[-1]:.10g} while the readings change; "
            "give rising seconds as float64, since float32 cannot hold a date's"
        )
    return ""


def _not_finite(samples: Samples) -> str:
    names = [
        name for name in ("time", "stamp", "gyro", "accel", "joints") if not np.isfinite(vars(samples)[name]).all()
    ]
    return f"every sample so far has NaN or infinity in {' or '.join(names)}; give finite readings" if names else ""
