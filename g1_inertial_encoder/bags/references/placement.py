"""A reference's unit, its up direction and its origin on the robot, from what the accelerometer felt.

Take three poses a moment apart, and write D[x] for the change from the first mean rate of x to the second. With h the
time between the two means, and all on the axes of the reference's fixed frame:

    unit D[position] = D[the double integral of the force] + D[the link's origin from the IMU]
                       + D[the link's attitude] lever - h (the IMU's attitude) bias - h g up

This is linear in the lever, the accelerometer's bias and g up.

Footfalls ring at up to some 200 Hz. In a slower stream that aliases, and can outweigh the gait's own pushes.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from g1_inertial_encoder.bags.references.poses import Poses
from g1_inertial_encoder.bags.references.reference import interpolate, longest_step
from g1_inertial_encoder.bags.references.sensed import Sensed
from g1_inertial_encoder.core.rotations import EYE
from g1_inertial_encoder.core.strapdown import GRAVITY

_SPAN = 0.3  # s between two of the poses: most of a step, so that the gait's sway outweighs the reference's noise
_MOST_TRIPLES, FEWEST_TRIPLES = 3000, 10
_LEVER, _BIAS, _GRAVITY = slice(0, 3), slice(3, 6), slice(6, 9)
_PRIOR_SIGMAS = np.repeat([0.3, 0.2, 1e3], 3)  # m, m/s² and m/s²
_LEAST_NOISE, _OUTLIER = 0.002, 4.0  # m/s; times the misfit that most triples stay under
_LASTING = 0.7  # the share of the aliasing that repeats with each step, and so does not average out


class Placement(NamedTuple):
    lever: np.ndarray  # (3,) m on the link's axes
    lever_sigmas: np.ndarray
    up: np.ndarray  # (3,) in the reference's fixed frame
    up_sigma: float  # rad
    misfit: float  # m/s, without the accelerometer's own part


class UnitRange(NamedTuple):
    """The metres in a reference's unit."""

    least: float  # right if its positions are exact, and the accelerometer is noisy or aliased
    most: float  # right if it is the other way round
    sigma: float  # of either, as a share


class Pushes:
    """The triples of a reference whose stamps are on the robot's clock."""

    def __init__(self, poses: Poses, sensed: Sensed) -> None:
        stamp = poses.stamp
        earlier = (stamp.searchsorted(stamp - _SPAN, side="right") - 1).clip(min=0)
        later = stamp.searchsorted(stamp + _SPAN).clip(max=len(stamp) - 1)
        spans = np.array([stamp - stamp[earlier], stamp[later] - stamp])
        is_usable = ((spans > 0.99 * _SPAN) & (spans <= _SPAN + longest_step(stamp))).all(axis=0)
        rows = np.flatnonzero(is_usable & sensed.is_unbroken(stamp[earlier], stamp[later]))
        rows = rows[:: len(rows) // _MOST_TRIPLES + 1]
        self.poses = poses[np.concatenate([earlier[rows], rows, later[rows]])]
        self._spans, self._sensed = spans[:, rows], sensed
        # How many triples overlap one. Gaps bunch them up, so the whole duration does not tell.
        neighbours = stamp[rows].searchsorted(stamp[rows] + _SPAN) - stamp[rows].searchsorted(stamp[rows] - _SPAN)
        self._redundancy = max(1.0, float(neighbours.mean())) if len(rows) else 1.0

    def __len__(self) -> int:
        return self._spans.shape[1]

    def describe(self, link_in_world: Rotation, link_in_imu: Rotation, link_origin: np.ndarray) -> None:
        """With the link's poses at `self.poses`. Call this before the methods below."""
        sensed, middle = self._sensed, slice(len(self), 2 * len(self))
        imu_in_world = link_in_world * link_in_imu.inv()
        world_from_gyro = imu_in_world[middle] * sensed.rotation_at(self.poses.stamp[middle]).inv()
        travel = _integral_at(self.poses.stamp, sensed.stamp, sensed.force_integral)
        self._felt = world_from_gyro.apply(self._bend(travel)) + self._bend(imu_in_world.apply(link_origin))
        self._seen = self._bend(self.poses.position)
        seconds = self._spans.mean(axis=0)[:, None, None]
        parts = self._bend(link_in_world.as_matrix()), -seconds * imu_in_world[middle].as_matrix(), -seconds * EYE
        self._jacobian = np.concatenate(parts, axis=2)

    def unit(self) -> UnitRange:
        """Noise shrinks the weight of whatever explains, and either side may be the noisy one. So each takes a turn."""
        felt, seen = (each - np.median(each, axis=0) for each in (self._felt, self._seen))
        guess = np.linalg.norm(felt, axis=1).mean() / max(np.linalg.norm(seen, axis=1).mean(), 1e-12)
        of_seen, least_sigma = self._weight(guess * self._seen, self._felt)
        of_felt, most_sigma = self._weight(self._felt, guess * self._seen)
        return UnitRange(guess * of_seen, guess / of_felt, max(least_sigma, most_sigma))

    def heading(self) -> float:
        """rad about z that take what was felt to what was seen, for an attitude that is not the reference's own."""
        felt, seen = (each[:, 0] + 1j * each[:, 1] for each in (self._felt, self._seen))
        return float(np.angle(np.vdot(felt - felt.mean(), seen - seen.mean())))

    def placement(self, unit: float, attitude_noise: float, rotation_sigma: float) -> Placement:
        """`attitude_noise` is a share of the reference's turns. It tilts what was felt, and so mimics a lever.

        `rotation_sigma` is that of the link's attitudes. A tilt of those looks like a bias, until the robot turns.
        """
        priors, observed = _PRIOR_SIGMAS.copy(), unit * self._seen - self._felt
        priors[_BIAS] = np.hypot(priors[_BIAS], GRAVITY * rotation_sigma)
        values, covariance, misfit, kept = self._solve(self._jacobian, observed, priors)
        # The part of the misfit that goes with what was felt is the accelerometer's own.
        left, felt = (observed - self._jacobian @ values)[kept], self._felt[kept]
        aliasing = math.sqrt(np.clip(-np.mean(left * (felt - felt.mean(axis=0))), 0, misfit**2))

        up, sigmas = values[_GRAVITY] / np.linalg.norm(values[_GRAVITY]), np.sqrt(covariance.diagonal())
        across = EYE - np.outer(up, up)
        up_sigma = math.sqrt(np.linalg.eigvalsh(across @ covariance[_GRAVITY, _GRAVITY] @ across)[-1]) / GRAVITY
        up_sigma = math.hypot(up_sigma, _LASTING * aliasing / (GRAVITY * _SPAN))
        mimicked = min(attitude_noise, 1.0) ** 2 * GRAVITY * _SPAN**2 / 2
        lever_sigmas = np.hypot(sigmas[_LEVER], math.hypot(mimicked, aliasing * _SPAN))
        return Placement(values[_LEVER], lever_sigmas, up, up_sigma, math.sqrt(misfit**2 - aliasing**2))

    def _weight(self, cause: np.ndarray, effect: np.ndarray) -> tuple[float, float]:
        """Of `cause` in `effect`, beside the lever, the bias and gravity; and its sigma as a share."""
        jacobian = np.concatenate([self._jacobian, cause[:, :, None]], axis=2)
        values, covariance, *_ = self._solve(jacobian, effect, np.append(_PRIOR_SIGMAS, 1e3))
        weight = values[-1] or 1e-12
        return weight, math.sqrt(covariance[-1, -1]) / abs(weight)

    def _bend(self, values: np.ndarray) -> np.ndarray:
        """D of values at `self.poses`."""
        earlier, middle, later = values.reshape(3, len(self), *values.shape[1:])
        first, second = self._spans.reshape(2, -1, *[1] * (values.ndim - 1))
        return (later - middle) / second - (middle - earlier) / first

    def _solve(
        self, jacobian: np.ndarray, observed: np.ndarray, prior_sigmas: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, float, np.ndarray]:
        """Least squares without the outliers. Gives the values, their covariance, the RMS misfit and the inliers."""
        sizes = np.linalg.norm(observed - np.median(observed, axis=0), axis=1)
        kept, noise = sizes <= _OUTLIER * np.quantile(sizes, 0.95), 0.02
        for _ in range(4):
            weighted = jacobian[kept].reshape(-1, len(prior_sigmas)) / (noise**2 * self._redundancy)
            information = weighted.T @ jacobian[kept].reshape(weighted.shape) + np.diag(prior_sigmas**-2.0)
            covariance = np.linalg.inv(information)
            values = covariance @ weighted.T @ observed[kept].ravel()
            misfits = np.linalg.norm(observed - jacobian @ values, axis=1)
            kept = misfits <= _OUTLIER * np.quantile(misfits, 0.8)
            noise = max(math.sqrt(np.mean(misfits[kept] ** 2) / 3), _LEAST_NOISE)
        return values, covariance, noise, kept


def _integral_at(wanted: np.ndarray, stamps: np.ndarray, rates: np.ndarray) -> np.ndarray:
    """Of rates that are straight between their stamps. The integral is not, so it cannot be interpolated."""
    gains = 0.5 * np.diff(stamps)[:, None] * (rates[1:] + rates[:-1])
    integral = np.concatenate([np.zeros((1, 3)), gains.cumsum(axis=0)])
    before = (stamps.searchsorted(wanted, side="right") - 1).clip(min=0)
    mean_rate = 0.5 * (rates[before] + interpolate(wanted, stamps, rates))
    return integral[before] + (wanted - stamps[before])[:, None] * mean_rate
