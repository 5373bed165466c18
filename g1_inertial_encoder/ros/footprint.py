"""base_footprint (REP 120): level, midway between the feet, as low as the lower sole, with the pelvis's heading."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from g1_inertial_encoder.core.body import Body
from g1_inertial_encoder.core.rotations import to_matrix, to_quaternions
from g1_inertial_encoder.core.sites import FEET
from g1_inertial_encoder.core.states import States

SPAN = 0.5  # s over which the velocity is taken: about a step, as the feet move in turns


@dataclass
class Footprint:
    position_in_base: np.ndarray
    orientation_in_base: np.ndarray
    position: np.ndarray  # in odom, with z at 0
    orientation: np.ndarray
    velocity: np.ndarray  # on the footprint's axes
    angular_velocity: np.ndarray


class FootprintTracker:
    def __init__(self) -> None:
        self._recent: deque[tuple[float, np.ndarray, float]] = deque()  # stamp, position, unwrapped yaw

    def follow(self, body: Body, joints: np.ndarray, state: States) -> Footprint:
        """From one state, and the joint angles at its stamp."""
        rotation = to_matrix(state.orientation)
        soles = body.site_poses(joints[None])[0, list(FEET)] @ [0, 0, -body.profile.sole_depth, 1]
        left, right = (soles @ body.imu_in_base[:3, :3].T + body.imu_in_base[:3, 3]) @ rotation.T
        offset = (left + right) / 2
        offset[2] = min(left[2], right[2])

        forward = rotation @ body.profile.forward
        yaw = math.atan2(forward[1], forward[0])
        if self._recent:
            yaw += math.tau * round((self._recent[-1][2] - yaw) / math.tau)
        position, orientation = (state.position + offset) * [1, 1, 0], _turn(yaw)

        stamp = float(state.stamp)
        self._recent.append((stamp, position, yaw))
        while len(self._recent) > 1 and stamp - self._recent[1][0] >= SPAN:
            self._recent.popleft()
        then, was_at, old_yaw = self._recent[0]
        span = max(stamp - then, SPAN)
        velocity = (position - was_at) / span @ to_matrix(_turn((yaw + old_yaw) / 2))
        in_base = offset @ rotation, to_quaternions((rotation.T @ to_matrix(orientation))[None])[0]
        return Footprint(*in_base, position, orientation, velocity, np.array([0, 0, (yaw - old_yaw) / span]))


def _turn(yaw: float) -> np.ndarray:
    return np.array([0, 0, math.sin(yaw / 2), math.cos(yaw / 2)])
