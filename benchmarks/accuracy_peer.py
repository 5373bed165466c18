"""The classical rival: GTSAM's legged invariant EKF, with kinematics and contact detection around it."""

from __future__ import annotations

from pathlib import Path

import gtsam
import numpy as np
import pinocchio as pin
from scipy.spatial.transform import Rotation

from g1_inertial_encoder.bags.recording import Recording
from g1_inertial_encoder.bags.references.reference import interpolate
from g1_inertial_encoder.core.body.sites import FEET, SITES
from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.evaluation.track import Track

# Tuned on simulated G1 recordings that are not scored. The first three are noise densities.
ACCEL_NOISE, GYRO_NOISE, FOOTHOLD_WALK = 0.088, 0.0038, 0.0004
CONTACT_NOISE, CONTACT_AHEAD = 0.015, 0.057  # m
DOWN_FORCE, DOWN_SHARE = 140.0, 0.6  # N; and of the load on both feet
CONTACT_RATE = 250.0  # Hz
RESTING_SPEED = 0.05  # m/s, for contacts from the reference


def run_gtsam(recording: Recording, down: np.ndarray) -> Track:
    """`down` is (samples, 2). The filter starts from the reference, and is given the gyro bias that this shows."""
    samples, to_base = recording.samples, recording.body.imu_in_base
    truth, mount, lever = recording.reference.at(samples.stamp), to_base[:3, :3], to_base[:3, 3]
    true_attitude = Rotation.from_quat(truth.orientation) * Rotation.from_matrix(mount)
    steps = np.diff(samples.time, prepend=samples.time[0])
    turned = (true_attitude[:-1].inv() * true_attitude[1:]).as_rotvec().sum(axis=0)
    gyro = samples.gyro - (steps @ samples.gyro - turned) / steps.sum()
    first = true_attitude[0].as_matrix()
    moving = first @ mount.T @ (truth.velocity[0] + np.cross(mount @ gyro[0], lever))
    ekf = _filter(gtsam.NavState(gtsam.Rot3(first), np.zeros(3), moving))

    points, states, was_down = _contact_points(recording), [], [False, False]
    rows = np.arange(0, len(samples), max(1, round(1 / (CONTACT_RATE * np.median(steps)))))
    for before, row in zip([0, *rows], rows):
        for each in range(before + 1, row + 1):
            ekf.predict(gyro[each], samples.accel[each], steps[each])
        ekf.processContacts([_contact(foot, points[row, foot], was_down[foot]) for foot in (0, 1) if down[row, foot]])
        was_down, state = down[row], ekf.estimate()
        states.append(np.c_[state.rotation().matrix(), state.xMatrix()[:, :2]])

    states, rate = np.array(states), gyro[rows] @ mount.T
    attitude = Rotation.from_matrix(states[:, :, :3] @ mount.T)
    position, velocity = states[:, :, 3] - attitude.apply(lever), attitude.inv().apply(states[:, :, 4])
    velocity, unknown = velocity - np.cross(rate, lever), np.zeros((len(rows), 6))
    return Track(
        samples.stamp[rows], position, attitude.as_quat(), velocity, rate, unknown[:, :3], unknown, unknown[:, 0]
    )


def contacts_from_reference(recording: Recording) -> np.ndarray:
    """A foot is down while the reference shows it nearly at rest. No robot could know this."""
    stamp, to_base = recording.samples.stamp, recording.body.imu_in_base
    truth, speeds = recording.reference.at(stamp), []
    for points in _contact_points(recording).transpose(1, 0, 2):
        path = truth.position + Rotation.from_quat(truth.orientation).apply(points @ to_base[:3, :3].T + to_base[:3, 3])
        travel = interpolate(stamp + 0.025, stamp, path) - interpolate(stamp - 0.025, stamp, path)
        speeds.append(np.linalg.norm(travel, axis=1) / 0.05)
    speed = np.column_stack(speeds)
    return (speed < RESTING_SPEED) | ((speed <= speed[:, ::-1]) & (speed < 6 * RESTING_SPEED))


def contacts_from_torque(recording: Recording, urdf: Path) -> np.ndarray:
    """A foot is down while the leg's torques, less what holds up the leg itself, press it on the ground."""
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
    load = force.clip(0).sum(axis=1, keepdims=True)
    return (force > DOWN_FORCE) | ((load > DOWN_FORCE) & (force > DOWN_SHARE * load))


def _contact_points(recording: Recording) -> np.ndarray:
    """(samples, 2, 3) in the IMU's frame."""
    point = [CONTACT_AHEAD, 0, -recording.body.profile.sole_depth, 1]
    blocks = np.array_split(recording.samples.joints, len(recording.samples) // 5000 + 1)
    return np.concatenate([recording.body.site_poses(joints)[:, list(FEET)] @ point for joints in blocks])


def _filter(start: gtsam.NavState) -> gtsam.LeggedInvariantEKF:
    imu = gtsam.PreintegrationParams.MakeSharedU(9.81)
    imu.setAccelerometerCovariance(ACCEL_NOISE**2 * np.eye(3))
    imu.setGyroscopeCovariance(GYRO_NOISE**2 * np.eye(3))
    imu.setIntegrationCovariance(1e-8 * np.eye(3))
    settings = gtsam.LeggedEstimatorParams()
    settings.preintegrationParams, settings.body_P_imu = imu, gtsam.Pose3()
    settings.footholdProcessSigma, settings.contactCovariance = FOOTHOLD_WALK, CONTACT_NOISE**2 * np.eye(3)
    settings.useFullContactInitialization = False
    covariance = np.diag(np.repeat([1e-3, 1e-6, 1e-2, 0.25, 0.25], 3))  # attitude, position, velocity, feet
    return gtsam.LeggedInvariantEKF(start, np.zeros((3, 2)), covariance, settings, ["left", "right"])


def _contact(foot: int, point: np.ndarray, was_down: bool) -> gtsam.ContactMeasurement:
    contact = gtsam.ContactMeasurement()
    contact.foot, contact.bodyPoint, contact.touchdown = foot, point, not was_down
    return contact
