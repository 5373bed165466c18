"""A G1 that squats and leans with both feet planted, worked out with Pinocchio and none of the package's own maths."""

from types import SimpleNamespace

import numpy as np
import pinocchio as pin
from scipy.interpolate import CubicSpline
from scipy.spatial.transform import Rotation

from g1_inertial_encoder.core.body.kinematics import load_body
from g1_inertial_encoder.core.samples import Samples

BODY = load_body()
MODEL = pin.buildModelFromUrdf(str(BODY.profile.urdf))
GRAVITY = np.array([0, 0, 9.81])


def joint_angles(time):
    bend, lean, wave = 0.5 + 0.25 * np.sin(3 * time), 0.15 * np.sin(2.1 * time), 0.5 * np.sin(4 * time)
    angles = {"hip_pitch": lean - bend, "knee": 2 * bend, "ankle_pitch": -bend, "elbow": wave, "waist_yaw": wave / 2}
    angles.update(shoulder_pitch=wave, shoulder_roll=0.3 * wave + 0.2)
    part = [name.replace("left_", "").replace("right_", "").replace("_joint", "") for name in BODY.joint_names]
    return np.column_stack([angles.get(name, 0 * time) for name in part])


def world_poses(time, link, offset=(0, 0, 0)):
    """Of a point in a link, as rotations and positions. The left sole lies flat at the origin."""
    data, q, poses = MODEL.createData(), pin.neutral(MODEL), []
    columns = [MODEL.joints[MODEL.getJointId(name)].idx_q for name in BODY.joint_names]
    foot, wanted = MODEL.getFrameId("left_ankle_roll_link"), MODEL.getFrameId(link)
    for angles in joint_angles(time):
        q[columns] = angles
        pin.framesForwardKinematics(MODEL, data, q)
        poses.append((data.oMf[foot].inverse() * data.oMf[wanted]).homogeneous)
    poses = np.array(poses)
    return Rotation.from_matrix(poses[:, :3, :3]), poses[:, :3] @ [*offset, 1] + [0, 0, 0.035]


def ideal_imu(time, link, offset=(0, 0, 0)):
    """What an IMU at that point would read and do, by differentiating its path through the world."""
    grid = np.arange(time[0] - 0.1, time[-1] + 0.1, 0.01)
    rotations, positions = world_poses(grid, link, offset)
    path, turning = CubicSpline(grid, positions), CubicSpline(grid, rotations.as_matrix())
    attitude, spin = Rotation.from_matrix(turning(time)), turning(time).transpose(0, 2, 1) @ turning(time, 1)
    return SimpleNamespace(
        attitude=attitude,
        position=path(time),
        velocity=attitude.inv().apply(path(time, 1)),
        gyro=spin[:, [2, 0, 1], [1, 2, 0]],
        accel=attitude.inv().apply(path(time, 2) + GRAVITY),
    )


def squats(seconds=6.0, rate=200, orientation=True, time=None):
    time = np.arange(0, seconds, 1 / rate) if time is None else time
    imu = ideal_imu(time, "imu_in_pelvis")
    return Samples.of(time, imu.gyro, imu.accel, joint_angles(time), imu.attitude.as_quat() if orientation else None)
