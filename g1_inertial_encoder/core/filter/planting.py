"""Decides when both feet are planted, and holds the filter to them while they are."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from g1_inertial_encoder.core.encoder.stance import Frames
from g1_inertial_encoder.core.filter.kalman import KalmanFilter
from g1_inertial_encoder.core.filter.measurements.planted_feet import place_and_heading, planted_feet
from g1_inertial_encoder.core.filter.state import Error
from g1_inertial_encoder.core.filter.tuning import Tuning

_UNKNOWN = 100.0  # m and rad
_FOOT_SIZE = np.array([0.1, 0.1, 0.1, 1.0])  # m at which a foot's turn counts like its shift


class Planting:
    """Planted feet both touch the ground, and keep their pose relative to each other."""

    def __init__(self, tuning: Tuning) -> None:
        self._tuning = tuning
        self.is_planted = False
        self._quiet_tokens = 0
        self._disagreement = 0.0  # the most since they were planted
        self._first_feet = self._first_relative = np.zeros((3, 4))  # when they were planted

    def lift(self) -> None:
        self.is_planted, self._quiet_tokens = False, 0

    def take(self, kalman: KalmanFilter, frames: Frames) -> None:
        """Once for each token, with the frames that it spans."""
        tuning = self._tuning
        if frames.contact.min() < 0.5:
            return self.lift()
        earlier, relative = (_right_from_left(feet) for feet in frames.feet[[0, -1]])
        stirring = _distance(relative, earlier)
        if stirring > tuning.planted_stirring:
            return self.lift()
        self._quiet_tokens += 1
        if not self.is_planted:
            if self._quiet_tokens >= tuning.planting_tokens:
                self._plant(kalman, relative)
            return None

        # The kinematics' errors change with the posture, and the feet's relative pose shows by how much.
        feet = frames.feet[-1]
        disagreement, moved = _distance(relative, self._first_relative), abs(feet - self._first_feet)[:, 3::4].max()
        if disagreement > tuning.planted_drift:
            return self.lift()
        if disagreement > self._disagreement:  # feet that creep against each other turn together too, by about as much
            crept = math.sqrt(disagreement**2 - self._disagreement**2)
            kalman.inflate(Error.PLANT_HEADING, tuning.creep_turn * crept)
            self._disagreement = disagreement
        place_sigma = math.hypot(tuning.plant_noise, disagreement, tuning.plant_posture_share * moved)
        measurement = planted_feet(kalman.state, place_sigma, tuning.plant_heading_noise * place_sigma)
        if kalman.distance(*measurement) > tuning.plant_gate:
            return self.lift()
        kalman.update(*measurement)
        return None

    def _plant(self, kalman: KalmanFilter, relative: np.ndarray) -> None:
        tuning, (place, heading) = self._tuning, place_and_heading(kalman.state)
        kalman.state = replace(kalman.state, plant=place, plant_heading=heading)
        kalman.forget(slice(Error.PLANT.start, Error.PLANT_HEADING + 1), _UNKNOWN)
        kalman.update(*planted_feet(kalman.state, tuning.plant_noise, tuning.plant_heading_noise * tuning.plant_noise))
        self.is_planted, self._first_feet, self._first_relative = True, kalman.state.now.feet, relative
        self._disagreement = 0.0


def _right_from_left(feet: np.ndarray) -> np.ndarray:
    """(3, 4) the right foot's pose in the left one's frame."""
    right = feet[:, 4:].copy()
    right[:, 3] -= feet[:, 3]
    return feet[:, :3].T @ right


def _distance(pose: np.ndarray, other: np.ndarray) -> float:
    difference = (pose - other) * _FOOT_SIZE
    return math.sqrt(np.vdot(difference, difference))
