"""What can be said of a stretch in which the sensors told nothing."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pinocchio as pin

from g1_inertial_encoder.core.health.screen import SATURATION
from g1_inertial_encoder.core.rotations import to_matrix
from g1_inertial_encoder.core.samples import Samples
from g1_inertial_encoder.core.strapdown import own_attitude

_LONGEST_TURN = 0.2  # s for which a turn rate is taken to go on
_LONGEST_DOUBT = 3.0  # s; a longer break can leave no less known


@dataclass
class Break:
    cause: str
    turn: np.ndarray  # (3, 3) of the IMU
    turn_sigma: float
    velocity_sigma: float


def bridge(before: Samples, after: Samples, cause: str) -> Break:
    """From the last sample of `before` to the first of `after`."""
    seconds, start, end = after.time[0] - before.time[-1], own_attitude(before), after.orientation[0]
    doubted = min(seconds, _LONGEST_DOUBT)
    if start is not None and abs(end @ end - 1) < 0.01:
        turn, turn_sigma = start.T @ to_matrix(end), 0.003 + 0.01 * doubted
    else:
        turn = pin.exp3(0.5 * (before.gyro[-1] + after.gyro[0]) * min(seconds, _LONGEST_TURN))
        turn_sigma = 0.01 + 0.3 * doubted
    return Break(cause, turn, turn_sigma, 2.0 if cause == SATURATION else min(2.0, 2.5 * seconds))
