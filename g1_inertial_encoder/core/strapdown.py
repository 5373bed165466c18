"""The raw IMU, integrated once for everything downstream."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from g1_inertial_encoder.core.rotations import EYE, chain, exp, to_matrix
from g1_inertial_encoder.core.samples import Samples

GRAVITY = 9.81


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
    integrals = before.integrals[-1] + ((rates[1:] + rates[:-1]) * half_steps[:, None]).cumsum(axis=0)
    return Track(**vars(samples), rotation=rotation[1:], integrals=integrals)


def own_attitude(samples: Samples) -> np.ndarray | None:
    """By the IMU's own quaternion at the last sample, unless it has none or only repeats a placeholder."""
    last = samples.orientation[-1]
    return to_matrix(last) if abs(last @ last - 1) < 0.01 and (last != samples.orientation[0]).any() else None
