"""The support: the point of the feet that rests, seen from the IMU, as a linear function of the calibration."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from g1_inertial_encoder.core.block import Block
from g1_inertial_encoder.core.body.calibration import JOINT_PARAMETERS, MOUNTING
from g1_inertial_encoder.core.body.joint_errors import JointErrors, JointSignals
from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.body.sites import FEET
from g1_inertial_encoder.core.encoder.frames import FEET_POSES, FEET_POSITIONS
from g1_inertial_encoder.core.encoder.stance import Frames
from g1_inertial_encoder.core.encoder.stance_model import Stance
from g1_inertial_encoder.core.rotations import cross, skew


@dataclass
class Points(Block):
    """In the gyro frame. Each is `nominal + jacobian @ calibration.vector`."""

    nominal: np.ndarray  # (n, 3)
    jacobian: np.ndarray  # (n, 3, parameters)


def supports(frames: Frames, signals: JointSignals, body: Body, joint_errors: JointErrors) -> tuple[Points, Points]:
    """For each frame but the first: its support, and the handover, by which the support moved over the ground.

    A handover is the way from the old support to the new one, both in the earlier frame, plus any slip since.
    """
    count, weights = len(frames) - 1, frames.stance[:, Stance.SUPPORT]
    rows = np.concatenate([np.arange(1, count + 1), np.arange(count)])
    weights = np.concatenate([weights[1:], weights[1:] - weights[:-1]])
    points = points_on_feet(frames, signals, body, joint_errors, rows, weights)
    support, handover = points[:count], points[count:]
    support.nominal += frames.stance[1:, Stance.SUPPORT_SHIFT]
    handover.nominal += frames.stance[1:, Stance.SLIP]
    return support, handover


def points_on_feet(
    frames: Frames, signals: JointSignals, body: Body, joint_errors: JointErrors, rows: np.ndarray, weights: np.ndarray
) -> Points:
    """The weighted sums (n, 8) of the columns of the feet's poses, in those rows of the frames.

    A joint that reads too much by e has moved a point r by e (linear + angular x r), which is its screw.
    """
    rotation = frames.rotation[rows]
    of_each_foot = (frames.vectors[rows, :, FEET_POSES] * weights[:, None]).reshape(-1, 3, len(FEET), 4).sum(axis=3)
    nominal = of_each_foot.sum(axis=2)

    moved_by = body.moved_by[FEET, :]
    screws = rotation[:, None] @ body.joint_screws(frames.joints)[rows]
    shares = weights[:, None, FEET_POSITIONS] @ moved_by
    per_radian = screws[:, 0] * shares + cross(screws[:, 1], of_each_foot @ moved_by)
    to_joints = joint_errors.to_parameters(per_radian[:, :, None] * signals.values[rows, None])

    jacobian = np.zeros((len(rows), 3, JOINT_PARAMETERS.start + to_joints.shape[2]))
    jacobian[:, :, MOUNTING] = skew(nominal) @ rotation
    jacobian[:, :, JOINT_PARAMETERS] = -to_joints
    return Points(nominal, jacobian)
