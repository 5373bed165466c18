"""Unitree's LowState, read straight from its serialized bytes."""

from __future__ import annotations

from typing import Any

import numpy as np

from g1_inertial_encoder.core.body import Body
from g1_inertial_encoder.core.g1 import G1_JOINTS
from g1_inertial_encoder.core.samples import Samples
from g1_inertial_encoder.inputs import checks
from g1_inertial_encoder.inputs.clock import Clock
from g1_inertial_encoder.inputs.variants import LEGLESS_MODE_MACHINE, MODE_MACHINES, BodyChoice, joint_key

SIZE = 2092
# Offsets count from the start of the CDR header: the two modes in bytes, the rest in 32-bit words.
MODE_PR, MODE_MACHINE = 12, 13
TICK, QUATERNION_XYZW, GYRO_AND_ACCEL = 4, [6, 7, 8, 5], [9, 10, 11, 12, 13, 14]
ANGLES = 19 + 14 * np.arange(len(G1_JOINTS))
EMPTY_SLOTS = {"g1_23dof": [13, 14, 20, 21, 27, 28], "g1_29dof_lock_waist": [13, 14]}

_AB_MODE = "mode_pr is not 0: in AB mode the ankle and waist slots hold motor angles; run the controller in PR mode"
_NO_LEGS = f"mode_machine is {LEGLESS_MODE_MACHINE}, a G1 without legs; odometry needs a legged one"


def serialize(message: Any) -> bytes:
    """The fields that the estimator reads, from a LowState object of ROS or of Unitree's SDK."""
    wire = np.zeros(SIZE, np.uint8)
    wire[[1, MODE_PR, MODE_MACHINE]] = 1, message.mode_pr, message.mode_machine
    wire.view("<u4")[TICK] = message.tick
    imu, floats = message.imu_state, wire.view("<f4")
    floats[TICK + 1 : GYRO_AND_ACCEL[-1] + 1] = [*imu.quaternion, *imu.gyroscope, *imu.accelerometer]
    floats[ANGLES] = [motor.q for motor in message.motor_state[: len(ANGLES)]]
    return wire.tobytes()


class LowStateSource:
    """Blocks of serialized LowState -> samples."""

    name = "lowstate"

    def __init__(self, choice: BodyChoice) -> None:
        self._choice, self._changes = choice, checks.Changes()
        self.clock = Clock(stamped=False)
        self.body: Body | None = None
        self.mode_machine: int | None = None
        self._size, self._mode, self._legs, self._imu, self._joints = self.faults = [checks.Fault() for _ in range(5)]
        self._newest: np.ndarray | None = None

    def read(self, messages: list[bytes], arrivals: np.ndarray) -> tuple[Samples, np.ndarray] | None:
        """The samples, and the lap of each."""
        sizes = np.fromiter(map(len, messages), int, len(messages))
        good = sizes == SIZE
        wrong_type = (
            f"the LowState has {sizes[good.argmin()]} bytes instead of {SIZE}, so it is not a G1's unitree_hg/LowState "
            "(a Go2 sends unitree_go/LowState under the same name); connect to a G1"
        )
        if not self._size.check(good, wrong_type):
            messages, arrivals = [message for message in messages if len(message) == SIZE], arrivals[good]
        wire = np.frombuffer(b"".join(messages), np.uint8).reshape(-1, SIZE)

        in_pr_mode, legged = wire[:, MODE_PR] == 0, wire[:, MODE_MACHINE] != LEGLESS_MODE_MACHINE
        if not self._mode.check(in_pr_mode, _AB_MODE) & self._legs.check(legged, _NO_LEGS):
            wire, arrivals = wire[in_pr_mode & legged], arrivals[in_pr_mode & legged]
        if not len(wire):
            return None
        ticks = wire.view("<u4")[:, TICK]
        if self.body is None:
            self._choose_body(int(wire[0, MODE_MACHINE]), int(ticks[0]))

        values = wire.view("<f4").take(self._columns, axis=1)
        in_range = abs(values[:, 4:]) < self._limits
        imu_good, joints_good = in_range[:, :6].all(axis=1), in_range[:, 6:].all(axis=1)
        if not self._imu.check(imu_good, checks.IMU_FAULT) & self._joints.check(joints_good, checks.JOINT_FAULT):
            good = imu_good & joints_good
            values, ticks, arrivals = values[good], ticks[good], arrivals[good]

        kept = self.clock.read(ticks.astype(np.int64) * 1000, arrivals, self._changes(values[:, 4:]))
        if not len(kept):
            return None
        self._newest = wire[-1].view("<f4")[ANGLES]
        values = values[kept.row]
        orientation, readings = checks.usable_orientation(values[:, :4]).astype(float), values[:, 4:].astype(float)
        return Samples(kept.time, readings[:, :3], readings[:, 3:6], readings[:, 6:], orientation, kept.stamp), kept.lap

    def joint_positions(self) -> tuple[tuple[str, ...], np.ndarray]:
        if self._newest is None:
            return (), np.empty(0)
        angles = np.where(abs(self._newest) < checks.MAX_ANGLE, self._newest, 0).astype(float)
        angles[EMPTY_SLOTS.get(MODE_MACHINES.get(self.mode_machine or 0, ""), [])] = 0
        return G1_JOINTS, angles

    def _choose_body(self, mode_machine: int, tick: int) -> None:
        self.mode_machine, self.body = mode_machine, self._choice.for_lowstate(mode_machine, tick, G1_JOINTS)
        slots = dict(zip(map(joint_key, G1_JOINTS), ANGLES))
        angles = [slots[joint_key(name)] for name in self.body.joint_names]
        self._columns = np.array(QUATERNION_XYZW + GYRO_AND_ACCEL + angles)
        self._limits = np.repeat([checks.MAX_GYRO, checks.MAX_ACCEL, checks.MAX_ANGLE], [3, 3, len(angles)]).astype(
            "f4"
        )
