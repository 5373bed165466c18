"""What an IMU's three readings must have in common, whatever the legs do."""

from __future__ import annotations

import math
from collections import deque

import numpy as np
import pinocchio as pin

from g1_inertial_encoder.core.body.sites import FEET
from g1_inertial_encoder.core.encoder.frames import FEET_POSITIONS, LONE_STEP
from g1_inertial_encoder.core.encoder.stance import Frames
from g1_inertial_encoder.core.health.mistakes import GYRO_IN_DEGREES, SLOWEST_PACE
from g1_inertial_encoder.core.health.running_mean import RunningMean
from g1_inertial_encoder.core.rotations import small_turns, to_matrix
from g1_inertial_encoder.core.strapdown import GRAVITY, LONG_STEP, quaternion_is_live

_WEIGHT_MEMORY, _WEIGHT_WITHIN = 12, 0.25  # tokens; the share by which the mean force may differ from gravity
_OFF_TOKENS = 6  # for which it must, as a jump or a fall does so for fewer
_ALONG = math.cos(math.radians(5))
_DULL_FORCE = 0.1  # m/s² that the force stays within over a token
_LIVELY_CHANGE = 0.05  # m/s that the pelvis gains meanwhile, whichever foot rests
_DULL_TOKENS = 2
_RATE_MEMORY, _FRANTIC_RATE, _CALM_RATE = 16, 8.0, 2.0  # tokens; rad/s, more than a somersault every second; rad/s
_TURN_MEMORY, _FEWEST_TURNS = 24, 3  # tokens
_SLOW_TOKEN = 0.25  # what one counts for in a slow stream, whose timing is less exact
_UNSEEN_SHARE = 0.1  # of a turn's square
_LEAST_TURNS = math.radians(1.5) ** 2  # the sum of their squares, from which two sensors' turns can be compared
_RATIO_WITHIN, _LEAST_CORRELATION, _CLOSE_CORRELATION = 0.1, 0.5, 0.96
_SLOW_RATIO_WITHIN = 0.2  # in a slow stream, whose samples may fall in step with the gait's shaking
_LEAN = math.radians(0.4)  # by which an IMU may level its quaternion meanwhile
_NEW_FRAME = 0.3  # rad beyond the gyro's turn, at which the IMU has only chosen its frame anew
_CLEARLY_WORSE = 2.0  # times as far from the legs' turns as the other sensor is
_LEAST_YAW_GAP = math.radians(1)  # the norm of half the differences between the two sensors' turns about the upright
_YAW_MEMORY = 100  # tokens
_CLEARLY_NEARER = 0.6  # where the legs' turns lie between the quaternion's, at -1, and the gyro's, at 1


class Accelerometer:
    def __init__(self) -> None:
        self._mean = RunningMean(_WEIGHT_MEMORY, np.zeros(3))
        self._dull_tokens = self._off_tokens = 0

    def confirms(self, up: np.ndarray) -> bool:
        """Whether the recent mean force points along `up`, which a wrong quaternion may have tilted at the start."""
        return bool(self._mean.value @ up >= _ALONG * math.hypot(*self._mean.value))

    def look(self, frames: Frames) -> str:
        """At the frames of one token. Gives what is wrong, or ""."""
        if len(frames) < 4 or frames.time[-1] - frames.time[0] > 1.5 * LONG_STEP * len(frames):
            return ""
        force = frames.force[1:].sum(axis=0) / (len(frames) - 1)
        self._mean.add(force)
        # A slow link can miss the impact that ends a fall, which leaves the mean off while the force is right again.
        forces = self._mean.value, force
        is_off, is_off_now = (abs(math.hypot(*each) / GRAVITY - 1) > _WEIGHT_WITHIN for each in forces)
        self._off_tokens = is_off * (self._off_tokens + is_off_now)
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


class GyroUnits:
    """No humanoid goes on turning as fast as a gyro in °/s says. That would upset every other check."""

    def __init__(self) -> None:
        self._rate = 0.0  # rad/s, over the recent tokens of motion
        self.finding = ""

    def look(self, frames: Frames, is_moving: bool, ratio: float | None) -> None:
        """At the frames of one token. `ratio` is that of the quaternion's turns to the gyro's, if it is known."""
        if is_moving:
            self._rate += (math.sqrt(np.vdot(frames.gyro, frames.gyro) / len(frames)) - self._rate) / _RATE_MEMORY
        if self._rate > _FRANTIC_RATE or (ratio and ratio < SLOWEST_PACE):
            self.finding, self._rate = GYRO_IN_DEGREES, max(self._rate, _FRANTIC_RATE)
        elif self._rate < _CALM_RATE:
            self.finding = ""


class GyroAndQuaternion:
    """Both must show the same turns. If a simulator's clock is wrong, they differ by its pace."""

    def __init__(self, up: np.ndarray) -> None:
        """`up` is the body's, on the IMU's axes."""
        self._up = up
        self._sums = np.zeros((3, 3))  # on each axis: gyro², gyro x quaternion and quaternion²
        self.differ_in_axes = self._differ_in_scale = self._was_compared = False
        self._tokens = 0.0  # that were worth comparing
        self._turns: deque[tuple[np.ndarray, ...]] = deque(maxlen=_TURN_MEMORY)
        self._is_reversed, self._yaw_sums = np.zeros(3, bool), np.zeros(2)
        self.legs_blame_gyro = self.legs_blame_quaternion = False

    @property
    def disagree(self) -> bool:
        return self.differ_in_axes or self._differ_in_scale

    @property
    def gyro_has_wrong_axes(self) -> bool:
        return self.differ_in_axes and self.legs_blame_gyro

    @property
    def is_undecided(self) -> bool:
        """There is a quaternion, but the robot has hardly turned yet."""
        return not self._was_compared and bool(self._sums.any())

    @property
    def symptom(self) -> str:
        if self.gyro_has_wrong_axes:
            return "the gyro disagrees with the legs and the IMU's quaternion; check the gyro's axes and their signs"
        if self.differ_in_axes:
            return (
                "the gyro and the IMU's quaternion turn about different axes; "
                "check the gyro's axes and signs, and the quaternion's order"
            )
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
        is_fast = frames.sample_step.max() <= LONE_STEP
        self._tokens += 1.0 if is_fast else _SLOW_TOKEN
        products = np.array([by_gyro * by_gyro, by_gyro * by_quaternion, by_quaternion * by_quaternion])
        self._sums += products - self._sums / _TURN_MEMORY
        self._turns.append(
            (by_gyro, by_quaternion, frames.feet[:: len(frames) - 1], frames.contact[:: len(frames) - 1])
        )
        ratio = self.ratio
        if ratio and self._tokens >= _FEWEST_TURNS:
            gyro, both, quaternion = self._sums
            is_clear = np.maximum(gyro, quaternion) > 2 * _LEAST_TURNS
            correlation = both.sum() / math.sqrt(gyro.sum() * quaternion.sum())
            # An axis stays reversed until it turns the right way, however long the robot does not turn about it.
            is_telling = is_clear & (abs(both) > _LEAST_CORRELATION * np.sqrt(gyro * quaternion))
            self._is_reversed = np.where(is_telling, both < 0, self._is_reversed)
            self.differ_in_axes = bool(self._is_reversed.any() or (is_clear.any() and correlation < _LEAST_CORRELATION))
            if self.legs_blame_quaternion:  # a wrong one passes for right at some headings
                self.differ_in_axes |= bool(correlation < _CLOSE_CORRELATION)
            if self._differ_in_scale:
                self._differ_in_scale = abs(math.log(ratio)) > 0.5 * _RATIO_WITHIN
            else:  # a slow link's gyro is noisy, which is no matter of scale
                are_alike = correlation > _CLOSE_CORRELATION
                within = (_RATIO_WITHIN if is_fast else _SLOW_RATIO_WITHIN) + _LEAN / math.sqrt(gyro.sum())
                self._differ_in_scale = bool(are_alike) and abs(math.log(ratio)) > within
            self._was_compared = True
            if self.disagree:
                self._ask_the_legs()
            else:
                self.legs_blame_gyro = self.legs_blame_quaternion = False
                self._yaw_sums[:] = 0

    def _ask_the_legs(self) -> None:
        """A foot that rests is a third witness of each turn. Its last clear word stands."""
        by_gyro, by_quaternion, feet, contact = (np.array(each) for each in zip(*self._turns))
        axes = feet.reshape(-1, 2, 3, len(FEET), 4)[..., :3].transpose(1, 0, 3, 2, 4)
        by_feet = small_turns(axes[0] @ axes[1].swapaxes(-1, -2))
        gyro, quaternion = (
            np.linalg.norm(turns[:, None] - by_feet, axis=2).min(axis=1).sum() for turns in (by_gyro, by_quaternion)
        )
        # Some gaits rock their feet as much as their pelvis. Even those hardly spin them, so yaw is asked first.
        contact = contact.min(axis=1)
        by_foot = by_feet[np.arange(len(contact)), contact.argmax(axis=1)]
        halves = 0.5 * (by_gyro - by_quaternion) @ self._up * (contact.max(axis=1) > 0.5)
        if halves @ halves > _LEAST_YAW_GAP**2:
            beyond_middle = (by_foot - 0.5 * (by_gyro + by_quaternion)) @ self._up
            self._yaw_sums += np.array([beyond_middle @ halves, halves @ halves]) - self._yaw_sums / _YAW_MEMORY
        side, square = self._yaw_sums.tolist()
        if abs(side) > _CLEARLY_NEARER * square:
            self.legs_blame_gyro, self.legs_blame_quaternion = side < 0, side > 0
        elif max(gyro, quaternion) > _CLEARLY_WORSE * min(gyro, quaternion):
            self.legs_blame_gyro, self.legs_blame_quaternion = bool(gyro > quaternion), bool(quaternion > gyro)
