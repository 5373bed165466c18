"""The readings of worn IMUs: as users give them, and on one even clock."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Mapping, NamedTuple

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.interpolate import make_interp_spline

from g1_inertial_encoder.core.body.sites import SITES
from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.core.strapdown import GRAVITY

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

WORN_RATE = 100.0  # Hz
_SLOWEST_RATE = 45.0  # Hz
_LONGEST_GAP = 0.1  # s
_SHORTEST = 3.0  # s that all the sensors share
_FASTEST_TRUNK, _FASTEST_LIMB = 15.0, 40.0  # rad/s, which a walk in degrees a second exceeds
_GRAVITY_RANGE = (0.7 * GRAVITY, 2.5 * GRAVITY)  # of the median force; a running foot's is high


class WornImu(NamedTuple):
    """One sensor's readings on its own axes, which may point anywhere."""

    stamp: ArrayLike  # (n,) s, on a clock that all the sensors share
    gyro: ArrayLike  # (n, 3) rad/s
    accel: ArrayLike  # (n, 3) m/s², +g upwards at rest


@dataclass
class WornSignals:
    """At WORN_RATE."""

    sites: list[int]  # rising, so the pelvis comes first
    stamp: np.ndarray  # (n,)
    gyro: np.ndarray  # (n, sensors, 3)
    accel: np.ndarray

    def turned(self, rotations: np.ndarray) -> WornSignals:
        """On other axes, by one (3, 3) rotation for each sensor."""
        gyro, accel = ((rotations @ values[..., None])[..., 0] for values in (self.gyro, self.accel))
        return WornSignals(self.sites, self.stamp, gyro, accel)


def on_one_clock(imus: Mapping[str, WornImu]) -> WornSignals:
    """Over the time that all the sensors cover."""
    unknown = [repr(name) for name in imus if name not in SITES]
    if unknown:
        raise InputError(f"there is no site {', '.join(unknown)}; the sites are {', '.join(SITES)}")
    if "pelvis" not in imus:
        raise InputError("one of the IMUs must be on the pelvis or the lower back; name it 'pelvis'")
    sites = sorted(map(SITES.index, imus))
    checked = [_checked(SITES[site], imus[SITES[site]]) for site in sites]
    start, end = max(stamp[0] for stamp, _ in checked), min(stamp[-1] for stamp, _ in checked)
    if end - start < _SHORTEST:
        raise InputError(f"the IMUs' stamps have {max(end - start, 0):.1f} s in common; give them on one clock")

    # Means between the edges, since single samples of a faster sensor would alias.
    edges = np.arange(0, end - start, 1 / WORN_RATE)
    means = []
    for stamp, readings in checked:
        integral = cumulative_trapezoid(readings, stamp - start, axis=0, initial=0)
        means.append(WORN_RATE * np.diff(make_interp_spline(stamp - start, integral)(edges), axis=0))
    gyro, accel = np.split(np.stack(means, axis=1), 2, axis=2)
    return WornSignals(sites, start + edges[1:] - 0.5 / WORN_RATE, gyro, accel)


def _checked(site: str, imu: WornImu) -> tuple[np.ndarray, np.ndarray]:
    """Rising stamps and rows of rate and force, without repeated samples or those that are not numbers."""
    stamp, gyro, accel = (np.asarray(values, float) for values in imu)
    if stamp.ndim != 1 or not gyro.shape == accel.shape == (len(stamp), 3):
        raise InputError(f"the {site} IMU has shapes {stamp.shape}, {gyro.shape}, {accel.shape}; give (n,) and (n, 3)")
    readings = np.hstack([gyro, accel])
    is_finite = np.isfinite(stamp) & np.isfinite(readings).all(axis=1)
    stamp, rows = np.unique(stamp[is_finite], return_index=True)
    readings, steps = readings[is_finite][rows], np.diff(stamp)

    if len(stamp) < _SHORTEST * _SLOWEST_RATE:
        raise InputError(f"the {site} IMU has only {len(stamp)} samples with stamps of their own; give a few seconds")
    if steps.mean() > 1 / _SLOWEST_RATE and np.median(steps) > 1 / _SLOWEST_RATE:
        raise InputError(
            f"the {site} IMU's stamps are {np.median(steps):.3g} apart; give seconds, at {_SLOWEST_RATE:.0f} Hz or more"
        )
    if steps.max() > _LONGEST_GAP:
        at = stamp[steps.argmax()] - stamp[0]
        raise InputError(f"the {site} IMU has no data for {steps.max():.2f} s after {at:.1f} s; give an unbroken part")
    rate, force = np.linalg.norm(readings.reshape(-1, 2, 3), axis=2).T
    if not _GRAVITY_RANGE[0] < np.median(force) < _GRAVITY_RANGE[1]:
        raise InputError(f"the {site} IMU's accelerometer reads about {np.median(force):.3g}; give m/s², with gravity")
    if np.quantile(rate, 0.999) > (_FASTEST_TRUNK if site in ("pelvis", "head") else _FASTEST_LIMB):
        raise InputError(f"the {site} IMU's gyro reads up to {rate.max():.0f}; give rad/s, not degrees")
    return stamp, readings
