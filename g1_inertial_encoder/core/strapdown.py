"""The raw IMU, integrated once for everything downstream."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from g1_inertial_encoder.core.rotations import EYE, chain, exp, is_unit, to_matrix
from g1_inertial_encoder.core.samples import Samples

GRAVITY = 9.81
LONG_STEP = 0.03  # s; the two samples at the ends of a longer step say little about what lies between
_LONGEST_TURN = 0.2  # s for which a turn rate is taken to go on
_SMOOTH_STEP = 0.012  # s; over a shorter step, the acceleration has a slope that means something
_SHORTEST_SLOPE = 5e-4  # s
_EVEN_WITHIN = 1e-8  # s
_PLACEHOLDER = np.array([0.0, 0.0, 0.0, 1.0])


@dataclass
class InertialTrack(Samples):
    """Samples with their integrals. The gyro frame is the IMU's first frame, carried on by the raw gyro."""

    rotation: np.ndarray  # (n, 3, 3) from the IMU to the gyro frame
    integrals: np.ndarray  # (n, 3, 4) over time of [rotation | rotation @ accel]; the first part applies biases later
    roughness: np.ndarray  # (n,) the sum so far of (step x second difference of accel)², which shows ringing


def begin(samples: Samples) -> InertialTrack:
    """The first sample, with nothing integrated yet."""
    return InertialTrack(**vars(samples[:1]), rotation=EYE[None], integrals=np.zeros((1, 3, 4)), roughness=np.zeros(1))


def integrate(samples: Samples, before: InertialTrack | None = None, earlier: Samples | None = None) -> InertialTrack:
    """Carry on from `before`, or start a new gyro frame. If `before` is one row, `earlier` ends just before that."""
    before = begin(samples) if before is None else before
    earlier, last = (before, -2) if len(before.time) > 1 else (earlier or before, -1)
    time = np.concatenate([earlier.time[last, None], before.time[-1:], samples.time])
    accel = np.concatenate([earlier.accel[last, None], before.accel[-1:], samples.accel])
    gyro = np.concatenate([before.gyro[-1:], samples.gyro])
    steps = (time[1:] - time[:-1])[:, None]  # with one before the first that is integrated
    half_steps = 0.5 * steps[1:]
    lengthening = steps[1:] - steps[:-1]
    is_even = np.vdot(lengthening, lengthening) <= _EVEN_WITHIN**2 and steps[0, 0] <= LONG_STEP

    turns = exp((gyro[1:] + gyro[:-1]) * half_steps)
    long_steps = () if is_even else np.flatnonzero(steps[1:] > LONG_STEP)
    for row in long_steps:
        start = samples.orientation[row - 1] if row else before.orientation[-1]
        turns[row] = _turn_across(steps[row + 1, 0], gyro[row : row + 2], start, samples.orientation[row])
    rotation = chain(np.concatenate([before.rotation[-1:], turns]))

    rates = np.concatenate([rotation, rotation @ accel[1:, :, None]], axis=2)
    gains = (rates[1:] + rates[:-1]) * half_steps[:, None]
    if not is_even:
        gains[:, :, 3:] += rotation[:-1] @ _missed_by_trapezoids(steps, accel)[:, :, None]
        gains[long_steps, :, :3] = 0.0  # the sensors' biases had next to no part in them
    integrals = before.integrals[-1] + gains.cumsum(axis=0)
    jumps = accel[1:] - accel[:-1]
    bends = steps[1:] * (jumps[1:] - jumps[:-1])
    roughness = before.roughness[-1] + (bends * bends).sum(axis=1).cumsum()
    return InertialTrack(**vars(samples), rotation=rotation[1:], integrals=integrals, roughness=roughness)


def quaternion_is_live(earlier: np.ndarray, later: np.ndarray) -> bool:
    """Whether two of the IMU's own quaternions are real ones. A placeholder, or a frozen one, never changes."""
    return bool(is_unit(earlier) and is_unit(later) and (earlier != later).any())


def up_by_quaternion(sample: InertialTrack) -> np.ndarray | None:
    """The direction against gravity at one sample, in the gyro frame. None for no quaternion, or the placeholder."""
    if not quaternion_is_live(_PLACEHOLDER, sample.orientation):
        return None
    return sample.rotation @ to_matrix(sample.orientation)[2]


def _turn_across(step: float, gyro: np.ndarray, earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
    """The IMU went on integrating while its samples were lost, so its own quaternion knows best."""
    if quaternion_is_live(earlier, later):
        return to_matrix(earlier).T @ to_matrix(later)
    return exp(gyro.mean(axis=0) * min(step, _LONGEST_TURN))


def _missed_by_trapezoids(steps: np.ndarray, accel: np.ndarray) -> np.ndarray:
    """The trapezoid rule's errors cancel only between even steps, and a lost sample must not look like a push."""
    earlier, later = steps[:-1], steps[1:]
    slopes = (accel[1:] - accel[:-1]) / np.maximum(steps, _SHORTEST_SLOPE)
    is_smooth = np.maximum(earlier, later) < _SMOOTH_STEP
    return is_smooth * (later * slopes[:-1] + earlier * slopes[1:]) * (later - earlier) / 12
