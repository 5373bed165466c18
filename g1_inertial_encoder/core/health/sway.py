"""Compares the sway that the legs read with the accelerometer's, on each of the pelvis's level axes.

Both give a velocity for each token. Its second difference is free of gravity and of the biases, and what is left is
the swaying and bobbing of the gait. A wrong axis, sign or length shows there, whichever foot the encoder takes to rest.
"""

from __future__ import annotations

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from g1_inertial_encoder.core.encoder.reader import ReadToken
from g1_inertial_encoder.core.encoder.tokenizer import TOKEN_SPAN
from g1_inertial_encoder.core.health.running_mean import RunningMean
from g1_inertial_encoder.core.strapdown import LONG_STEP

_FORWARD, _SIDEWAYS, _UP = range(3)
_SECOND_DIFFERENCE = np.array([1, -2, 1])
_SHORTEST_STEP = 0.4 * TOKEN_SPAN  # s between two readings, each of which is a mean over some part of its token
_LEAST_VARIANCE = 0.03**2  # (m/s)²

# Forwards and sideways. The misfit is the mean squared difference, in units of the variance that the encoder states.
_MEMORY, _FEWEST_TO_DOUBT, _FEWEST_TO_CONVICT = 48, 8, 24  # tokens; a shove or a skid can mimic a fault for fewer
_DOUBTED_MISFIT, _DOUBTED_CORRELATION = 1.5, 0.75
_SUSPECT_MISFIT, _SUSPECT_CORRELATION = 2.8, 0.5
_SUSPECT_SHARE = 0.4  # of the speed; a reversed axis gives an error of twice the speed along it
_WRONG_FORWARDS = "the legs and the accelerometer disagree on the forward motion; check the IMU's axes and mounting"
WRONG_SIDEWAYS = (
    "the legs and the accelerometer disagree on the sideways motion; "
    "check the hip roll joints' signs, and the IMU's axes"
)

# Upwards, where soles neither slip nor roll, so that the two sizes can be compared
_SCALE_MEMORY, _FEWEST_FOR_SCALE, _TELLING_CORRELATION = 200, 48, 0.95


class _Limits(NamedTuple):
    correlation: float  # under which a level axis is wrong
    usual_scale: float  # the logarithm of the sizes' ratio that flex, a soft floor and ordinary zeros give
    wrong_scale: float


# Without torques the flex is unknown, and the legs of a sound robot may show little of its sway.
_WITH_TORQUES = _Limits(_SUSPECT_CORRELATION, usual_scale=0.1, wrong_scale=0.25)
_WITHOUT_TORQUES = _Limits(correlation=-0.55, usual_scale=0.2, wrong_scale=0.35)


class _Velocities(NamedTuple):
    time: float
    both: np.ndarray  # (2, 3) in the gyro frame: by the legs, and by the accelerometer with gravity still in
    level: np.ndarray  # takes that frame to the token's level axes
    variances: np.ndarray  # (3,) of the legs', on those


class Sway:
    def __init__(self) -> None:
        self._recent: deque[_Velocities] = deque(maxlen=len(_SECOND_DIFFERENCE))
        # On each axis: the legs' sway squared, the product of the two, and the accelerometer's squared
        self._moments = RunningMean(_MEMORY, np.zeros((3, 3)))
        self._upward_moments = RunningMean(_SCALE_MEMORY, np.zeros(3))
        self._wrong_direction = self._wrong_scale = ""
        self.is_doubted = self._is_suspect = False
        self._doubted_scale = 0.0

    @property
    def finding(self) -> str:
        return self._wrong_direction or self._wrong_scale

    @property
    def doubted_share(self) -> float:
        """By which the legs' velocity may be wrong, short of a finding."""
        return max(self._doubted_scale, _SUSPECT_SHARE * self._is_suspect)

    def look(self, read: ReadToken) -> None:
        """At a token of motion. They need not follow on from each other."""
        reading, level, pooled, weights = read.reading, read.token.level, read.window[1:-1], read.weights
        if np.diff(read.window.time).max() > LONG_STEP:
            return
        both = np.array([reading.measured[:3] @ level, weights @ pooled.integrals[:, :, 3]])
        self._recent.append(_Velocities(weights @ pooled.time, both, level, reading.noise[:3] ** 2))
        if len(self._recent) < len(_SECOND_DIFFERENCE):
            return
        first, middle, last = self._recent
        steps = middle.time - first.time, last.time - middle.time
        if min(steps) < _SHORTEST_STEP or max(steps) > 2 * TOKEN_SPAN - _SHORTEST_STEP:
            return
        sway = TOKEN_SPAN * ((last.both - middle.both) / steps[1] - (middle.both - first.both) / steps[0])
        variances = _SECOND_DIFFERENCE**2 @ [each.variances for each in self._recent] + _LEAST_VARIANCE
        by_legs, by_imu = sway @ middle.level.T / np.sqrt(variances)
        moments = np.column_stack([by_legs * by_legs, by_legs * by_imu, by_imu * by_imu])
        self._moments.add(moments)
        self._upward_moments.add(moments[_UP])
        limits = _WITH_TORQUES if pooled.torque.any() else _WITHOUT_TORQUES
        self._judge_directions(limits)
        self._judge_scale(limits)

    def _judge_directions(self, limits: _Limits) -> None:
        """A finding lasts for as long as any doubt does."""
        doubted, tokens = False, self._moments.count
        for axis, reason in ((_FORWARD, _WRONG_FORWARDS), (_SIDEWAYS, WRONG_SIDEWAYS)):
            legs, both, imu = self._moments.value[axis].tolist()
            misfit, correlation = legs - 2 * both + imu, both / (math.sqrt(legs * imu) or 1.0)
            doubted |= misfit > _DOUBTED_MISFIT and correlation < _DOUBTED_CORRELATION
            if tokens > _FEWEST_TO_CONVICT and misfit > _SUSPECT_MISFIT and correlation < _SUSPECT_CORRELATION:
                self._is_suspect = True
                self._wrong_direction = self._wrong_direction or reason * (correlation < limits.correlation)
        self.is_doubted = doubted and tokens > _FEWEST_TO_DOUBT
        self._is_suspect &= doubted
        self._wrong_direction *= doubted

    def _judge_scale(self, limits: _Limits) -> None:
        (legs, both, imu), tokens = self._upward_moments.value.tolist(), self._upward_moments.count
        if both <= _TELLING_CORRELATION * math.sqrt(legs * imu) or tokens < _FEWEST_TO_DOUBT:
            return
        scale = math.sqrt(legs / imu)
        error = abs(math.log(scale))
        self._doubted_scale = max(error - limits.usual_scale, 0.0)
        if error > limits.wrong_scale and tokens > _FEWEST_FOR_SCALE:
            self._wrong_scale = self._wrong_scale or (
                f"the legs show {scale:.1f} times the motion that the accelerometer does; "
                "check that the URDF is this robot's, and the joints' zeros and scale"
            )
        elif not self._doubted_scale:
            self._wrong_scale = ""
