"""The raw IMU, integrated once for everything downstream."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from g1_inertial_encoder.core.rotations import EYE, chain, exp, to_matrix
from g1_inertial_encoder.core.samples import Samples

GRAVITY = 9.81
_EVEN_WITHIN = 1e-8  # s


@dataclass
class InertialTrack(Samples):
    """Samples with their integrals. The gyro frame is the IMU's first frame, carried on by the raw gyro."""

    rotation: np.ndarray  # (n, 3, 3) from the IMU to the gyro frame
    integrals: np.ndarray  # (n, 3, 4) over time of [rotation | rotation @ accel]; the first part applies biases later


def begin(samples: Samples, rotation: np.ndarray = EYE) -> InertialTrack:
    """The first sample, with nothing integrated yet."""
    return InertialTrack(**vars(samples[:1]), rotation=rotation[None], integrals=np.zeros((1, 3, 4)))


def integrate(samples: Samples, before: InertialTrack | None = None) -> InertialTrack:
    """Carry on from the last row of `before`, or start a new gyro frame."""
    before = before or begin(samples)
    # One sample further back than the first step needs, or the same one twice where there is no other.
    tail = slice(-2, None) if len(before) > 1 else [0, 0]
    time = np.concatenate([before.time[tail], samples.time])
    accel = np.concatenate([before.accel[tail], samples.accel])
    gyro = np.concatenate([before.gyro[-1:], samples.gyro])
    steps = (time[1:] - time[:-1])[:, None]
    half_steps = 0.5 * steps[1:]
    rotation = chain(np.concatenate([before.rotation[-1:], exp((gyro[1:] + gyro[:-1]) * half_steps)]))
    rates = np.concatenate([rotation, rotation @ accel[1:, :, None]], axis=2)
    gains = (rates[1:] + rates[:-1]) * half_steps[:, None]
    uneven = steps[1:] - steps[:-1]
    if np.vdot(uneven, uneven) > _EVEN_WITHIN**2:
        # The trapezoid rule's errors cancel only between even steps, and a lost sample must not look like a push.
        slopes = (accel[1:] - accel[:-1]) / np.maximum(steps, 5e-4)
        missed = (steps[1:] * slopes[:-1] + steps[:-1] * slopes[1:]) * uneven / 12
        gains[:, :, 3:] += rotation[:-1] @ missed[:, :, None]
    return InertialTrack(**vars(samples), rotation=rotation[1:], integrals=before.integrals[-1] + gains.cumsum(axis=0))


def own_attitude(samples: Samples) -> np.ndarray | None:
    """By the IMU's own quaternion at the last sample, unless it has none or only repeats a placeholder."""
    last = samples.orientation[-1]
    return to_matrix(last) if abs(last @ last - 1) < 0.01 and (last != samples.orientation[0]).any() else None
