"""What a robot's kinematics get wrong, as a few numbers that the filter learns while the robot moves.

An encoder sits at the motor, so it misses the flex and the backlash between motor and link. Its zero is a little
off, its readings come a little after the IMU's, and the IMU is not mounted quite straight.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import pinocchio as pin

from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.body.sites import FEET
from g1_inertial_encoder.core.encoder.model import Reading
from g1_inertial_encoder.core.encoder.tokenizer import KNOT_SPAN, KNOTS, Token
from g1_inertial_encoder.core.encoder.transport import RATE
from g1_inertial_encoder.core.rotations import skew
from g1_inertial_encoder.core.strapdown import InertialTrack

LOAD_SECONDS = 0.008  # a link follows its motor's torque with about this lag
SLACK_TORQUE = 2.0  # N m that take up the backlash
# Each number counts in its own standard deviation before anything is learned.
MOUNTING, MOUNTING_SIGMA = slice(0, 3), np.radians(0.5)
_ZERO_SIGMA, _FLEX_SIGMA, _BACKLASH_SIGMA, _DELAY_SIGMA = 0.01, 4e-4, 0.0015, 0.003  # rad, rad per N m, rad, s
_ZERO, _FLEX, _BACKLASH, _DELAY = range(4)
_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])  # the two halves of a cross product
_ALONG_KNOTS = np.gradient(np.eye(KNOTS), KNOT_SPAN, axis=0)


class Calibration:
    """Each error of a joint is one of the numbers times a known signal: 1, the load, its sign, or the speed."""

    def __init__(self, body: Body) -> None:
        self._body, count = body, len(body.joint_names)
        legs = [body.moved_by[foot].nonzero()[0] for foot in FEET]
        both = np.union1d(*legs)
        effects: list[tuple[int, Any, float]] = [
            *[(_ZERO, [joint], _ZERO_SIGMA) for joint in both],
            *[(_FLEX, list(left_and_right), _FLEX_SIGMA) for left_and_right in zip(*legs)],
            (_BACKLASH, both, _BACKLASH_SIGMA),
            (_DELAY, np.arange(count), _DELAY_SIGMA),
        ]
        self._effects = np.zeros((len(effects), 4 * count))
        for row, (signal, joints, sigma) in zip(self._effects, effects):
            row.reshape(4, count)[signal, joints] = sigma
        self.values = np.zeros(MOUNTING.stop + len(effects))
        self._time: np.ndarray = np.zeros(0)  # of the last window, and its signals
        self._signals: np.ndarray = np.zeros((4, 0, count))

    @property
    def straightening(self) -> np.ndarray:
        """From the axes that the URDF gives the IMU to its real ones."""
        return pin.exp3(-MOUNTING_SIGMA * self.values[MOUNTING])

    def link_angles(self, window: InertialTrack) -> np.ndarray:
        """The window's joint angles without the errors learned so far."""
        time, joints = window.time - window.time[0], window.joints
        signals = np.ones((4, *joints.shape))
        # A first-order lag in closed form, which goes on from where it was in the window before.
        overlap = self._time.searchsorted(window.time[0])
        growth = np.exp(time / LOAD_SECONDS)[:, None]
        signals[_FLEX, 0] = self._signals[_FLEX, overlap] if overlap < len(self._time) else window.torque[0]
        signals[_FLEX, 1:] = 0.5 * (growth[1:] - growth[:-1]) * (window.torque[1:] + window.torque[:-1])
        signals[_FLEX] = signals[_FLEX].cumsum(axis=0) / growth
        signals[_BACKLASH] = np.tanh(signals[_FLEX] / SLACK_TORQUE)
        signals[_DELAY, 1:-1] = (joints[2:] - joints[:-2]) / (time[2:] - time[:-2])[:, None]
        signals[_DELAY, 0], signals[_DELAY, -1] = signals[_DELAY, 1], signals[_DELAY, -2]
        self._time, self._signals = window.time, signals
        return joints - np.einsum("snj,sj->nj", signals, (self.values[MOUNTING.stop :] @ self._effects).reshape(4, -1))

    def sensitivity(self, window: InertialTrack, token: Token, reading: Reading) -> np.ndarray:
        """(3, numbers) how the velocity read from the last window would change with each number's error.

        A joint's error moves the resting point along that joint's screw, and the reading by minus the rate of that.
        """
        weights, velocity_skew = token.weights, skew(reading.measured[:3])
        signals = weights @ self._signals[:, 1:-1]
        slopes = weights / (window.time[2:] - window.time[:-2]) @ (self._signals[:, 2:] - self._signals[:, :-2])
        to_level = token.level @ (weights @ window.rotation[1:-1].reshape(-1, 9)).reshape(KNOTS, 3, 3)
        screws = to_level[:, None] @ self._body.joint_screws(weights @ window.joints[1:-1])
        screws = np.array([screws, (_ALONG_KNOTS @ screws.reshape(KNOTS, -1)).reshape(screws.shape)])

        shares, points = (reading.resting @ self._body.moved_by)[:, None], reading.points @ self._body.moved_by
        linear, angular = screws[:, :, 0], screws[:, :, 1]
        moves = linear * shares + angular[:, :, _NEXT] * points[:, _LAST] - angular[:, :, _LAST] * points[:, _NEXT]
        moves[1] += velocity_skew @ angular[0] * shares
        of_joints = -np.einsum("dkij,dskj->isj", moves, np.array([slopes, signals])).reshape(3, -1) @ self._effects.T

        swinging = skew(reading.points.sum(axis=2)) @ skew(token.values[:, :, RATE, 0])
        of_mounting = ((swinging - velocity_skew * reading.resting.sum(axis=1)[:, None, None]) @ to_level).sum(axis=0)
        return np.concatenate([MOUNTING_SIGMA * of_mounting, of_joints], axis=1)
