"""Two feet that stay planted keep their place and their heading. The filter remembers both.

    position + odom_from_gyro @ (the point between the feet) = plant
    the heading of odom_from_gyro @ (the feet's forward axis) = plant_heading

So the pelvis may sway and twist above them, and what the gyro reads beyond that is its bias.
"""

from __future__ import annotations

import math

import numpy as np

from g1_inertial_encoder.core.encoder.frames import FEET_FORWARDS, FEET_POSITIONS
from g1_inertial_encoder.core.filter.kalman import Measurement
from g1_inertial_encoder.core.filter.state import Error, State
from g1_inertial_encoder.core.rotations import EYE, skew

_PLACE_ROWS, _HEADING_ROW = slice(0, 3), 3


def place_and_heading(state: State) -> tuple[np.ndarray, float]:
    """Of the two feet together, in odom."""
    between, forward = _between_and_forward(state)
    return state.position + between, math.atan2(forward[1], forward[0])


def planted_feet(state: State, place_sigma: float, heading_sigma: float) -> Measurement:
    between, (x, y, z) = _between_and_forward(state)
    residual = np.empty(4)
    residual[_PLACE_ROWS] = state.plant - state.position - between
    residual[_HEADING_ROW] = math.remainder(state.plant_heading - math.atan2(y, x), math.tau)

    H = np.zeros((4, state.error_size))
    H[_PLACE_ROWS, Error.POSITION], H[_PLACE_ROWS, Error.PLANT] = EYE, -EYE
    H[_PLACE_ROWS, Error.ATTITUDE] = -skew(between)
    H[_HEADING_ROW, Error.TILT] = -z / (x * x + y * y) * np.array([x, y])
    H[_HEADING_ROW, Error.HEADING], H[_HEADING_ROW, Error.PLANT_HEADING] = 1.0, -1.0
    return Measurement(residual, H, np.diag(np.square([place_sigma] * 3 + [heading_sigma])))


def _between_and_forward(state: State) -> tuple[np.ndarray, np.ndarray]:
    vectors = state.odom_from_gyro @ state.now.vectors
    return 0.5 * vectors[:, FEET_POSITIONS].sum(axis=1), vectors[:, FEET_FORWARDS].sum(axis=1)
