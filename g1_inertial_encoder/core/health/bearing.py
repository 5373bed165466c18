"""How the legs bear the weight: they push and never pull, and while one foot swings, the other bears it all.

This shows mistakes under which a foot still seems to rest: left for right, the torques' signs, and the knees' zeros.
"""

from __future__ import annotations

import math

import numpy as np

from g1_inertial_encoder.core.body.g1 import G1_MASS, g1_leg_columns
from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.body.sites import FEET
from g1_inertial_encoder.core.encoder.frames import BASE_AXES, FEET_POSES
from g1_inertial_encoder.core.encoder.stance import Frames
from g1_inertial_encoder.core.health.mistakes import LEGS_EXCHANGED
from g1_inertial_encoder.core.health.running_mean import RunningMean
from g1_inertial_encoder.core.strapdown import GRAVITY

_FEWEST_FRAMES = 4
_UPRIGHT = 0.45  # m of the lower foot below the IMU, from which nothing else is likely to bear the robot
_LIFTED, _SWINGING = 0.015, 2.0  # m above the other foot; times as much turning as that one's
_LEAST_FORCE = 0.6 * GRAVITY  # under which the robot is about to fly
_MEMORY, _FEWEST_TOKENS = 16, 6

# Of a G1, whose torques alone are known to be in N m
_HIP, _KNEE, _ANKLE = 0, 3, 4  # the pitch joints of a leg
_LINK = 0.32  # m of the thigh and of the shin
_LEAST_LEVER = 0.03  # m; a straighter knee tells little of the thrust
_ON_ITS_STOP = -0.04  # rad, under which a knee's torque may only press it against its stop
_PULLING_LEG, _PULLING_LEGS = -80.0, -110.0  # N. Legs that hang pull with up to 50 and 75.
_LEAST_THRUST, _LEAST_PUSH = 100.0, 50.0  # N of both legs; of one
_PAYLOAD, _SPARE_MOMENT = 1.5, 4.0  # times the robot's mass; N m

# From which a finding begins, and down to which it lasts
_WRONG_LEG = 20.0, -80.0  # N by which the swinging leg's thrust exceeds the standing one's
_OFF_BALANCE = 0.57, 0.45  # of the way from the standing foot to where it would be as the other leg's
_OVERLOADED = 0.0, -4.0  # N m at the standing knee, beyond what any payload explains

_TORQUES_EXCHANGED = (
    "the lifted leg's torques bear the weight, so left and right are exchanged; "
    "check the order of the joints' angles and of their torques"
)
_KNEES_TOO_STRAIGHT = (
    "the knees read too straight for their torques; "
    "check the joints' zeros, which must be the URDF's and not a policy's default pose"
)


class Bearing:
    def __init__(self, body: Body) -> None:
        self._g1_legs = g1_leg_columns(body.joint_names)
        feet = body.feet_poses(np.zeros((1, len(body.joint_names))))[0]
        self._width = float(np.linalg.norm(feet[:, 3] - feet[:, 7]))
        self._thrusts = [RunningMean(_MEMORY, 0.0) for _ in FEET]
        self._imbalances = [RunningMean(_MEMORY, 0.0) for _ in FEET]
        self._swinging_thrust, self._overload = RunningMean(_MEMORY, 0.0), RunningMean(_MEMORY, 0.0)
        self._finding = ""

    def look(self, frames: Frames, up: np.ndarray) -> str:
        """At the frames of one token. `up` is in the gyro frame. Gives what is wrong, or ""."""
        if len(frames) >= _FEWEST_FRAMES:
            self._follow(frames, up)
            self._finding = self._judge()
        return self._finding

    def _judge(self) -> str:
        left, right = map(_settled, self._thrusts)
        if min(left, right) < _PULLING_LEG or left + right < _PULLING_LEGS:
            whose = (
                "the legs'" if max(left, right) <= _LEAST_PUSH else f"the {'left' if left < right else 'right'} leg's"
            )
            return f"{whose} torques pull where they must bear the weight; check the torques' signs in the driver"
        for reason, value, (begins, lasts) in (
            (LEGS_EXCHANGED, min(map(_settled, self._imbalances)), _OFF_BALANCE),
            (_TORQUES_EXCHANGED, _settled(self._swinging_thrust), _WRONG_LEG),
            (_KNEES_TOO_STRAIGHT, _settled(self._overload), _OVERLOADED),
        ):
            if value > (lasts if reason == self._finding else begins):
                return reason
        return ""

    def _follow(self, frames: Frames, up: np.ndarray) -> None:
        vectors, force = frames.vectors.sum(axis=0) / len(frames), frames.force[1:].sum(axis=0) / (len(frames) - 1)
        feet = vectors[:, FEET_POSES][:, 3::4]
        heights, lift = (up @ feet).tolist(), float(up @ force)
        lower = int(heights[1] < heights[0])
        if heights[lower] > -_UPRIGHT or lift < _LEAST_FORCE:
            return
        # On stairs the lower foot may be the one that swings, and then it also turns more.
        poses = frames.vectors[:, :, FEET_POSES]
        turning = abs(poses[1:] - poses[:-1]).sum(axis=(0, 1)).reshape(len(FEET), 4)[:, :3].sum(axis=1)
        stands_alone = abs(heights[0] - heights[1]) > _LIFTED and turning[1 - lower] > _SWINGING * turning[lower]
        if self._g1_legs and frames.torque.any():
            self._follow_torques(frames, lift, lower if stands_alone else None)
        if stands_alone:
            # The force on the body comes from the foot that stands: its line meets the floor there.
            miss = vectors[:, BASE_AXES][:, 1] @ (force * heights[lower] / lift - feet[:, lower]) / self._width
            self._imbalances[lower].add(min(max(float(miss if lower else -miss), 0.0), 1.0))

    def _follow_torques(self, frames: Frames, lift: float, standing: int | None) -> None:
        """A thrust from hip to ankle bends the knee by its lever, beyond the mean of the torques at the two ends."""
        angles, torques = (
            (values.sum(axis=0)[self._g1_legs] / len(frames)).reshape(len(FEET), -1).tolist()
            for values in (frames.joints, frames.torque)
        )
        moments = [0.5 * (leg[_HIP] + leg[_ANKLE]) - leg[_KNEE] for leg in torques]
        levers = [_LINK * math.sin(0.5 * leg[_KNEE]) for leg in angles]
        thrusts = [moment / max(lever, _LEAST_LEVER) for moment, lever in zip(moments, levers)]
        for mean, thrust in zip(self._thrusts, thrusts):
            mean.add(thrust)
        if standing is not None and sum(thrusts) > _LEAST_THRUST:
            self._swinging_thrust.add(thrusts[1 - standing] - thrusts[standing])
            if angles[standing][_KNEE] > _ON_ITS_STOP:
                most = _PAYLOAD * G1_MASS * lift * max(levers[standing], 0.0) + _SPARE_MOMENT
                self._overload.add(moments[standing] - most)


def _settled(mean: RunningMean[float]) -> float:
    return mean.value if mean.count >= _FEWEST_TOKENS else 0.0
