"""What comes out of the estimator."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from g1_inertial_encoder.core.block import Block


class Status(IntEnum):
    INITIALISING = 0
    OK = 1
    DEGRADED = 2
    LOST = 3


@dataclass
class States(Block):
    """States of the base frame's origin, one per row. `states[-1]` is the newest, without the first axis."""

    stamp: np.ndarray  # (n,) s
    position: np.ndarray  # (n, 3) m in odom
    orientation: np.ndarray  # (n, 4) x y z w, base to odom
    velocity: np.ndarray  # (n, 3) m/s in the base frame
    angular_velocity: np.ndarray  # (n, 3) rad/s in the base frame
    projected_gravity: np.ndarray  # (n, 3) unit vector in the base frame; (0, 0, -1) when upright
    pose_covariance: np.ndarray  # (n, 6, 6) position, then rotation, on the axes of odom
    twist_covariance: np.ndarray  # (n, 6, 6) linear, then angular, on the axes of the base
    contact: np.ndarray  # (n, 2) the probability that the left foot, and the right, touches the ground
    status: np.ndarray  # (n,) values of Status
    reason: np.ndarray  # (n,) why the status is not OK, or ""

    def __bool__(self) -> bool:
        """Whether there is a state. A single one has no length."""
        return bool(self.stamp.size)

    @classmethod
    def none(cls) -> States:
        shapes = (), (3,), (4,), (3,), (3,), (3,), (6, 6), (6, 6), (2,)
        numbers = [np.empty((0, *shape)) for shape in shapes]
        return cls(*numbers, *[np.empty(0, int), np.empty(0, object)])
