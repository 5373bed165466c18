"""sensor_msgs/Imu and sensor_msgs/JointState, as drivers republish a robot's state."""

from __future__ import annotations

import math
import struct
from functools import lru_cache
from itertools import compress, groupby
from operator import itemgetter
from typing import Any, Tuple

import numpy as np

from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.core.samples import Samples
from g1_inertial_encoder.inputs import cdr, checks
from g1_inertial_encoder.inputs.clock import Clock
from g1_inertial_encoder.inputs.pairing import LAP, LONGEST_WAIT, NOTHING, ORDER, STAMP, TIME, VALUES, Pairing
from g1_inertial_encoder.inputs.variants import BodyChoice, joint_key

Received = Tuple[bytes, float, int]  # a message, its arrival, and its place in the order of both topics

_IMU_NUMBERS = np.array([0, 1, 2, 3, 13, 14, 15, 25, 26, 27])  # orientation, rate, acceleration
_ABSENT = struct.pack("<d", -1)  # as the first covariance
_DOUBTED_ZEROS = 10  # messages
_UNREADABLE = "the messages cannot be read as sensor_msgs/{}; check the topic's type"
_SECOND_PUBLISHER = (
    "joint_states also carries messages with every joint at 0, which are ignored; "
    "stop the second publisher, such as joint_state_publisher"
)


class _Stream:
    """What both topics need between decoding and pairing."""

    def __init__(self) -> None:
        self.clock, self.unreadable = Clock(stamped=True), checks.Fault()
        self.arrival = -math.inf

    def timed(
        self, messages: list[Received], values: np.ndarray, limits: checks.Limits, setbacks: list[int]
    ) -> np.ndarray:
        """A table of readings, as pairing takes it."""
        good = limits.check(values)
        if good is not None:
            messages, values = list(compress(messages, good)), values[good]
        if not messages:
            return NOTHING
        data, arrivals, order = zip(*messages)
        kept = self.clock.read(map(cdr.stamp_of, data), arrivals, values)
        setbacks += [order[row] for row in kept.setbacks]
        self.arrival = arrivals[-1]
        table = np.empty((len(kept.times), VALUES + values.shape[1]))
        table[:, :ORDER], table[:, ORDER], table[:, VALUES:] = kept.times, kept.of(np.array(order)), kept.of(values)
        return table


class StandardSource:
    """Blocks of serialized Imu and JointState -> samples at the IMU's instants."""

    name = "standard"
    mode_machine = None

    def __init__(self, choice: BodyChoice, warnings: list[str]) -> None:
        self._choice, self._warnings, self._pairing = choice, warnings, Pairing()
        self._imu, self._joints, self._legless = _Stream(), _Stream(), checks.Fault(patience=500)
        self._imu_layouts, self._joint_layouts = cdr.Layouts(self._describe_imu), cdr.Layouts(cdr.describe_joint_state)
        self._imu_limits, self._joint_limits = checks.Limits(imu=True), checks.Limits(imu=False)
        self._joint_trial = checks.Trial(_require_joint_rate, lambda table: table[:, TIME], np.concatenate)
        self._columns = lru_cache(maxsize=16)(self._find_columns)
        self.clock = self._imu.clock
        self.body: Body | None = None
        self.joint_refusal = ""  # why the last JointState that could not be used was not
        self._zeros, self._moved, self._newest, self._paired_at = 0, False, np.empty(0), -math.inf

    @property
    def damaged(self) -> int:
        counts = self._imu.unreadable, self._joints.unreadable, self._imu_limits, self._joint_limits
        return sum(each.count for each in counts)

    def read(self, imu: list[Received], joints: list[Received]) -> tuple[Samples, np.ndarray] | None:
        """The samples, and the lap of each."""
        setbacks: list[int] = []
        pairs = self._pairing.pair(self._read_imu(imu, setbacks), self._read_joints(joints, setbacks), setbacks)
        self._require_one_clock(len(pairs) > 0)
        if not len(pairs):
            return None
        return Samples.of_table(pairs[:, TIME], pairs[:, STAMP], pairs[:, VALUES:]), pairs[:, LAP]

    def joint_positions(self) -> tuple[tuple[str, ...], np.ndarray]:
        names = self.body.joint_names if self.body and len(self._newest) else ()
        return names, self._newest[: len(names)]

    def _describe_imu(self, layout: cdr.Layout) -> None:
        cdr.describe_imu(layout)
        self._choice.require_pelvis_imu(layout.frame)

    def _read_imu(self, messages: list[Received], setbacks: list[int]) -> np.ndarray:
        usable, rows = [], []
        for message in messages:
            layout = self._imu_layouts(message[0])
            if not layout:
                self._imu.unreadable.hit(_UNREADABLE.format("Imu"))
                continue
            self._imu.unreadable.run = 0
            numbers = message[0][layout.numbers]
            usable.append(message)
            rows.append(bytes(32) + numbers[32:] if numbers[32:40] == _ABSENT else numbers)
        return self._imu.timed(usable, cdr.table_of(rows, 37).take(_IMU_NUMBERS, axis=1), self._imu_limits, setbacks)

    def _read_joints(self, messages: list[Received], setbacks: list[int]) -> np.ndarray:
        usable = []
        for message in messages:
            layout = self._joint_layouts(message[0])
            if not layout:
                self._joints.unreadable.hit(_UNREADABLE.format("JointState"))
                continue
            self._joints.unreadable.run = 0
            numbers = message[0][layout.numbers]
            if layout.names and self._is_placeholder(layout, numbers):
                continue
            if self._columns(layout) is None:
                self._legless.hit(self.joint_refusal)
                continue
            self._legless.run = 0
            usable.append((layout, numbers + cdr.efforts_of(message[0], layout), message))
        if not usable:
            return NOTHING
        values = [
            cdr.table_of(map(itemgetter(1), alike), 2 * len(layout.names)).take(self._columns(layout), axis=1)
            for layout, alike in groupby(usable, itemgetter(0))
        ]
        table = self._joints.timed([each[2] for each in usable], np.concatenate(values), self._joint_limits, setbacks)
        if not len(table):
            return NOTHING
        self._newest, admitted = table[-1, VALUES:], self._joint_trial.admit(table)
        return NOTHING if admitted is None else admitted

    def _find_columns(self, layout: cdr.Layout) -> Any:
        """The body's columns of positions and efforts, or None. The first message with the legs chooses the body."""
        try:
            self.body = self.body or self._choice.for_joints(layout.names)
        except InputError as error:
            self.joint_refusal = f"in joint_states, {error}"
            return None
        places = {joint_key(name): place for place, name in enumerate(layout.names)}
        missing = [name for name in self.body.joint_names if joint_key(name) not in places]
        if missing:
            self.joint_refusal = f"joint_states no longer has {', '.join(missing)}; publish the body in one message"
            return None
        columns = np.array([places[joint_key(name)] for name in self.body.joint_names])
        return np.r_[columns, columns + len(layout.names)]

    def _is_placeholder(self, layout: cdr.Layout, numbers: bytes) -> bool:
        """A whole body with every joint at 0 comes from a second publisher, unless nothing else ever comes."""
        if numbers.strip(b"\0"):
            self._moved = self._moved or self._columns(layout) is not None
            return False
        self._zeros += 1
        if self._moved and self._columns(layout) is not None and _SECOND_PUBLISHER not in self._warnings:
            self._warnings.append(_SECOND_PUBLISHER)
        return self._moved or self._zeros <= _DOUBTED_ZEROS

    def _require_one_clock(self, paired: bool) -> None:
        both_until = min(self._imu.arrival, self._joints.arrival)
        if paired or not -math.inf < self._paired_at <= both_until:
            self._paired_at = both_until
        elif both_until - self._paired_at > LONGEST_WAIT:
            imu, joints = (each.clock.offset * (each.clock.name != "arrival") for each in (self._imu, self._joints))
            if abs(imu - joints) > LONGEST_WAIT / 2:
                raise InputError(
                    f"the stamps of the Imu and of the joint_states are {abs(imu - joints):.1f} s apart; "
                    "stamp both from one clock, or use lowstate"
                )


def _require_joint_rate(table: np.ndarray, _: bool) -> bool:
    checks.require_rate(table[:, TIME], "the joint_states", checks.LOWEST_JOINT_RATE)
    return True
