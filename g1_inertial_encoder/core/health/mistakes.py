"""The usual mistakes of wiring, drivers and simulators. Each is undone in the evidence, to see whether that helps."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial
from itertools import permutations, product
from typing import Callable, Iterator, NamedTuple

import numpy as np
import pinocchio as pin

from g1_inertial_encoder.core.body.g1 import G1_JOINTS, G1_LEG_JOINTS, g1_leg_columns
from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.encoder.frames import FEET_NORMALS, FEET_POSITIONS
from g1_inertial_encoder.core.health.evidence import Evidence
from g1_inertial_encoder.core.rotations import EYE, nearest_rotation
from g1_inertial_encoder.core.strapdown import GRAVITY

# Less than these is left to the calibration.
_LEAST_TURN, _LEAST_RESCALING = math.radians(12), 0.08
_UPSIDE_DOWN = -0.7  # the cosine between the IMU's up and the body's
_PACES, _WELL_EXPLAINED = (None, 0.5, 0.7, 1.4, 2.0, 4.0, 10.0), 0.5
SLOWEST_PACE = 0.05  # of any simulator; a gyro in °/s looks like one of 0.017
_BEYOND_LIMITS = 0.15  # rad; a wrong zero or a soft stop explains less
_SHIFTS = (0.04, 0.08, 0.14, 0.24)  # s between the joints and the IMU
_AXIS_ORDERS = np.array(
    [EYE[[*order]] * signs for order in permutations(range(3)) for signs in product((1, -1), repeat=3)]
)

# For each of a G1's leg joints, the slot that holds it in some other order
_ISAAC_SLOTS = (0, 3, 6, 9, 13, 17, 1, 4, 7, 10, 14, 18)
_OTHER_ORDERS = {
    "the joints are in Isaac Lab's order; give them in that of Unitree's SDK, or under their own names": _ISAAC_SLOTS,
    "the hip joints are in the order yaw, pitch, roll, as on an H1-2; the kinematics are no G1's": (
        1,
        2,
        0,
        3,
        4,
        5,
    ),
    "the hip joints are in the order yaw, roll, pitch; a G1's kinematics have pitch, roll, yaw": (2, 1, 0, 3, 4, 5),
    "the hip's pitch and roll joints are exchanged; check the joints' order": (1, 0, 2, 3, 4, 5),
    "the hip's roll and yaw joints are exchanged; check the joints' order": (0, 2, 1, 3, 4, 5),
    "the ankle's pitch and roll joints are exchanged; check the joints' order": (0, 1, 2, 3, 5, 4),
}
TORSO_IMU_LINK = "imu_in_torso"
_TORSO_BY_CHANCE = 0.6  # that IMU is 29 cm away, so even restless feet rest worse if it is wrongly assumed
TORSO_IMU = "the IMU moves as the torso's does; give the pelvis IMU, which is LowState's imu_state"
LEGS_EXCHANGED = "the left and right legs' joints are exchanged; check the joints' order"
GYRO_IN_DEGREES = "the gyro reads far too much, as one in °/s does; it must give rad/s"


class Mistake(NamedTuple):
    reason: str
    undone: Evidence


_Undoing = Callable[[Evidence], "Mistake | None"]


class Suspicion(NamedTuple):
    undo: _Undoing  # gives the mistake of its kind that fits best, unless that is none
    flipped: tuple[int, ...] = ()  # the joints, if it is about their signs
    is_like_flex: bool = False  # hips that flex can turn the legs' sway against the pelvis's, as a wrong sign does
    most_by_chance: float = math.inf  # of the misfit, that undoing it saves on any sound robot


def suspicions(body: Body) -> list[Suspicion]:
    joints = []
    for reason, columns, signs in _joint_changes(body):
        flipped = tuple(np.flatnonzero(signs < 0).tolist())
        joints.append(Suspicion(partial(_other_joints, body, reason, columns, signs), flipped, bool(flipped)))
    delays = [partial(_late_joints, body, sign * shift) for shift in _SHIFTS for sign in (1, -1)]
    imu = [*map(Suspicion, [_mounting, _gyro_axes, _gyro_scale]), Suspicion(_accel_axes, is_like_flex=True)]
    paces: list[_Undoing] = [partial(_time_scale, pace) for pace in _PACES]
    torso = Suspicion(partial(_torso_imu, body), most_by_chance=_TORSO_BY_CHANCE)
    return [
        *imu,
        *map(Suspicion, paces),
        torso,
        Suspicion(partial(_imu_at_origin, body)),
        *joints,
        *map(Suspicion, delays),
    ]


def beyond_limits(body: Body, joints: np.ndarray) -> list[int]:
    """The leg joints that read well beyond their limits in a quarter or more of these rows, the worst first.

    Only a G1's limits are known to be those of the real joints.
    """
    lower, upper = body.joint_limits
    excess = np.maximum(lower - joints, joints - upper)[:, body.leg_joints]
    if excess.max() < _BEYOND_LIMITS or not g1_leg_columns(body.joint_names):
        return []
    usual = np.quantile(excess, 0.75, axis=0)
    return [body.leg_joints[leg] for leg in usual.argsort()[::-1] if usual[leg] > _BEYOND_LIMITS]


def joint_words(body: Body, joints: list[int]) -> str:
    """Such as "the left knee joint", or "both knee joints"."""
    names = [body.joint_names[joint].replace("_joint", "").replace("_", " ") for joint in joints]
    if len(names) == 1:
        return f"the {names[0]} joint"
    kinds = {name.partition(" ")[2] for name in names}
    return f"both {kinds.pop()} joints" if len(kinds) == 1 and len(names) == 2 else f"the joints {' and '.join(names)}"


def _joint_changes(body: Body) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """A reason, and for each joint the column that really holds it and the sign with which it does."""
    same, plus = np.arange(len(body.joint_names)), np.ones(len(body.joint_names))
    for kind in body.joint_kinds:
        for flipped in [kind, *([joint] for joint in kind if len(kind) > 1)]:
            reason = f"the sign of {joint_words(body, flipped)} is wrong; check the driver against the URDF"
            yield reason, same, np.where(np.isin(same, flipped), -1, 1)
    yield "the sign of every leg joint is wrong; check the driver against the URDF", same, -plus

    exchanged = same.copy()
    for kind in body.joint_kinds:
        exchanged[kind] = kind[::-1]
    yield LEGS_EXCHANGED, exchanged, plus

    legs = g1_leg_columns(body.joint_names)
    for reason, slots in _OTHER_ORDERS.items() if legs else ():
        both_legs = slots if len(slots) == len(G1_LEG_JOINTS) else (*slots, *(slot + len(slots) for slot in slots))
        if all(G1_JOINTS[slot] in body.joint_names for slot in both_legs):
            columns = same.copy()
            columns[legs] = [body.joint_names.index(G1_JOINTS[slot]) for slot in both_legs]
            yield reason, columns, plus


def _other_joints(body: Body, reason: str, columns: np.ndarray, signs: np.ndarray, evidence: Evidence) -> Mistake:
    joints = evidence.joints[:, columns] * signs
    return Mistake(reason, replace(evidence, joints=joints, feet=body.feet_poses(joints)))


def _late_joints(body: Body, shift: float, evidence: Evidence) -> Mistake:
    joints = np.transpose([np.interp(evidence.time + shift, evidence.time, angles) for angles in evidence.joints.T])
    return Mistake(delay_reason(shift), replace(evidence, feet=body.feet_poses(joints)))


def delay_reason(lag: float) -> str:
    late = "joints lag the IMU" if lag > 0 else "IMU lags the joints"
    return f"the {late} by about {1000 * abs(lag):.0f} ms; stamp both from one clock, when they are measured"


def _mounting(evidence: Evidence) -> Mistake | None:
    turn = nearest_rotation(_rate_moments(evidence) + _force_moments(evidence))
    angle = float(np.linalg.norm(pin.log3(turn)))
    if angle < _LEAST_TURN:
        return None
    up = evidence.feet[:, :, FEET_NORMALS].mean(axis=(0, 2))
    how = "upside down" if up @ turn @ up < _UPSIDE_DOWN * (up @ up) else f"turned by about {_round(angle)}°"
    reason = f"the IMU is {how} against the body; check its mounting, and the axes that its driver gives"
    return Mistake(reason, replace(evidence, turns=evidence.turns @ turn.T, pushes=evidence.pushes @ turn.T))


def _gyro_axes(evidence: Evidence) -> Mistake | None:
    order = _best_order(_rate_moments(evidence))
    reason = "the gyro's axes are exchanged or negated; check their order and signs in the driver"
    return None if order is None else Mistake(reason, replace(evidence, turns=evidence.turns @ order.T))


def _accel_axes(evidence: Evidence) -> Mistake | None:
    order = _best_order(_force_moments(evidence))
    if order is None:
        return None
    how = "sign is wrong" if (order == -EYE).all() else "axes are exchanged or negated"
    reason = f"the accelerometer's {how}; at rest it must read 9.81 m/s² upwards"
    return Mistake(reason, replace(evidence, pushes=evidence.pushes @ order.T))


def _gyro_scale(evidence: Evidence) -> Mistake | None:
    if not evidence.pace or abs(math.log(evidence.pace)) < _LEAST_RESCALING:
        return None
    reason = f"the gyro reads about {1 / evidence.pace:.2g} times too much; check its scale, which must be rad/s"
    reason = GYRO_IN_DEGREES if evidence.pace < SLOWEST_PACE else reason
    return Mistake(reason, replace(evidence, turns=evidence.pace * evidence.turns))


def _time_scale(guess: float | None, evidence: Evidence) -> Mistake | None:
    """The legs move at `pace` of the rate that the gyro reads, and accelerate at the square of that.

    The IMU's quaternion tells the pace. Without one, a few guesses are tried.
    """
    pace = evidence.pace or guess
    if not pace or pace < SLOWEST_PACE or (guess and evidence.pace) or abs(math.log(pace)) < _LEAST_RESCALING:
        return None
    undone = replace(evidence, turns=pace * evidence.turns, pushes=pace**2 * evidence.pushes)
    if guess and undone.unexplained > _WELL_EXPLAINED:  # a small pace also helps by shrinking the IMU's noise
        return None
    about = f"{pace:.1f}" if pace > 0.1 else f"{pace:.2f}"
    reason = f"the data runs at about {about} of real time by its clock; stamp it with the simulator's own time"
    return Mistake(reason, undone)


def _torso_imu(body: Body, evidence: Evidence) -> Mistake | None:
    torso = body.link_poses(TORSO_IMU_LINK, evidence.joints)
    if torso is None:
        return None
    feet = evidence.feet.copy()
    feet[:, :, FEET_POSITIONS] -= torso[:, :, 3:]
    return Mistake(TORSO_IMU, replace(evidence, feet=torso[:, :, :3].transpose(0, 2, 1) @ feet))


def _imu_at_origin(body: Body, evidence: Evidence) -> Mistake | None:
    lever = body.imu_in_base[:3, 3] @ body.imu_in_base[:3, :3]
    if not lever.any():
        return None
    feet = evidence.feet.copy()
    feet[:, :, FEET_POSITIONS] += lever[:, None]
    return Mistake(imu_at_origin_reason(body), replace(evidence, feet=feet))


def imu_at_origin_reason(body: Body) -> str:
    base = body.profile.base_frame
    return f"the IMU is mounted at the origin of {base}, as in Unitree's simulator; set imu_frame to {base}"


def _rate_moments(evidence: Evidence) -> np.ndarray:
    """(3, 3) of the turning that the lower foot shows with the gyro's."""
    return _moments(evidence.of_lower_foot(evidence.leg_rates), evidence.gyro_rate)


def _force_moments(evidence: Evidence) -> np.ndarray:
    """Likewise for the force on a level floor: its mean and its changes count alike."""
    feet, rows = evidence.feet, evidence.rows
    normals = evidence.of_lower_foot(feet[rows][:, :, FEET_NORMALS].transpose(0, 2, 1))
    unturned = replace(evidence, turns=0 * evidence.turns)  # as the gyro may be on other axes too
    by_legs, force = unturned.leg_acceleration + GRAVITY * normals, unturned.force
    return _moments(by_legs, force) + _moments(by_legs - np.median(by_legs, axis=0), force - force.mean(axis=0))


def _moments(by_legs: np.ndarray, by_imu: np.ndarray) -> np.ndarray:
    """Of the directions alone, which a swinging foot's large values cannot outweigh."""
    legs, imu = (each / (np.linalg.norm(each, axis=1, keepdims=True) + 1e-9) for each in (by_legs, by_imu))
    return legs.T @ imu


def _best_order(moments: np.ndarray) -> np.ndarray | None:
    """The signed permutation that takes the IMU's axes to the legs', or None if they are alike."""
    best = int(np.einsum("kij,ij->k", _AXIS_ORDERS, moments).argmax())
    return _AXIS_ORDERS[best] if best else None


def _round(angle: float) -> int:
    return 5 * round(math.degrees(angle) / 5)
