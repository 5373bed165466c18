"""base_footprint (REP 120): level, midway between the feet, as low as the lower sole, with the pelvis's heading."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.body.sites import FEET
from g1_inertial_encoder.core.rotations import to_matrix, to_quaternions
from g1_inertial_encoder.core.states import States

STEP_PERIOD = 0.35  # s; the pelvis surges and twists once a step, and sways sideways once in two
_SWAY_SECONDS = 0.7  # over which the instant's twist is compared with the mean
_PLANAR = [0, 1, 5]  # in a twist


@dataclass
class Footprint:
    position_in_base: np.ndarray
    orientation_in_base: np.ndarray
    position: np.ndarray  # in odom, with z at 0
    orientation: np.ndarray
    velocity: np.ndarray  # on the footprint's axes
    angular_velocity: np.ndarray
    twist_covariance: np.ndarray  # of that mean, as an estimate of the instant's twist


class FootprintTracker:
    def __init__(self) -> None:
        self._means = _Mean(STEP_PERIOD), _Mean(2 * STEP_PERIOD), _Mean(STEP_PERIOD)
        self._sway = _Mean(_SWAY_SECONDS), _Mean(_SWAY_SECONDS), _Mean(_SWAY_SECONDS)  # squared

    def follow(self, body: Body, joints: np.ndarray, state: States) -> Footprint:
        """From one state, and the joint angles at its stamp."""
        rotation = to_matrix(state.orientation)
        soles = body.site_poses(joints[None])[0, list(FEET)] @ [0, 0, -body.profile.sole_depth, 1]
        left, right = (soles @ body.imu_in_base[:3, :3].T + body.imu_in_base[:3, 3]) @ rotation.T
        offset = (left + right) / 2
        offset[2] = min(left[2], right[2])

        forward = rotation @ body.profile.forward
        yaw = math.atan2(forward[1], forward[0])
        orientation = np.array([0, 0, math.sin(yaw / 2), math.cos(yaw / 2)])
        in_base = rotation.T @ to_matrix(orientation)

        # The feet move in turns, so the footprint's own velocity pulses. On average it is the pelvis's.
        level = *(state.velocity @ in_base)[:2], rotation[2] @ state.angular_velocity
        ahead, aside, turning = (mean.add(state.stamp, value) for mean, value in zip(self._means, level))
        sway = np.subtract(level, [ahead, aside, turning]) ** 2
        usual_sway = np.array([mean.add(state.stamp, value) for mean, value in zip(self._sway, sway)])
        to_level = np.kron(np.eye(2), in_base.T)
        covariance = to_level @ state.twist_covariance @ to_level.T
        covariance[_PLANAR, _PLANAR] += usual_sway
        return Footprint(
            position_in_base=offset @ rotation,
            orientation_in_base=to_quaternions(in_base[None])[0],
            position=(state.position + offset) * [1, 1, 0],
            orientation=orientation,
            velocity=np.array([ahead, aside, 0]),
            angular_velocity=np.array([0, 0, turning]),
            twist_covariance=covariance,
        )


class _Mean:
    """Of the values of the last `span` seconds."""

    def __init__(self, span: float) -> None:
        self._span, self._sum = span, 0.0
        self._recent: deque[tuple[float, float]] = deque()

    def add(self, stamp: float | np.ndarray, value: float) -> float:
        self._recent.append((float(stamp), value))
        self._sum += value
        while not 0 <= stamp - self._recent[0][0] < self._span:
            self._sum -= self._recent.popleft()[1]
        return self._sum / len(self._recent)
