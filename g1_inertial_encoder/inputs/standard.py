"""sensor_msgs/Imu and sensor_msgs/JointState, as drivers republish a robot's state."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from g1_inertial_encoder.core.body import Body
from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.core.samples import Samples
from g1_inertial_encoder.inputs import cdr, checks
from g1_inertial_encoder.inputs.clock import Clock
from g1_inertial_encoder.inputs.pairing import LONGEST_WAIT, Pairing, Readings
from g1_inertial_encoder.inputs.variants import BodyChoice, joint_key

_IMU_COLUMNS = np.array([13, 14, 15, 25, 26, 27, 0, 1, 2, 3])  # rate, acceleration, orientation
_ORIENTATION_COVARIANCE = 4
_IMU_LIMITS = np.repeat([checks.MAX_GYRO, checks.MAX_ACCEL], 3)
_DOUBTED_ZEROS = 10  # messages
_UNREADABLE = "the {} messages cannot be read as sensor_msgs/{}; check the topic's type"
_SECOND_PUBLISHER = (
    "joint_states also carries messages with every joint at 0, which are ignored; "
    "stop the second publisher, such as joint_state_publisher"
)


class Topic:
    """What both topics need between decoding and pairing."""

    def __init__(self) -> None:
        self.clock, self._changes = Clock(stamped=True), checks.Changes()
        self.unreadable, self.out_of_range = checks.Fault(), checks.Fault()
        self.arrival = -np.inf

    def timed(self, rows: np.ndarray, stamps: np.ndarray, values: np.ndarray, receipts: np.ndarray) -> Readings:
        arrivals, order = receipts[rows].T
        kept = self.clock.read(stamps, arrivals, self._changes(values))
        if len(kept):
            self.arrival = arrivals[-1]
        return Readings(order[kept.row], kept.time, kept.stamp, kept.lap, values[kept.row])


class StandardSource:
    """Blocks of serialized Imu and JointState -> samples at the IMU's instants."""

    name = "standard"
    mode_machine = None

    def __init__(self, choice: BodyChoice, warnings: list[str]) -> None:
        self._choice, self._warnings, self._pairing = choice, warnings, Pairing()
        self._imu, self._joints, self._legless = Topic(), Topic(), checks.Fault(patience=500)
        self._decode_imu, self._decode_joints = cdr.Decoder(cdr.imu_layout), cdr.Decoder(cdr.joint_state_layout)
        self.clock = self._imu.clock
        self.body: Body | None = None
        self.faults = [fault for topic in (self._imu, self._joints) for fault in (topic.unreadable, topic.out_of_range)]
        self.joint_refusal = ""  # why the last JointState that could not be used was not
        self._body_for = lru_cache(maxsize=16)(self._try_body)
        self._joint_trial = checks.Trial(_require_joint_rate)
        self._zeros, self._moved = 0, False
        self._newest = np.empty(0)
        self._paired_at: float | None = None

    def read(
        self, imu: list[bytes], imu_receipts: np.ndarray, joints: list[bytes], joint_receipts: np.ndarray
    ) -> tuple[Samples, np.ndarray] | None:
        """The samples, and the lap of each. A receipt is a message's arrival and its place in the order of both."""
        pairs = self._pairing.pair(self._read_imu(imu, imu_receipts), self._read_joints(joints, joint_receipts))
        self._require_one_clock(bool(pairs))
        if not pairs:
            return None
        values = pairs.values
        samples = Samples(pairs.time, values[:, :3], values[:, 3:6], values[:, 10:], values[:, 6:10], pairs.stamp)
        return samples, pairs.lap

    def joint_positions(self) -> tuple[tuple[str, ...], np.ndarray]:
        return self.body.joint_names if self.body and len(self._newest) else (), self._newest

    def _read_imu(self, messages: list[bytes], receipts: np.ndarray) -> Readings | None:
        stamps, values = np.zeros(len(messages), np.int64), np.zeros((len(messages), len(_IMU_COLUMNS)))
        readable = np.zeros(len(messages), bool)
        for layout, rows, its_stamps, numbers in self._decode_imu(messages):
            self._choice.require_pelvis_imu(layout.frame)
            numbers[numbers[:, _ORIENTATION_COVARIANCE] == -1, :4] = 0
            readable[rows], stamps[rows], values[rows] = True, its_stamps, numbers[:, _IMU_COLUMNS]
        self._imu.unreadable.check(readable, _UNREADABLE.format("IMU", "Imu"))
        in_range = (abs(values[:, :6]) < _IMU_LIMITS).all(axis=1)
        self._imu.out_of_range.check(in_range, checks.IMU_FAULT)
        values[:, 6:] = checks.usable_orientation(values[:, 6:])
        rows = np.flatnonzero(readable & in_range)
        return self._imu.timed(rows, stamps[rows], values[rows], receipts)

    def _read_joints(self, messages: list[bytes], receipts: np.ndarray) -> Readings | None:
        groups = list(self._decode_joints(messages))
        readable, usable, zero = np.zeros((3, len(messages)), bool)
        for layout, rows, _, positions in groups:
            readable[rows], zero[rows] = True, ~(positions != 0).any(axis=1)
            usable[rows] = self._body_for(layout.names) is not None
        self._joints.unreadable.check(readable, _UNREADABLE.format("joint", "JointState"))
        self._legless.check(usable[readable], self.joint_refusal)
        usable &= ~self._placeholders(usable & zero, usable & ~zero)
        if not usable.any():
            return None
        if self.body is None:
            first = usable.argmax()
            self.body = next(self._body_for(layout.names) for layout, rows, _, _ in groups if first in rows)
        assert self.body

        stamps, angles = np.zeros(len(messages), np.int64), np.full((len(messages), len(self.body.joint_names)), np.nan)
        for layout, rows, its_stamps, positions in groups:
            columns = _columns(self.body.joint_names, layout.names)
            if columns is not None:
                stamps[rows], angles[rows] = its_stamps, positions[:, columns]
        in_range = abs(angles).max(axis=1) < checks.MAX_ANGLE
        self._joints.out_of_range.check(in_range[usable], checks.JOINT_FAULT)
        rows = np.flatnonzero(usable & in_range)
        readings = self._joints.timed(rows, stamps[rows], angles[rows], receipts)
        if not readings:
            return None
        self._newest = readings.values[-1].copy()
        return self._joint_trial.admit(readings)

    def _try_body(self, names: tuple[str, ...]) -> Body | None:
        """The body that these joints describe. Messages without the legs, such as a hand's, describe none."""
        if self.body and _columns(self.body.joint_names, names) is not None:
            return self.body
        try:
            return self._choice.for_joints(names)
        except InputError as error:
            self.joint_refusal = f"in joint_states, {error}"
            return None

    def _placeholders(self, zero: np.ndarray, real: np.ndarray) -> np.ndarray:
        """Messages with every joint at 0 come from a second publisher, unless nothing else ever comes."""
        ignored = zero
        if zero.any():
            moved = np.logical_or.accumulate(real) | self._moved
            ignored = zero & (moved | (self._zeros + zero.cumsum() <= _DOUBTED_ZEROS))
            self._zeros += int(zero.sum())
            if (zero & moved).any() and _SECOND_PUBLISHER not in self._warnings:
                self._warnings.append(_SECOND_PUBLISHER)
        self._moved = self._moved or bool(real.any())
        return ignored

    def _require_one_clock(self, paired: bool) -> None:
        both_until = min(self._imu.arrival, self._joints.arrival)
        if paired or self._paired_at is None or not -np.inf < self._paired_at <= both_until:
            self._paired_at = both_until
        imu, joints = (
            0 if topic.clock.name == "arrival" else topic.clock.offset for topic in (self._imu, self._joints)
        )
        if abs(imu - joints) > LONGEST_WAIT / 2 and both_until - self._paired_at > LONGEST_WAIT:
            raise InputError(
                f"the stamps of the Imu and of the joint_states are {abs(imu - joints):.1f} s apart; "
                "stamp both from one clock, or use lowstate"
            )


def _require_joint_rate(readings: Readings) -> None:
    checks.require_rate(readings.time, "the joint_states", checks.LOWEST_JOINT_RATE)


@lru_cache(maxsize=16)
def _columns(wanted: tuple[str, ...], names: tuple[str, ...]) -> np.ndarray | None:
    """Where the wanted joints are among a message's names, or None if one is not."""
    places = {joint_key(name): place for place, name in enumerate(names)}
    columns = [places.get(joint_key(name)) for name in wanted]
    return None if None in columns else np.array(columns)
