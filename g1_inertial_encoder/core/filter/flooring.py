"""Decides where the floor is level, and holds the filter's height to it there."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.body.sites import FEET, sole_points
from g1_inertial_encoder.core.encoder.frames import FEET_POSES
from g1_inertial_encoder.core.encoder.stance import Frames
from g1_inertial_encoder.core.encoder.tokenizer import Token
from g1_inertial_encoder.core.encoder.transport import RATE, RELATIVE_POSITION
from g1_inertial_encoder.core.filter.kalman import KalmanFilter
from g1_inertial_encoder.core.filter.measurements.level_floor import level_floor
from g1_inertial_encoder.core.filter.state import Error
from g1_inertial_encoder.core.filter.tuning import Tuning

_UNKNOWN = 100.0  # m
_NORMAL = 2  # among a foot's axes
_LOADED = 0.8  # the probability of contact
_FEWEST_FOOTFALLS = 4
_LEAST_SPEED = 0.02  # m/s that stepping on the spot counts for, so that a line can be fitted
_LYING_HEIGHT, _LYING_RATE = 0.4, 0.5  # m and rad/s at most


class Flooring:
    """The heights of loaded soles are collected over a stretch of the path, which is then judged as a whole.

    One step cannot tell a ramp of 3° from the kinematics' errors, but a few can. A stretch that is not level is
    left as the filter found it, and a new floor begins at its end.
    """

    def __init__(self, body: Body, tuning: Tuning) -> None:
        self._heel_and_toe = sole_points(body.profile.sole_depth)[[0, -1]].T
        self._tuning = tuning
        self._stretch: list[tuple[float, ...]] = []  # time, x, y, height above `State.floor`, and the sole's tilt

    def forget_stretch(self) -> None:
        """As the origin has moved."""
        self._stretch = []

    def take(self, kalman: KalmanFilter, frames: Frames) -> None:
        """Once for each token, with the frames that it spans."""
        tuning, state = self._tuning, kalman.state
        is_loaded = frames.contact[-2:].min(axis=0) > _LOADED
        if not is_loaded.any():
            return
        feet = state.now.vectors[:, FEET_POSES].reshape(3, len(FEET), 4)[:, is_loaded]
        soles = feet @ self._heel_and_toe
        foot, end = np.unravel_index((state.odom_from_gyro[2] @ soles.reshape(3, -1)).argmin(), soles.shape[1:])
        point, tilt = soles[:, foot, end], math.hypot(*state.odom_from_gyro[:2] @ feet[:, foot, _NORMAL])
        if tilt > tuning.steepest_loaded_sole:
            return
        x, y, z = state.position + state.odom_from_gyro @ point
        self._stretch.append((float(state.now.time), x, y, z - state.floor, tilt))

        start = self._stretch[0]
        distance = math.hypot(x - start[1], y - start[2])
        is_long = distance >= tuning.floor_stretch or state.now.time - start[0] >= tuning.floor_seconds
        if is_long and len(self._stretch) >= _FEWEST_FOOTFALLS:
            self._judge(kalman, point, distance)

    def lie_down(self, kalman: KalmanFilter, lowest: np.ndarray) -> None:
        """The robot lies on the floor that it stood on, and `lowest` is its lowest site in the gyro frame."""
        measurement = level_floor(kalman.state, lowest, self._tuning.lying_sigma)
        if kalman.distance(*measurement) < self._tuning.outlier_gate:
            kalman.update(*measurement)

    def _judge(self, kalman: KalmanFilter, point: np.ndarray, distance: float) -> None:
        tuning, (time, x, y, heights, tilts) = self._tuning, np.transpose(self._stretch)
        self._stretch = []
        along = np.hypot(x - x[0], y - y[0]) + _LEAST_SPEED * (time - time[0])
        slope, first = np.polyfit(along, heights, 1)
        rise = first + slope * along[-1]  # which is steadier than the last foot's own height
        scatter = float(np.std(heights - first - slope * along))
        _, H, R = level_floor(kalman.state, point, math.hypot(tuning.floor_noise, scatter))
        may_be_drift = kalman.distance(np.array([rise]), H, R) < tuning.outlier_gate
        is_level = (
            abs(rise) < max(tuning.steepest_level * distance, tuning.roughest_level)
            and scatter < tuning.roughest_level + tuning.roughness_per_speed * distance / (time[-1] - time[0])
            and tilts.min() < tuning.steepest_sole
            and may_be_drift
        )
        if not is_level:
            kalman.inflate(Error.HEIGHT, may_be_drift * rise)
            kalman.state, rise = replace(kalman.state, floor=kalman.state.floor + rise), 0.0
            kalman.forget(Error.FLOOR, _UNKNOWN)
        kalman.update(np.array([-rise]), H, R)


def lowest_if_lying(token: Token, present: np.ndarray) -> np.ndarray | None:
    """The lowest site in the gyro frame, if the whole body lies flat and still."""
    positions, rate = token.values[-1, :, RELATIVE_POSITION][:, present], token.values[:, :, RATE, 0]
    if np.ptp(positions[2]) > _LYING_HEIGHT or abs(rate).max() > _LYING_RATE:
        return None
    return positions[:, positions[2].argmin()] @ token.level
