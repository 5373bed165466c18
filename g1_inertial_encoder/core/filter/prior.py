"""What the filter assumes before it has measured anything, and how fast each of its errors walks."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from g1_inertial_encoder.core.body.calibration import Calibration
from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.encoder.frames import FEET_POSES, FEET_POSITIONS
from g1_inertial_encoder.core.encoder.stance import Frames
from g1_inertial_encoder.core.encoder.stance_model import Stance
from g1_inertial_encoder.core.filter.state import Error, State
from g1_inertial_encoder.core.filter.tuning import Tuning
from g1_inertial_encoder.core.rotations import EYE, level_axes

_ANKLE_JOINTS = 2


def first_state(body: Body, now: Frames, up: np.ndarray, calibration: Calibration) -> State:
    """`odom` is level, on the floor under the base, and has its heading. `up` is in the gyro frame."""
    base_axes = now.rotation @ calibration.imu_from_nominal @ body.imu_in_base[:3, :3].T
    odom_from_gyro = level_axes(base_axes, up)
    position = odom_from_gyro @ base_axes @ body.imu_in_base[:3, 3]
    position[2] = body.profile.sole_depth - (up @ now.vectors[:, FEET_POSITIONS]).min()
    return State(
        now=now,
        odom_from_gyro=odom_from_gyro,
        velocity=np.zeros(3),
        position=position,
        foothold=odom_from_gyro @ now.vectors[:, FEET_POSES] @ now.stance[Stance.SUPPORT],
        gyro_bias=np.zeros(3),
        accel_bias=np.zeros(3),
        slow_error=np.zeros(Error.SLOW_ERROR.stop - Error.SLOW_ERROR.start),
        quaternion_frame=EYE,
        quaternion_drift=0.0,
        plant=np.zeros(3),
        plant_heading=0.0,
        floor=0.0,
        calibration=calibration,
    )


def first_covariance(body: Body, tuning: Tuning, has_quaternion: bool = True) -> np.ndarray:
    sigmas = _sigmas_of_calibration(body, tuning)
    sigmas[Error.TILT] = tuning.tilt_sigma if has_quaternion else tuning.tilt_sigma_without_quaternion
    sigmas[Error.VELOCITY] = tuning.velocity_sigma
    sigmas[Error.FOOTHOLD] = tuning.foothold_sigma
    sigmas[Error.GYRO_BIAS] = tuning.gyro_bias_sigma
    sigmas[Error.ACCEL_BIAS] = tuning.accel_bias_sigma
    sigmas[Error.SLOW_ERROR] = 1.0
    sigmas[Error.FLOOR] = tuning.foothold_sigma
    sigmas[Error.QUATERNION_DRIFT] = tuning.quaternion_drift_sigma

    correlations = np.eye(len(sigmas))
    backlashes = slice(-len(body.joint_kinds), None)
    correlations[backlashes, backlashes] = correlations[backlashes, backlashes].clip(min=tuning.shared_backlash)
    return sigmas[:, None] * correlations * sigmas


def walk_variances(body: Body, tuning: Tuning) -> np.ndarray:
    """What each error's variance gains in a second."""
    walks = tuning.calibration_walk * _sigmas_of_calibration(body, tuning)
    walks[Error.GYRO_BIAS] = tuning.gyro_bias_walk
    walks[Error.ACCEL_BIAS] = tuning.accel_bias_walk
    walks[Error.QUATERNION_FRAME] = tuning.quaternion_tilt_walk
    walks[Error.QUATERNION_HEADING] = tuning.quaternion_heading_walk
    walks[Error.QUATERNION_DRIFT] = tuning.quaternion_drift_walk
    return walks**2


def alignment(body: Body) -> np.ndarray:
    """The places in the error state of how the IMU is aligned with the legs, in axes and in time."""
    ideal = Calibration.ideal(body)
    marked = replace(ideal, mounting=ideal.mounting + 1, zeros=ideal.zeros + 1, accel_delay=1.0)
    return Error.CALIBRATION.start + np.flatnonzero(marked.vector)


def calibration_sigmas(body: Body, tuning: Tuning) -> Calibration:
    """How far each parameter is expected to lie from an ideal robot's."""
    kinds = len(body.joint_kinds)
    flex = np.full(kinds, tuning.flex_sigma)
    flex[-_ANKLE_JOINTS:] = tuning.ankle_flex_sigma
    return Calibration(
        mounting=np.full(3, tuning.mounting_sigma),
        accel_delay=tuning.accel_delay_sigma,
        quaternion_delay=tuning.quaternion_delay_sigma,
        joint_delay=tuning.joint_delay_sigma,
        zeros=np.full(len(body.leg_joints), tuning.zero_sigma),
        flex=flex,
        backlash=np.full(kinds, tuning.backlash_sigma),
    )


def _sigmas_of_calibration(body: Body, tuning: Tuning) -> np.ndarray:
    """In the layout of the error state, with 0 for all else."""
    return np.concatenate([np.zeros(Error.CALIBRATION.start), calibration_sigmas(body, tuning).vector])
