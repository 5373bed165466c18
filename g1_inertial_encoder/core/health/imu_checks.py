"""What an IMU's three readings must have in common, whatever the legs do."""

from __future__ import annotations

import math

import numpy as np
import pinocchio as pin

from g1_inertial_encoder.core.encoder.frames import FEET_POSITIONS, LONE_STEP
from g1_inertial_encoder.core.encoder.stance import Frames
from g1_inertial_encoder.core.rotations import to_matrix
from g1_inertial_encoder.core.strapdown import GRAVITY, LONG_STEP, quaternion_is_live

_WEIGHT_MEMORY, _WEIGHT_WITHIN = 12, 0.25  # tokens; the share by which the mean force may differ from gravity
_OFF_TOKENS = 6  # for which it must, as a jump or a fall does so for fewer
_DULL_FORCE = 0.1  # m/s² that the force stays within over a token
_LIVELY_CHANGE = 0.05  # m/s that the pelvis gains meanwhile, whichever foot rests
_DULL_TOKENS = 2
_TURN_MEMORY, _FEWEST_TURNS = 24, 3  # tokens
_SLOW_TOKEN = 0.25  # what one counts for in a slow stream, whose timing is less exact
_UNSEEN_SHARE = 0.1  # of a turn's square
_LEAST_TURNS = math.radians(1.5) ** 2  # the sum of their squares, from which two sensors' turns can be compared
_RATIO_WITHIN, _LEAST_CORRELATION, _CLOSE_CORRELATION = 0.1, 0.5, 0.96
_LEAN = math.radians(0.4)  # by which an IMU may level its quaternion meanwhile
_NEW_FRAME = 0.3  # rad beyond the gyro's turn, at which the IMU has only chosen its frame anew


class Accelerometer:
    def __init__(self) -> None:
        self._mean, self._tokens, self._dull_tokens, self._off_tokens = np.zeros(3), 0, 0, 0

    def look(self, frames: Frames) -> str:
        """At the frames of one token. Gives what is wrong, or ""."""
        if len(frames) < 4 or frames.time[-1] - frames.time[0] > 1.5 * LONG_STEP * len(frames):
            return ""
        force = frames.force[1:].sum(axis=0) / (len(frames) - 1)
        self._tokens = min(self._tokens + 1, _WEIGHT_MEMORY)
        self._mean += (force - self._mean) / self._tokens
        is_off = abs(math.hypot(*self._mean) / GRAVITY - 1) > _WEIGHT_WITHIN
        self._off_tokens = is_off * (self._off_tokens + 1)
        if self._off_tokens >= _OFF_TOKENS:
            return "the accelerometer does not average to gravity; it must give m/s² on the IMU's axes, with gravity in"

        if abs(frames.force[1:] - force).max() > _DULL_FORCE or frames.contact.max(axis=1).min() < 0.5:
            self._dull_tokens = 0
        elif _least_change_of_speed(frames) > _LIVELY_CHANGE:
            self._dull_tokens += 1
        if self._dull_tokens >= _DULL_TOKENS:
            return "the accelerometer shows gravity alone while the legs move; it must give the whole specific force"
        return ""


def _least_change_of_speed(frames: Frames) -> float:
    """Of the two feet against the IMU, from the first half of these frames to the second."""
    rows = [0, len(frames) // 2, -1]
    velocities = np.diff(frames.vectors[rows][:, :, FEET_POSITIONS], axis=0) / np.diff(frames.time[rows])[:, None, None]
    return float(np.linalg.norm(velocities[1] - velocities[0], axis=0).min())


class GyroAndQuaternion:
    """Both must show the same turns. If a simulator's clock is wrong, they differ by its pace."""

    def __init__(self) -> None:
        self._sums = np.zeros((3, 3))  # on each axis: gyro², gyro x quaternion and quaternion²
        self.differ_in_axes = self._differ_in_scale = self._was_compared = False
        self._tokens = 0.0  # that were worth comparing

    @property
    def disagree(self) -> bool:
        return self.differ_in_axes or self._differ_in_scale

    @property
    def is_undecided(self) -> bool:
        """There is a quaternion, but the robot has hardly turned yet."""
        return not self._was_compared and bool(self._sums.any())

    @property
    def symptom(self) -> str:
        if self.differ_in_axes:
            return "the gyro and the IMU's quaternion turn about different axes; check the gyro's axes and their signs"
        scaled = (
            "the gyro and the IMU's quaternion turn at different rates; check the clock's pace and the gyro's scale"
        )
        return scaled if self._differ_in_scale else ""

    @property
    def ratio(self) -> float | None:
        """Of the quaternion's turns to the gyro's, or None while too few were seen."""
        gyro, _, quaternion = self._sums.sum(axis=1).tolist()
        return math.sqrt(quaternion / gyro) if gyro and quaternion and max(gyro, quaternion) > _LEAST_TURNS else None

    def look(self, frames: Frames, gyro_bias: np.ndarray) -> None:
        """At the frames of one token. Across a gap the quaternion stands in for the gyro, so those tell nothing."""
        earlier, later = frames.orientation[0], frames.orientation[-1]
        if not quaternion_is_live(earlier, later) or frames.sample_step.max() > LONG_STEP:
            return
        by_gyro = pin.log3(frames.rotation[0].T @ frames.rotation[-1]) - (frames.time[-1] - frames.time[0]) * gyro_bias
        by_quaternion = pin.log3(to_matrix(earlier).T @ to_matrix(later))
        if math.hypot(*by_quaternion) > _NEW_FRAME + 2 * math.hypot(*by_gyro):
            return
        unseen = frames.sample_step[1:, None] * (frames.gyro[1:] - frames.gyro[:-1])  # what a slow link may miss
        if np.vdot(unseen, unseen) > _UNSEEN_SHARE * max(by_gyro @ by_gyro, by_quaternion @ by_quaternion):
            return
        self._tokens += 1.0 if frames.sample_step.max() <= LONE_STEP else _SLOW_TOKEN
        products = np.array([by_gyro * by_gyro, by_gyro * by_quaternion, by_quaternion * by_quaternion])
        self._sums += products - self._sums / _TURN_MEMORY
        ratio = self.ratio
        if ratio and self._tokens >= _FEWEST_TURNS:
            gyro, both, quaternion = self._sums
            is_clear = np.maximum(gyro, quaternion) > 2 * _LEAST_TURNS
            correlation = both.sum() / math.sqrt(gyro.sum() * quaternion.sum())
            is_reversed = is_clear & (both < -_LEAST_CORRELATION * np.sqrt(gyro * quaternion))
            self.differ_in_axes = bool(is_reversed.any() or (is_clear.any() and correlation < _LEAST_CORRELATION))
            if self._differ_in_scale:
                self._differ_in_scale = abs(math.log(ratio)) > 0.5 * _RATIO_WITHIN
            else:  # a slow link's gyro is noisy, which is no matter of scale
                are_alike = correlation > _CLOSE_CORRELATION
                self._differ_in_scale = bool(are_alike) and abs(math.log(ratio)) > _RATIO_WITHIN + _LEAN / math.sqrt(
                    gyro.sum()
                )
            self._was_compared = True
