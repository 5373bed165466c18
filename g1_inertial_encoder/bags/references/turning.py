"""A reference's time offset and its axes on the robot, from the turns that both it and the gyro show.

Over a short span, the link turns by the rotation vector a on its own axes, and the reference by b on its own. If the
reference's axes are `rotation` on the link, a = rotation @ b, whatever the two fixed frames are.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft
from scipy.spatial.transform import Rotation

from g1_inertial_encoder.bags.references.poses import Poses
from g1_inertial_encoder.bags.references.reference import interpolate, longest_step
from g1_inertial_encoder.bags.references.sensed import Sensed
from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.core.rotations import EYE, nearest_rotation, without_flips

_SPAN = 0.25  # s of one turn
_LARGEST_TURN = math.radians(150)  # near a half turn, a small error flips the rotation vector
_MOST_TURNS, _FEWEST_TURNS = 1000, 10
_SEARCHES = (0.6, 0.03), (0.03, 0.005)  # s on either side, and between two tries
_GRID = 0.02  # s, for a search over all offsets
_OUTLIER = 4.0  # times the misfit that most turns stay under
_LONGEST_REFERENCE = 86400.0  # s


class TurnFit(NamedTuple):
    offset: float  # s to add to the reference's stamps
    offset_sigma: float
    rotation: Rotation  # from the reference's axes to the link's
    rotation_sigma: float  # rad, about the axis that is known least
    misfit: float  # rad that a turn is left wrong by, RMS
    size: float  # rad of the link's turns, RMS

    @property
    def unexplained(self) -> float:
        return self.misfit / max(self.size, 1e-9)


NO_FIT = TurnFit(0.0, math.inf, Rotation.identity(), math.inf, math.inf, 0.0)


class Turns:
    def __init__(self, poses: Poses, sensed: Sensed, link_in_imu: Rotation) -> None:
        """`link_in_imu` is at the stamps of `sensed`."""
        self._poses, self._sensed = poses, sensed
        self._link = without_flips((Rotation.from_quat(sensed.rotation) * link_in_imu).as_quat())

    def fit(self, near: float, is_fixed: bool = False, span: float = _SPAN) -> TurnFit:
        """At the best offset near this one, from turns of `span` seconds."""
        reach = 0.0 if is_fixed else sum(side for side, _ in _SEARCHES)
        starts, stops, theirs = self._reference_turns(near, reach, span)
        if len(starts) < _FEWEST_TURNS:
            return NO_FIT._replace(offset=near)
        independent = min(len(starts), np.ptp(starts) / span)

        def fit_at(offset: float) -> TurnFit:
            ours = (self._link_at(starts + offset).inv() * self._link_at(stops + offset)).as_rotvec()
            return _best_rotation(ours, theirs, independent)._replace(offset=offset)

        if is_fixed:
            return fit_at(near)
        for side, step in _SEARCHES:
            near = min(map(fit_at, near + np.arange(-side, side + step / 2, step)), key=lambda fit: fit.misfit).offset
        before, least, after = (fit_at(near + side * step).misfit ** 2 for side in (-1, 0, 1))
        curvature = max(before - 2 * least + after, 1e-18) / (2 * step**2)
        shift = np.clip((before - after) / (4 * step * curvature), -step, step)
        return fit_at(near + shift)._replace(offset_sigma=math.sqrt(least / (curvature * independent)))

    def rough_offset(self) -> float:
        """From the speed of turning, which is the same on any axes. The two must overlap by half of the shorter."""
        poses, stamps = self._poses, self._sensed.stamp
        if np.ptp(poses.stamp) > _LONGEST_REFERENCE:
            raise InputError("the reference's stamps span more than a day; check that they are seconds")
        ours, theirs = _turning(stamps, self._link), _turning(poses.stamp, poses.quaternion)
        our_ones, their_ones = np.ones(len(ours)), np.ones(len(theirs))
        count = _correlate(our_ones, their_ones).round()
        our_sum, their_sum = _correlate(ours, their_ones), _correlate(our_ones, theirs)
        our_spread = _correlate(ours**2, their_ones) - our_sum**2 / count
        their_spread = _correlate(our_ones, theirs**2) - their_sum**2 / count
        covariance = _correlate(ours, theirs) - our_sum * their_sum / count
        correlation = covariance / np.sqrt((our_spread * their_spread).clip(1e-12))
        best = np.where(count >= min(len(ours), len(theirs)) / 2, correlation, -1).argmax()
        return float(stamps[0] - poses.stamp[0] + (best + 1 - len(theirs)) * _GRID)

    def _reference_turns(self, offset: float, reach: float, span: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The stamps of their starts and stops, and their rotation vectors. The gyro saw each, within `reach`."""
        poses, stamp = self._poses, self._poses.stamp
        later = stamp.searchsorted(stamp + span).clip(max=len(stamp) - 1)
        is_usable = (stamp[later] >= stamp + span) & (stamp[later] <= stamp + span + longest_step(stamp))
        is_usable &= self._sensed.is_unbroken(stamp + offset, stamp[later] + offset)
        is_usable &= (stamp + offset - reach >= self._sensed.stamp[0]) & (
            stamp[later] + offset + reach <= self._sensed.stamp[-1]
        )
        rows = np.flatnonzero(is_usable)
        rows = rows[:: len(rows) // _MOST_TURNS + 1]
        if not len(rows):
            return stamp[rows], stamp[rows], np.empty((0, 3))
        turns = (poses[rows].attitude.inv() * poses[later[rows]].attitude).as_rotvec()
        is_plain = np.linalg.norm(turns, axis=1) < _LARGEST_TURN
        return stamp[rows[is_plain]], stamp[later[rows[is_plain]]], turns[is_plain]

    def _link_at(self, stamps: np.ndarray) -> Rotation:
        return Rotation.from_quat(interpolate(stamps, self._sensed.stamp, self._link))


def _best_rotation(ours: np.ndarray, theirs: np.ndarray, independent: float) -> TurnFit:
    """Wahba's problem, without the outliers. The means are taken out, and with them the gyro's bias."""
    kept = np.ones(len(ours), bool)
    for _ in range(2):
        a, b = ours - ours[kept].mean(axis=0), theirs - theirs[kept].mean(axis=0)
        moments = a[kept].T @ b[kept] / kept.sum()
        rotation = nearest_rotation(moments + 1e-6 * abs(moments).max() * EYE)  # no turn where the data asks for none
        misfits = np.linalg.norm(a - b @ rotation.T, axis=1)
        kept = misfits <= _OUTLIER * np.quantile(misfits, 0.8)
    misfit = math.sqrt(np.mean(misfits[kept] ** 2))
    spreads = np.linalg.eigvalsh(a[kept].T @ a[kept] / kept.sum()).clip(min=1e-18)
    sigma = misfit / math.sqrt(independent * spreads[:2].sum())
    return TurnFit(0.0, math.inf, Rotation.from_matrix(rotation), sigma, misfit, math.sqrt(spreads.sum()))


def _turning(stamps: np.ndarray, quaternions: np.ndarray) -> np.ndarray:
    steps = round(_SPAN / _GRID)
    grid = stamps[0] + _GRID * np.arange(max(np.ptp(stamps) / _GRID, steps + 1))
    attitude = Rotation.from_quat(interpolate(grid, stamps, quaternions))
    return (attitude[:-steps].inv() * attitude[steps:]).magnitude()


def _correlate(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """As scipy.signal's, which takes a second to import."""
    count = len(first) + len(second) - 1
    size = next_fast_len(count)
    return irfft(rfft(first, size) * rfft(second[::-1], size), size)[:count]
