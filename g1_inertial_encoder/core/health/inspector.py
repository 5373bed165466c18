"""Checks the sensors against physics that no network has a say in, token by token, and keeps to one finding."""

from __future__ import annotations

import numpy as np

from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.encoder.frames import FEET_POSITIONS, LONE_STEP
from g1_inertial_encoder.core.encoder.reader import ReadToken
from g1_inertial_encoder.core.encoder.stance import Frames
from g1_inertial_encoder.core.encoder.tokenizer import Token
from g1_inertial_encoder.core.health.diagnosis import Diagnosis
from g1_inertial_encoder.core.health.freezes import Freezes
from g1_inertial_encoder.core.health.imu_checks import Accelerometer, GyroAndQuaternion
from g1_inertial_encoder.core.health.lever import Lever
from g1_inertial_encoder.core.health.posture import Posture

_MOVING = 0.01  # m that a foot goes against the IMU in one token
_PATIENT_WINDOWS = 3
_TOKENS_TO_CLEAR = 16  # of motion without the symptom; a pause hides most symptoms, and so proves nothing
BAD_QUATERNION = "the IMU's quaternion disagrees with the gyro and the legs, and is ignored; check its order"


class Inspector:
    """Quick checks give a symptom at once. The diagnosis takes some seconds of motion, and then names the cause."""

    def __init__(self, body: Body) -> None:
        self.freezes, self.diagnosis, self.lever = Freezes(body), Diagnosis(body), Lever(body)
        self.posture, self._accelerometer, self._turns = Posture(body), Accelerometer(), GyroAndQuaternion()
        self.finding, self.is_moving = "", False
        self._symptom, self._tokens_to_clear = "", 0
        self._disagreeing_from = 0  # the count of windows when the gyro and the quaternion last agreed

    @property
    def trusts_quaternion(self) -> bool:
        return not self._turns.disagree

    @property
    def blames_quaternion(self) -> bool:
        """If they disagree and the legs find no fault with the gyro."""
        diagnosis = self.diagnosis
        return self._turns.differ_in_axes and diagnosis.is_clear and diagnosis.windows >= self._disagreeing_from + 2

    @property
    def is_proven(self) -> bool:
        """Whether the robot has moved enough to show that its wiring is sound."""
        return (
            self.diagnosis.is_clear
            and not self.lever.is_doubted
            and (not self._turns.is_undecided or self.diagnosis.windows > _PATIENT_WINDOWS)
        )

    def look(self, token: Token, frames: Frames, up: np.ndarray, gyro_bias: np.ndarray, is_amiss: bool) -> None:
        """`frames` are the token's. `is_amiss` says that the filter has doubts of its own."""
        frozen = self.freezes.look(frames)
        if frozen:
            self.finding = frozen
            return
        feet = frames.feet[:, :, FEET_POSITIONS]
        self.is_moving = abs(feet - feet[0]).max() > _MOVING
        self._turns.look(frames, gyro_bias)
        if not self._turns.disagree:
            self._disagreeing_from = self.diagnosis.windows

        turns_differ = "" if self.blames_quaternion else self._turns.symptom
        symptom = self._accelerometer.look(frames) or self.posture.look(token, frames, up) or turns_differ
        self._tokens_to_clear = _TOKENS_TO_CLEAR if symptom else self._tokens_to_clear - self.is_moving
        self._symptom = (self._symptom or symptom) if self._tokens_to_clear > 0 else ""

        self.diagnosis.look(frames, self.is_moving, is_amiss or bool(self._symptom), gyro_bias, self._turns.ratio)
        self.finding = self.diagnosis.finding or self._symptom or self.lever.finding

    def look_at_innovation(self, read: ReadToken, innovation: np.ndarray) -> None:
        """Of a token's velocity. Another fault would mislead this check, as would a slow stream, or no torques."""
        is_fast = np.ptp(read.window.time) < LONE_STEP * len(read.window)
        if self.finding == self.lever.finding and is_fast and read.window.torque.any():
            self.lever.look(read, innovation)
