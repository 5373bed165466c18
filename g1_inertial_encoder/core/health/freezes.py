"""A live sensor has noise. One that repeats itself exactly while the robot moves is frozen."""

from __future__ import annotations

import numpy as np

from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.encoder.legs import LegFrames
from g1_inertial_encoder.core.health.mistakes import joint_words

_SHORTEST, _FEWEST = 0.06, 4  # s and frames of repeats; a driver may hold a reading for less
_STIRRED_RATE = 0.15  # rad/s; legs that carry a pelvis which turns this fast cannot be perfectly still
_STIRRED_SPEED = 0.5  # rad/s of a leg joint, under which the pelvis cannot be perfectly still either
_NOISY = 0.03  # m/s²; an ideal accelerometer comes to rest by smaller steps than this
_LONE_JOINT_TRAVEL = 0.15  # rad that the same joint of the other leg has gone meanwhile
_REMEDY = "check the driver and its cable"


class Freezes:
    """A freeze lasts until the reading changes again. An ideal simulator at perfect rest has none."""

    def __init__(self, body: Body) -> None:
        self._body, self._legs = body, body.leg_joints
        self._partners = [partner for joint in self._legs for partner in _partner(body, joint)]
        self._unchanged_since = np.zeros(len(self._legs))  # each joint's partner's angle when it last changed
        self._frozen_joints = np.zeros(len(self._legs), bool)
        self._has_moved = np.zeros(len(self._legs), bool)
        self.gyro = self.accel = False
        self._accel_range = 0.0  # m/s² over the last token in which it changed

    @property
    def of_imu(self) -> bool:
        return self.gyro or self.accel

    @property
    def of_joints(self) -> bool:
        return bool(np.count_nonzero(self._frozen_joints))

    @property
    def of_any(self) -> bool:
        return self.of_imu or self.of_joints

    def look(self, frames: LegFrames) -> str:
        """At the frames of one token. Gives what is frozen, or ""."""
        first = min(int(frames.time.searchsorted(frames.time[-1] - _SHORTEST, side="right")) - 1, len(frames) - _FEWEST)
        if first >= 0:
            readings = np.concatenate([frames.gyro[first:], frames.accel[first:], frames.joints[first:, self._legs]], 1)
            self._update((readings == readings[-1]).all(axis=0), frames, first)
        self._accel_range = float(abs(frames.accel - frames.accel[-1]).max()) or self._accel_range
        if self.of_imu:
            part = "IMU's" if self.gyro and self.accel else "gyro's" if self.gyro else "accelerometer's"
            return f"the {part} readings are frozen; {_REMEDY}"
        return self._joint_reason() if self.of_joints else ""

    def _update(self, repeats: np.ndarray, frames: LegFrames, first: int) -> None:
        partners = frames.joints[-1, self._partners]
        if not np.count_nonzero(repeats):
            self.gyro = self.accel = False
            self._unchanged_since = partners
            self._frozen_joints[:], self._has_moved[:] = False, True
            return
        gyro, accel, joints = repeats[:3].all(), repeats[3:6].all(), repeats[6:]
        travel = abs(frames.joints[-1] - frames.joints[first])[self._legs].max()
        legs_stir = travel > _STIRRED_SPEED * (frames.time[-1] - frames.time[first])
        imu_stirs = abs(frames.gyro[first:]).max() > _STIRRED_RATE

        self.accel = bool(accel and (self.accel or self._accel_range > _NOISY or legs_stir or imu_stirs))
        self.gyro = bool(gyro and (self.gyro or self.accel or legs_stir))
        self._unchanged_since = np.where(joints & self._has_moved, self._unchanged_since, partners)
        self._has_moved |= ~joints
        is_left_behind = abs(partners - self._unchanged_since) > _LONE_JOINT_TRAVEL
        half = len(joints) // 2
        whole_leg = np.repeat([joints[:half].all(), joints[half:].all()], [half, len(joints) - half])
        self._frozen_joints = joints & (self._frozen_joints | is_left_behind | whole_leg & imu_stirs)

    def _joint_reason(self) -> str:
        frozen, half = self._frozen_joints, len(self._legs) // 2
        if frozen.all():
            return f"the legs' joint angles are frozen; {_REMEDY}"
        if frozen[:half].all() or frozen[half:].all():
            return f"the {'left' if frozen[:half].all() else 'right'} leg's joint angles are frozen; {_REMEDY}"
        return f"{joint_words(self._body, [self._legs[frozen.argmax()]])} is frozen; {_REMEDY}"


def _partner(body: Body, joint: int) -> list[int]:
    """The same joint of the other leg."""
    kind = next((kind for kind in body.joint_kinds if joint in kind), [joint])
    return [kind[-1] if kind[0] == joint else kind[0]]
