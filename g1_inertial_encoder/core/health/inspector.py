"""Checks the sensors against physics that no network has a say in, token by token, and keeps to one finding."""

from __future__ import annotations

import numpy as np

from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.encoder.frames import FEET_POSITIONS
from g1_inertial_encoder.core.encoder.reader import ReadToken
from g1_inertial_encoder.core.encoder.stance import Frames
from g1_inertial_encoder.core.encoder.tokenizer import Token
from g1_inertial_encoder.core.health.bearing import Bearing
from g1_inertial_encoder.core.health.diagnosis import Diagnosis
from g1_inertial_encoder.core.health.freezes import Freezes
from g1_inertial_encoder.core.health.imu_checks import Accelerometer, GyroAndQuaternion, GyroUnits
from g1_inertial_encoder.core.health.lever import Lever
from g1_inertial_encoder.core.health.mistakes import LEGS_EXCHANGED
from g1_inertial_encoder.core.health.posture import Posture
from g1_inertial_encoder.core.health.sway import WRONG_SIDEWAYS, Sway
from g1_inertial_encoder.core.health.timing import Timing

_MOVING = 0.01  # m that a foot goes against the IMU in one token
_PATIENT_WINDOWS = 3
_TOKENS_TO_CLEAR = 16  # of motion without the symptom; a pause hides most symptoms, and so proves nothing
_TOKENS_TO_SETTLE = 48  # of motion, in which the legs may tell whether the gyro or the quaternion is wrong
BAD_QUATERNION = "the IMU's quaternion disagrees with the gyro and the legs, and is ignored; check its order"


class Inspector:
    """Quick checks give a symptom at once. The diagnosis takes some seconds of motion, and then names the cause."""

    def __init__(self, body: Body) -> None:
        self.freezes, self.diagnosis, self.lever = Freezes(body), Diagnosis(body), Lever(body)
        self.posture, self._accelerometer, self._turns = (
            Posture(body),
            Accelerometer(),
            GyroAndQuaternion(body.upright_axes[:, 2]),
        )
        self._bearing, self._timing, self._gyro_units = Bearing(body), Timing(), GyroUnits()
        self.sway = Sway()
        self.finding, self.is_moving = "", False
        self._symptom, self._tokens_to_clear = "", 0
        self.dispute = ""  # a symptom that is no finding yet, as it may prove to be a harmless one of the quaternion
        self._disputed_tokens = 0

    @property
    def trusts_quaternion(self) -> bool:
        return not self._turns.disagree

    @property
    def blames_quaternion(self) -> bool:
        """If it disagrees with the gyro, and the legs side with the gyro."""
        return self._turns.legs_blame_quaternion

    @property
    def is_proven(self) -> bool:
        """Whether the robot has moved enough to show that its wiring is sound."""
        return (
            self.diagnosis.is_clear
            and not self.lever.is_doubted
            and not self.sway.is_doubted
            and (not self._turns.is_undecided or self.diagnosis.windows > _PATIENT_WINDOWS)
        )

    def look(self, token: Token, frames: Frames, up: np.ndarray, gyro_bias: np.ndarray, is_amiss: bool) -> None:
        """`frames` are the token's. `is_amiss` says that the filter has doubts of its own."""
        frozen = self.freezes.look(frames)
        if frozen:
            self.finding, self.dispute = frozen, ""
            return
        feet = frames.feet[:, :, FEET_POSITIONS]
        self.is_moving = abs(feet - feet[0]).max() > _MOVING
        self._turns.look(frames, gyro_bias)

        turns_differ, pace = ("", None) if self.blames_quaternion else (self._turns.symptom, self._turns.ratio)
        self._disputed_tokens = (self._disputed_tokens + self.is_moving) * self._turns.differ_in_axes
        is_open = self._turns.differ_in_axes and not self._turns.legs_blame_gyro
        self.dispute = turns_differ if is_open and self._disputed_tokens < _TOKENS_TO_SETTLE else ""
        self._gyro_units.look(frames, self.is_moving, pace)
        self._timing.look(frames, self.is_moving)
        symptom = (
            self._accelerometer.look(frames)
            or self.posture.look(token, frames, up, self._accelerometer.confirms(up))
            or ("" if self.dispute else turns_differ)
            or self._bearing.look(frames, up)
            or self._timing.finding
        )
        self._tokens_to_clear = _TOKENS_TO_CLEAR if symptom else self._tokens_to_clear - self.is_moving
        self._symptom = (self._symptom or symptom) if self._tokens_to_clear > 0 else ""

        is_amiss = is_amiss or bool(self._symptom or self.dispute or self.sway.is_doubted)
        self.diagnosis.look(frames, self.is_moving, is_amiss, gyro_bias, pace)
        # The diagnosis takes the gyro for right wherever a joint's sign explains as much.
        of_gyro = self._gyro_units.finding or self._turns.gyro_has_wrong_axes * turns_differ
        # An accelerometer that is reversed sideways puts the force under the wrong foot too.
        is_mirrored = self._symptom == LEGS_EXCHANGED and self.sway.finding == WRONG_SIDEWAYS
        symptom = WRONG_SIDEWAYS if is_mirrored else self._symptom
        self.finding = of_gyro or self.diagnosis.finding or symptom or self.sway.finding or self.lever.finding

    def look_at_reading(self, read: ReadToken, innovation: np.ndarray) -> None:
        """In a stream that is not slow. `innovation` is that of the token's velocity."""
        if self.is_moving:
            self.sway.look(read)
        # Another fault would mislead this check, as would flex that no torque tells of.
        if self.finding == self.lever.finding and read.window.torque.any():
            self.lever.look(read, innovation)
