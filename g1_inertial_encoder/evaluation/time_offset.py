"""The offset between two clocks, from a motion that both saw."""

from __future__ import annotations

import numpy as np
from scipy.signal import correlate
from scipy.spatial.transform import Rotation

from g1_inertial_encoder.bags.reference import Reference, interpolate
from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.evaluation.track import Track

STEP = 0.005  # s
SPAN = 10  # steps over which a turn is measured
LEAST_CORRELATION = 0.5


def estimate_offset(reference: Reference, estimate: Track | Reference) -> float:
    """Seconds to add to the reference's stamps. Compares the speed of turning, which is the same in any axes.

    The two may be any time apart, but must overlap by half of the shorter.
    """
    if reference.stamp[-1] - reference.stamp[0] > 86400:
        raise InputError("the reference's stamps span more than a day; check that they are seconds")
    theirs, ours = _turning(reference), _turning(estimate)
    present = np.ones(len(ours)), np.ones(len(theirs))
    count = correlate(*present).round()
    our_sum, their_sum = correlate(ours, present[1]), correlate(present[0], theirs)
    our_spread = correlate(ours**2, present[1]) - our_sum**2 / count
    their_spread = correlate(present[0], theirs**2) - their_sum**2 / count
    fit = (correlate(ours, theirs) - our_sum * their_sum / count) / np.sqrt((our_spread * their_spread).clip(1e-12))
    fit = np.r_[-1, np.where(count >= min(len(ours), len(theirs)) / 2, fit, -1), -1]

    best = int(fit.argmax())
    if fit[best] < LEAST_CORRELATION:
        raise InputError(
            "the reference does not turn as the robot does at any offset; give --reference-offset in seconds"
        )
    before, peak, after = fit[best - 1 : best + 2]
    steps = best - len(theirs) + (before - after) / (2 * (before - 2 * peak + after))
    return float(estimate.stamp[0] - reference.stamp[0] + steps * STEP)


def _turning(path: Track | Reference) -> np.ndarray:
    path = Reference.of(path.stamp, path.position, path.orientation)
    grid = path.stamp[0] + STEP * np.arange(max((path.stamp[-1] - path.stamp[0]) / STEP, SPAN + 1))
    attitude = Rotation.from_quat(interpolate(grid, path.stamp, path.orientation))
    return (attitude[:-SPAN].inv() * attitude[SPAN:]).magnitude() / (SPAN * STEP)
