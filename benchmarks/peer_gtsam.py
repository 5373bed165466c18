"""The classical rival: GTSAM's legged invariant EKF, with kinematics and contact detection around it."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

import gtsam
import numpy as np
import pinocchio as pin
from scipy.spatial.transform import Rotation

from g1_inertial_encoder.bags.recording import Recording
from g1_inertial_encoder.bags.references.reference import interpolate
from g1_inertial_encoder.core.body.sites import FEET, SITES
from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.core.rotations import without_flips
from g1_inertial_encoder.core.samples import Samples
from g1_inertial_encoder.evaluation.track import Track

UPDATE_RATE = 250.0  # Hz at most
RESTING_SPEED = 0.05  # m/s, for contacts from the reference


class Settings(NamedTuple):
    """Of both classical filters. The first four are noise densities. The defaults suit a rigid G1 on a wire."""

    accel_noise: float = 0.088
    gyro_noise: float = 0.0038
    bias_walk: float = 0.036
    foothold_walk: float = 0.0004
    contact_noise: float = 0.015  # m
    ahead: float = 0.057  # m from the ankle to the contact point
    down_force: float = 140.0  # N
    down_share: float = 0.6  # of the load on both feet


RIGID = Settings()


def run_gtsam(recording: Recording, down: np.ndarray, settings: Settings = RIGID) -> Track:
    """`down` is (samples, 2). The filter starts from the reference, and is given the gyro bias that this shows."""
    samples, to_base = recording.samples, recording.body.imu_in_base
    truth, mount, lever = recording.reference.at(samples.stamp), to_base[:3, :3], to_base[:3, 3]
    true_attitude = Rotation.from_quat(truth.orientation) * Rotation.from_matrix(mount)
    steps = np.diff(samples.time, prepend=samples.time[0])
    turned = (true_attitude[:-1].inv() * true_attitude[1:]).as_rotvec().sum(axis=0)
    gyro = samples.gyro - (steps @ samples.gyro - turned) / steps.sum()
    first = true_attitude[0].as_matrix()
    moving = first @ mount.T @ (truth.velocity[0] + np.cross(mount @ gyro[0], lever))
    ekf = _filter(gtsam.NavState(gtsam.Rot3(first), np.zeros(3), moving), settings)

    points, states, was_down = contact_points(recording, settings.ahead), [], [False, False]
    rows = update_rows(samples)
    for before, row in zip([0, *rows], rows):
        for each in range(before + 1, row + 1):
            ekf.predict(gyro[each], samples.accel[each], steps[each])
        ekf.processContacts([_contact(foot, points[row, foot], was_down[foot]) for foot in (0, 1) if down[row, foot]])
        was_down, state = down[row], ekf.estimate()
        states.append(np.c_[state.rotation().matrix(), state.xMatrix()[:, :2]])

    table = np.array(states)
    return base_track(recording, rows, table[:, :, :3], table[:, :, 3], table[:, :, 4], gyro[rows])


def update_rows(samples: Samples) -> np.ndarray:
    return np.arange(0, len(samples), max(1, round(1 / (UPDATE_RATE * np.median(np.diff(samples.time))))))


def base_track(
    recording: Recording,
    rows: np.ndarray,
    rotations: np.ndarray,
    position: np.ndarray,
    velocity: np.ndarray,
    gyro: np.ndarray,
) -> Track:
    """From the IMU's attitudes, positions and velocities in the world at these rows."""
    mount, lever = recording.body.imu_in_base[:3, :3], recording.body.imu_in_base[:3, 3]
    attitude, rate, unknown = Rotation.from_matrix(rotations @ mount.T), gyro @ mount.T, np.zeros((len(rows), 6))
    pose = position - attitude.apply(lever), without_flips(attitude.as_quat())
    twist = attitude.inv().apply(velocity) - np.cross(rate, lever), rate
    return Track(recording.samples.stamp[rows], *pose, *twist, unknown[:, :3], unknown, unknown[:, :2], unknown[:, 0])


def contacts_from_reference(recording: Recording) -> np.ndarray:
    """A foot is down while the reference shows it nearly at rest. No robot could know this."""
    stamp, to_base = recording.samples.stamp, recording.body.imu_in_base
    truth, speeds = recording.reference.at(stamp), []
    for points in contact_points(recording, RIGID.ahead).transpose(1, 0, 2):
        path = truth.position + Rotation.from_quat(truth.orientation).apply(points @ to_base[:3, :3].T + to_base[:3, 3])
        travel = interpolate(stamp + 0.025, stamp, path) - interpolate(stamp - 0.025, stamp, path)
        speeds.append(np.linalg.norm(travel, axis=1) / 0.05)
    speed = np.column_stack(speeds)
    return (speed < RESTING_SPEED) | ((speed <= speed[:, ::-1]) & (speed < 6 * RESTING_SPEED))


def foot_forces(recording: Recording, urdf: Path) -> np.ndarray:
    """(samples, 2) N with which the legs' torques, less what holds up each leg itself, press on the ground."""
    body, samples = recording.body, recording.samples
    if not samples.torque.any():
        raise InputError("the bag has no joint torques; use --contacts reference")
    model = pin.buildModelFromUrdf(str(urdf))
    if not pin.computeTotalMass(model):
        raise InputError(f"{urdf} has no masses; give the maker's URDF with --urdf, or use --contacts reference")
    data, angles = model.createData(), pin.neutral(model)
    joints = [model.getJointId(name) for name in body.joint_names]
    places = [model.joints[joint].idx_q for joint in joints]
    feet = [model.getFrameId(body.profile.sites[SITES[foot]].link, pin.BODY) for foot in FEET]
    legs = [[joints.index(joint) for joint in model.supports[model.frames[foot].parentJoint][1:]] for foot in feet]
    speeds = np.array([model.joints[joint].idx_v for joint in joints])

    ups = Rotation.from_quat(recording.reference.at(samples.stamp).orientation).inv().apply([0, 0, 1])
    force = np.empty((len(samples), 2))
    for row, (angles[places], up, torque) in enumerate(zip(samples.joints, ups, samples.torque)):
        model.gravity.linear = -9.81 * up
        spare = pin.computeGeneralizedGravity(model, data, angles)[speeds] - torque
        for side, (foot, leg) in enumerate(zip(feet, legs)):
            jacobian = pin.computeFrameJacobian(model, data, angles, foot, pin.LOCAL_WORLD_ALIGNED)[:, speeds[leg]]
            force[row, side] = up @ np.linalg.solve(jacobian @ jacobian.T + 1e-4 * np.eye(6), jacobian @ spare[leg])[:3]
    return force


def are_down(forces: np.ndarray, settings: Settings = RIGID) -> np.ndarray:
    load = forces.clip(0).sum(axis=1, keepdims=True)
    return (forces > settings.down_force) | ((load > settings.down_force) & (forces > settings.down_share * load))


def contact_points(recording: Recording, ahead: float) -> np.ndarray:
    """(samples, 2, 3) in the IMU's frame."""
    point = [ahead, 0, -recording.body.profile.sole_depth, 1]
    blocks = np.array_split(recording.samples.joints, len(recording.samples) // 5000 + 1)
    return np.concatenate([recording.body.site_poses(joints)[:, list(FEET)] @ point for joints in blocks])


def _filter(start: gtsam.NavState, tuned: Settings) -> gtsam.LeggedInvariantEKF:
    imu = gtsam.PreintegrationParams.MakeSharedU(9.81)
    imu.setAccelerometerCovariance(tuned.accel_noise**2 * np.eye(3))
    imu.setGyroscopeCovariance(tuned.gyro_noise**2 * np.eye(3))
    imu.setIntegrationCovariance(1e-8 * np.eye(3))
    settings = gtsam.LeggedEstimatorParams()
    settings.preintegrationParams, settings.body_P_imu = imu, gtsam.Pose3()
    settings.footholdProcessSigma, settings.contactCovariance = tuned.foothold_walk, tuned.contact_noise**2 * np.eye(3)
    settings.useFullContactInitialization = False
    covariance = np.diag(np.repeat([1e-3, 1e-6, 1e-2, 0.25, 0.25], 3))  # attitude, position, velocity, feet
    return gtsam.LeggedInvariantEKF(start, np.zeros((3, 2)), covariance, settings, ["left", "right"])


def _contact(foot: int, point: np.ndarray, was_down: bool) -> gtsam.ContactMeasurement:
    contact = gtsam.ContactMeasurement()
    contact.foot, contact.bodyPoint, contact.touchdown = foot, point, not was_down
    return contact
