"""Motion that can be read at any instant, whether it came from a person, a retargeted G1 or a bag."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.interpolate import BSpline, make_interp_spline
from scipy.spatial.transform import Rotation

from g1_inertial_encoder.bags.recording import Recording
from g1_inertial_encoder.core.body.calibration import Calibration
from g1_inertial_encoder.core.body.g1 import G1_JOINTS, G1_LEG_JOINTS, g1_leg_columns
from g1_inertial_encoder.core.body.joint_errors import JointErrors, joint_signals
from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.body.sites import SITES
from g1_inertial_encoder.core.rotations import exp, without_flips
from g1_inertial_encoder.core.samples import Samples
from g1_inertial_encoder.core.strapdown import GRAVITY
from g1_inertial_encoder.training.motion.clips import HumanMotion, RobotMotion
from g1_inertial_encoder.training.sensors import Encoders

_LEAST_BACKLASH = 0.001  # rad; a recorded robot with less is a simulator's rigid one
_ROWS_AT_ONCE = 64


class ImuMotion(NamedTuple):
    attitude: np.ndarray  # (n, 3, 3) IMU to world
    rate: np.ndarray  # (n, 3) on the IMU's axes
    velocity: np.ndarray  # (n, 3) in the world
    acceleration: np.ndarray  # (n, 3) in the world


class Take(ABC):
    """One unbroken stretch of motion, from time 0 to `duration`."""

    kind: str
    duration: float
    description = ""  # in the source's own words
    caption = ""  # the description, tidied for training
    subject = ""
    present = np.ones(len(SITES), bool)

    position: BSpline  # of the IMU, in the world
    _quaternion: BSpline

    def world_poses(self, time: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The sites' rotations (n, 12, 3, 3) and positions (n, 12, 3)."""
        poses = Rotation.from_quat(self._quaternion(time)).as_matrix()[:, None] @ self.site_poses(time)
        return poses[..., :3], poses[..., 3] + self.position(time)[:, None]

    def leg_torques(self, time: np.ndarray) -> np.ndarray:
        """(n, 12) of a G1's legs, or 0 where they are not known."""
        return np.zeros((len(time), len(G1_LEG_JOINTS)))

    @abstractmethod
    def imu(self, time: np.ndarray) -> ImuMotion: ...

    @abstractmethod
    def site_poses(self, time: np.ndarray, encoders: Encoders | None = None) -> np.ndarray:
        """(n, 12, 3, 4) in the IMU's frame, true or as these encoders tell them."""


class _Animated(Take):
    """The IMU's signals are derivatives of a spline through its poses."""

    def __init__(self, fps: float, attitude: Rotation, position: np.ndarray) -> None:
        self._frames = np.arange(len(position)) / fps
        self.duration = self._frames[-1]
        self._quaternion = _quaternion_spline(self._frames, attitude)
        self.position = make_interp_spline(self._frames, position)

    def imu(self, time: np.ndarray) -> ImuMotion:
        q, dq = self._quaternion(time), self._quaternion(time, 1)
        turning = q[:, 3:] * dq[:, :3] - dq[:, 3:] * q[:, :3] - np.cross(q[:, :3], dq[:, :3])
        rate = 2 * turning / (q * q).sum(axis=1, keepdims=True)
        return ImuMotion(Rotation.from_quat(q).as_matrix(), rate, self.position(time, 1), self.position(time, 2))


class HumanTake(_Animated):
    kind = "human"

    def __init__(self, motion: HumanMotion) -> None:
        super().__init__(motion.fps, Rotation.from_matrix(motion.rotations[:, 0]), motion.positions[:, 0])
        poses = np.concatenate([motion.rotations, motion.positions[..., None]], axis=-1)
        self._poses = make_interp_spline(self._frames, poses.transpose(0, 2, 3, 1))

    def site_poses(self, time: np.ndarray, encoders: Encoders | None = None) -> np.ndarray:
        world = self._poses(time)
        world[:, :, 3] -= world[:, :, 3, :1].copy()
        to_imu = Rotation.from_quat(self._quaternion(time)).as_matrix().transpose(0, 2, 1)
        poses = (to_imu @ world.reshape(len(time), 3, -1)).reshape(world.shape).transpose(0, 3, 1, 2)
        if encoders:  # a person has no joint angles here, so each whole leg is turned instead
            for side, turn in zip(("left", "right"), exp(encoders.zeros(6).reshape(2, 3))):
                leg = slice(SITES.index(f"{side}_upper_leg"), SITES.index(f"{side}_foot") + 1)
                poses[:, leg] = turn @ poses[:, leg]
        return poses


class _Jointed(Take):
    _body: Body
    _joints: BSpline

    def site_poses(self, time: np.ndarray, encoders: Encoders | None = None) -> np.ndarray:
        joints = self._joints(time)
        if encoders:
            joints += encoders.zeros(joints.shape[1])
            joints += self._flex(time, encoders)
        return self._body.site_poses(joints)

    def _flex(self, time: np.ndarray, encoders: Encoders) -> np.ndarray | float:
        """It takes torques to know."""
        return 0.0


class RobotTake(_Animated, _Jointed):
    kind = "g1"

    def __init__(self, motion: RobotMotion, body: Body) -> None:
        base, imu = Rotation.from_quat(motion.orientation), body.imu_in_base
        super().__init__(motion.fps, base * Rotation.from_matrix(imu[:3, :3]), motion.position + base.apply(imu[:3, 3]))
        columns = [G1_JOINTS.index(name) for name in body.joint_names]
        self._body, self._joints = body, make_interp_spline(self._frames, motion.joints[:, columns])


class RecordedTake(_Jointed):
    """The IMU's signals are the recorded ones."""

    kind = "recorded"

    def __init__(self, recording: Recording, calibration: Calibration) -> None:
        """The recording has a reference and no gap. `calibration` is what the filter learns from it."""
        samples, body, reference, contacts = recording.samples, recording.body, recording.reference, recording.contacts
        assert reference
        stamp, base = reference.stamp, Rotation.from_quat(reference.orientation)
        start = max(samples.stamp[0], stamp[0])
        self.duration = min(samples.stamp[-1], stamp[-1]) - start
        self.present, self._body, self.rate = body.present, body, 1 / float(np.median(np.diff(samples.time)))
        time = samples.time - samples.time[0] + np.median(samples.stamp - start - (samples.time - samples.time[0]))
        self._joints = make_interp_spline(time, samples.joints)
        self._torque = make_interp_spline(time, samples.torque, k=1)
        is_elastic = calibration.backlash.mean() > _LEAST_BACKLASH
        errors = _joint_errors(samples, body, calibration) if is_elastic else None
        self._own_errors = None if errors is None else make_interp_spline(time, errors)
        self.contacts = None if contacts is None else make_interp_spline(contacts[:, 0] - start, contacts[:, 1:], k=0)
        self._sensed = make_interp_spline(time, np.stack([samples.gyro, samples.accel], axis=1))
        self._quaternion = _quaternion_spline(stamp - start, base * Rotation.from_matrix(body.imu_in_base[:3, :3]))
        self._base_velocity = make_interp_spline(stamp - start, base.apply(reference.velocity))
        self.position = make_interp_spline(stamp - start, reference.position + base.apply(body.imu_in_base[:3, 3]))

    def imu(self, time: np.ndarray) -> ImuMotion:
        attitude, sensed = Rotation.from_quat(self._quaternion(time)).as_matrix(), self._sensed(time)
        lever = self._body.imu_in_base[:3, 3] @ self._body.imu_in_base[:3, :3]
        swing, force = np.einsum("nij,knj->kni", attitude, [np.cross(sensed[:, 0], lever), sensed[:, 1]])
        return ImuMotion(attitude, sensed[:, 0], self._base_velocity(time) + swing, force - [0, 0, GRAVITY])

    def leg_torques(self, time: np.ndarray) -> np.ndarray:
        columns = g1_leg_columns(self._body.joint_names)
        return self._torque(time)[:, columns] if columns else super().leg_torques(time)

    def _flex(self, time: np.ndarray, encoders: Encoders) -> np.ndarray:
        """A robot that flexes keeps its own errors, and a rigid one is given some."""
        if self._own_errors:
            return -encoders.corrected(self._own_errors(time))
        return encoders.flex(time, self._torque(time), self._joints(time, 1), self._body.joint_names)


def _joint_errors(samples: Samples, body: Body, calibration: Calibration) -> np.ndarray:
    """(n, joints) from flex, backlash and delay. The zeros are left out, as one recording hardly determines them."""
    calibration, joint_errors = replace(calibration, zeros=0 * calibration.zeros), JointErrors(body)
    errors, signals = np.empty_like(samples.joints), None
    for start in range(0, len(samples) - 2, _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE + 2)
        signals = joint_signals(samples[rows], signals)
        errors[rows] = joint_errors.of(signals.values, calibration)
    return errors


def _quaternion_spline(time: np.ndarray, attitude: Rotation) -> BSpline:
    return make_interp_spline(time, without_flips(attitude.as_quat()))
