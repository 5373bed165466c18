"""An estimate and its reference side by side: at the same stamps, and with the same bandwidth."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from g1_inertial_encoder.bags.references.reference import Reference, are_covered, interpolate, longest_step, usual_step
from g1_inertial_encoder.core import rotations
from g1_inertial_encoder.core.health.screen import LONGEST_STEP
from g1_inertial_encoder.evaluation.track import Track

_MUCH_DENSER = 1.5
_ROWS_AT_ONCE = 1024  # to keep an hour's matrices out of memory


@dataclass
class Pair:
    track: Track
    truth: Reference
    by_gyro: Rotation  # the attitude that the angular velocity alone gives, from any start

    @property
    def is_hole(self) -> np.ndarray:
        """For each step."""
        return np.diff(self.truth.stamp) > longest_step(self.truth.stamp)


def pair(track: Track, reference: Reference, span: float = 0.0) -> Pair | None:
    """At the reference's own stamps, unless it is much denser. None if the two have no time in common.

    If the reference's velocity is a mean over `span` seconds, the estimate's is made the same mean.
    """
    step = usual_step(track.stamp)
    longest = LONGEST_STEP + 1.5 * step
    stamps = track.stamp if step > _MUCH_DENSER * usual_step(reference.stamp) else reference.stamp
    for shift in {-span / 2, 0.0, span / 2}:
        stamps = stamps[reference.covers(stamps + shift) & are_covered(stamps + shift, track.stamp, longest)]
    if len(stamps) < 2:
        return None

    def at_stamps(values: np.ndarray) -> np.ndarray:
        return interpolate(stamps, track.stamp, values)

    nearest = track[track.stamp.searchsorted(stamps)]
    attitude, velocity = Rotation.from_quat(at_stamps(track.orientation)), at_stamps(track.velocity)
    if span > step:
        travel = _integral(track.stamp, Rotation.from_quat(track.orientation).apply(track.velocity))
        start, stop = (interpolate(stamps + shift, track.stamp, travel) for shift in (-span / 2, span / 2))
        velocity = attitude.inv().apply((stop - start) / span)
    nearest.stamp, nearest.position = stamps, at_stamps(track.position)
    nearest.orientation, nearest.velocity = attitude.as_quat(), velocity
    return Pair(nearest, reference.at(stamps), Rotation.from_quat(at_stamps(_by_gyro(track, longest))))


def _integral(stamps: np.ndarray, rates: np.ndarray) -> np.ndarray:
    return np.vstack([np.zeros(3), np.cumsum((rates[1:] + rates[:-1]) / 2 * np.diff(stamps)[:, None], axis=0)])


def _by_gyro(track: Track, longest: float) -> np.ndarray:
    """Quaternions. Across a gap in the estimate, the turn is that of its own attitude."""
    turns = np.diff(_integral(track.stamp, track.angular_velocity), axis=0, prepend=0)
    for row in np.flatnonzero(np.diff(track.stamp) > longest):
        before, after = Rotation.from_quat(track.orientation[row : row + 2])
        turns[row + 1] = (before.inv() * after).as_rotvec()
    quaternions, attitude = np.empty((len(track), 4)), rotations.EYE
    for start in range(0, len(track), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        attitudes = attitude @ rotations.chain(rotations.exp(turns[rows]))
        quaternions[rows], attitude = Rotation.from_matrix(attitudes).as_quat(), attitudes[-1]
    return rotations.without_flips(quaternions)
