"""Moving the origin of `odom`. It turns about the vertical only, so it stays level."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
import pinocchio as pin

from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.encoder.frames import FEET_POSITIONS
from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.core.filter.base import Base
from g1_inertial_encoder.core.filter.kalman import Prediction
from g1_inertial_encoder.core.filter.state import Error, State
from g1_inertial_encoder.core.rotations import EYE, is_unit, level_axes, to_matrix

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_UP = EYE[2]
_PLACE_AND_HEADING = [0, 1, 2, 5]  # in a pose's covariance
_FURTHEST = 1e8  # m


@dataclass(frozen=True)
class Origin:
    """The pose that the base is to have in the new `odom`."""

    position: np.ndarray | None = None  # None puts the origin on the floor under it
    heading: float = 0.0
    covariance: np.ndarray = field(default_factory=lambda: np.zeros((4, 4)))  # of those

    @property
    def is_under_robot(self) -> bool:
        return self.position is None

    @classmethod
    def of(cls, position: ArrayLike, orientation: ArrayLike, covariance: ArrayLike | None) -> Origin:
        place, quaternion = np.array(position, float), np.array(orientation, float)
        if place.shape != (3,) or not (abs(place) < _FURTHEST).all():
            raise InputError(f"the pose's position is {place.tolist()}; give x, y and z in metres")
        if quaternion.shape != (4,) or not is_unit(quaternion):
            raise InputError(f"the pose's orientation is {quaternion.tolist()}; give a unit quaternion x y z w")
        spread = np.zeros(36) if covariance is None else np.array(covariance, float)
        if spread.size != 36 or not np.isfinite(spread).all():
            raise InputError("the pose's covariance must have 6 by 6 finite numbers, position first")
        spread = spread.reshape(6, 6)[np.ix_(_PLACE_AND_HEADING, _PLACE_AND_HEADING)]
        if np.linalg.eigvalsh(spread + spread.T).min() < -1e-9:
            raise InputError("the pose's covariance is not positive semi-definite; give zeros for an exact pose")
        return cls(place, heading_of(to_matrix(quaternion)), 0.5 * (spread + spread.T))


def heading_of(attitude: np.ndarray) -> float:
    x, y, _ = level_axes(attitude, _UP)[0]
    return math.atan2(y, x)


def moved(state: State, body: Body, origin: Origin) -> Prediction:
    """The same state in the new frame, where its position and heading have only the errors that `origin` gives."""
    base = Base(state, body.imu_in_base)
    angle = origin.heading - heading_of(base.attitude)
    turn, position = pin.exp3(angle * _UP), origin.position
    if position is None:
        lower_foot = (state.odom_from_gyro[2] @ state.now.vectors[:, FEET_POSITIONS]).min()
        position = (base.position[2] - state.position[2] - lower_foot + body.profile.sole_depth) * _UP
    shift = position - turn @ base.position
    new_state = replace(
        state,
        odom_from_gyro=turn @ state.odom_from_gyro,
        velocity=turn @ state.velocity,
        position=turn @ state.position + shift,
        foothold=turn @ state.foothold,
        quaternion_frame=state.quaternion_frame @ turn.T,
        plant=turn @ state.plant + shift,
        plant_heading=state.plant_heading + angle,
        floor=state.floor + shift[2],
    )

    # How the errors change if everything is misplaced or turned as one, which no sensor can see
    as_one = np.zeros((state.error_size, 4))
    as_one[Error.POSITION, :3] = as_one[Error.PLANT, :3] = EYE
    as_one[Error.FLOOR, 2] = as_one[Error.HEADING, 3] = as_one[Error.PLANT_HEADING, 3] = 1.0
    as_one[Error.QUATERNION_HEADING, 3] = -1.0

    turning = np.eye(state.error_size)
    for part in (Error.ATTITUDE, Error.VELOCITY, Error.POSITION, Error.FOOTHOLD, Error.QUATERNION_FRAME, Error.PLANT):
        turning[part, part] = turn
    old_errors = np.vstack([turning[Error.POSITION], turning[Error.HEADING]])
    return Prediction(new_state, turning - as_one @ old_errors, as_one @ origin.covariance @ as_one.T)
