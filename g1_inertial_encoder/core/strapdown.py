"""The raw IMU, integrated once for everything downstream."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from g1_inertial_encoder.core.rotations import EYE, chain, exp, to_matrix
from g1_inertial_encoder.core.samples import Samples

GRAVITY = 9.81
_EVEN_WITHIN = 1e-8  # s


@dataclass
class Track(Samples):
    """Samples with their integrals. The gyro frame is the IMU's first frame, carried on by the raw gyro."""

    rotation: np.ndarray  # (n, 3, 3) from the IMU to the gyro frame
    integrals: np.ndarray  # (n, 3, 4) over time of [rotation | rotation @ accel]; the first part applies biases later


def begin(samples: Samples, rotation: np.ndarray = EYE) -> Track:
    """The first sample, with nothing integrated yet."""
    return Track(**vars(samples[:1]), rotation=rotation[None], integrals=np.zeros((1, 3, 4)))


def integrate(samples: Samples, before: Track | None = None) -> Track:
    """Carry on from the last row of `before`, or start a new gyro frame."""
    before = before or begin(samples)
    time = np.concatenate([before.time[-1:], samples.time])
    gyro = np.concatenate([before.gyro[-1:], samples.gyro])
    accel = np.concatenate([before.accel[-1:], samples.accel])
    half_steps = 0.5 * (time[1:] - time[:-1])[:, None]
    rotation = chain(np.concatenate([before.rotation[-1:], exp((gyro[1:] + gyro[:-1]) * half_steps)]))
    rates = np.concatenate([rotation, rotation @ accel[:, :, None]], axis=2)
    gains = (rates[1:] + rates[:-1]) * half_steps[:, None]
    bends = _bends(before, samples)
    if bends is not None:
        gains[:, :, 3:] += rotation[:-1] @ bends[:, :, None]
    return Track(**vars(samples), rotation=rotation[1:], integrals=before.integrals[-1] + gains.cumsum(axis=0))


def _bends(before: Track, samples: Samples) -> np.ndarray | None:
    """What the trapezoid rule misses of each step's gain in velocity, where a lost sample makes the steps uneven.

    Between even steps its errors cancel. Without this, losing a fifth of the samples adds half to the error.
    """
    rows = [max(-2, -len(before)), -1]
    time = np.concatenate([before.time[rows], samples.time])
    steps = time[1:] - time[:-1]
    uneven = steps[1:] - steps[:-1]
    if abs(uneven).max() < _EVEN_WITHIN:
        return None
    accel = np.concatenate([before.accel[rows], samples.accel])
    slopes = (accel[1:] - accel[:-1]) / np.maximum(steps, 5e-4)[:, None]
    return (steps[1:, None] * slopes[:-1] + steps[:-1, None] * slopes[1:]) * uneven[:, None] / 12


def own_attitude(samples: Samples) -> np.ndarray | None:
    """By the IMU's own quaternion at the last sample, unless it has none or only repeats a placeholder."""
    last = samples.orientation[-1]
    return to_matrix(last) if abs(last @ last - 1) < 0.01 and (last != samples.orientation[0]).any() else None
