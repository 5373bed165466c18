"""The part of a run's states that scoring and the report need, small enough to keep for hours."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from g1_inertial_encoder.core.block import Block
from g1_inertial_encoder.core.states import States


@dataclass
class Track(Block):
    """As in States, with the diagonals of the covariances."""

    stamp: np.ndarray
    position: np.ndarray
    orientation: np.ndarray
    velocity: np.ndarray
    angular_velocity: np.ndarray
    velocity_variance: np.ndarray
    pose_variance: np.ndarray
    contact: np.ndarray
    status: np.ndarray

    @classmethod
    def of(cls, states: States) -> Track:
        return cls(
            states.stamp,
            states.position,
            states.orientation,
            states.velocity,
            states.angular_velocity,
            states.twist_covariance.diagonal(axis1=1, axis2=2)[:, :3].astype(np.float32),
            states.pose_covariance.diagonal(axis1=1, axis2=2).astype(np.float32),
            states.contact.astype(np.float32),
            states.status.astype(np.int8),
        )
