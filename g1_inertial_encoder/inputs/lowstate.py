"""Unitree's LowState, read straight from its serialized bytes."""

from __future__ import annotations

from itertools import compress
from typing import Any

import numpy as np

from g1_inertial_encoder.core.body.g1 import G1_JOINTS
from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.core.health.limits import MAX_ANGLE
from g1_inertial_encoder.core.samples import IMU_COLUMNS, Samples
from g1_inertial_encoder.inputs import checks
from g1_inertial_encoder.inputs.clock import Clock
from g1_inertial_encoder.inputs.variants import LEGLESS_MODE_MACHINE, MODE_MACHINES, BodyChoice, joint_key

SIZE = 2092
# Offsets count from the start of the CDR header: the two modes in bytes, the rest in 32-bit words.
MODE_PR, MODE_MACHINE = 12, 13
TICK, QUATERNION_XYZW, GYRO_AND_ACCEL = 4, [6, 7, 8, 5], [9, 10, 11, 12, 13, 14]
ANGLES = 19 + 14 * np.arange(len(G1_JOINTS))
TORQUES = ANGLES + 3
EMPTY_SLOTS = {"g1_23dof": [13, 14, 20, 21, 27, 28], "g1_29dof_lock_waist": [13, 14]}

_WRONG_TYPE = (
    f"the LowState has {{}} bytes instead of {SIZE}, so it is not a G1's unitree_hg/LowState "
    "(a Go2 sends unitree_go/LowState under the same name); connect to a G1"
)
_AB_MODE = "mode_pr is not 0: in AB mode the ankle and waist slots hold motor angles; run the controller in PR mode"
_NO_LEGS = f"mode_machine is {LEGLESS_MODE_MACHINE}, a G1 without legs; odometry needs a legged one"


def serialize(message: Any) -> bytes:
    """The fields that the estimator reads, from a LowState object of ROS or of Unitree's SDK, or any buffer."""
    if isinstance(message, (bytes, bytearray, memoryview)):
        return bytes(message)
    if not all(hasattr(message, field) for field in ("mode_pr", "mode_machine", "tick", "imu_state", "motor_state")):
        raise InputError(f"a {type(message).__name__} is not a G1's unitree_hg LowState; give that, or its bytes")
    wire = np.zeros(SIZE, np.uint8)
    wire[[1, MODE_PR, MODE_MACHINE]] = 1, message.mode_pr, message.mode_machine
    wire.view("<u4")[TICK] = message.tick
    imu, floats = message.imu_state, wire.view("<f4")
    floats[TICK + 1 : GYRO_AND_ACCEL[-1] + 1] = [*imu.quaternion, *imu.gyroscope, *imu.accelerometer]
    floats[ANGLES], floats[TORQUES] = zip(*((motor.q, motor.tau_est) for motor in message.motor_state[: len(ANGLES)]))
    return wire.tobytes()


class LowStateSource:
    """Blocks of serialized LowState -> samples."""

    name = "lowstate"

    def __init__(self, choice: BodyChoice) -> None:
        self._choice, self._limits, self._fault = choice, checks.Limits(imu=True), checks.Fault()
        self.clock = Clock(stamped=False)
        self.body: Body | None = None
        self.mode_machine: int | None = None
        self._newest = b""

    @property
    def damaged(self) -> int:
        return self._fault.count + self._limits.count

    def read(self, messages: list[bytes], arrivals: list[float]) -> tuple[Samples, np.ndarray] | None:
        """The samples, and the lap of each."""
        wire = b"".join(messages)
        if (
            set(map(len, messages)) != {SIZE}
            or any(wire[MODE_PR::SIZE])
            or LEGLESS_MODE_MACHINE in wire[MODE_MACHINE::SIZE]
        ):
            usable = list(map(self._is_usable, messages))
            wire, arrivals = b"".join(compress(messages, usable)), list(compress(arrivals, usable))
            if not wire:
                return None
        else:
            self._fault.run = 0
        words = np.frombuffer(wire, "<f4").reshape(len(arrivals), -1)
        ticks = [1000 * tick for tick in words.view("<u4")[:, TICK].tolist()]
        if self.body is None:
            self._choose_body(wire[MODE_MACHINE], ticks[0])

        values = words.take(self._columns, axis=1)
        good = self._limits.check(values)
        if good is not None:
            values, ticks, arrivals = values[good], list(compress(ticks, good)), list(compress(arrivals, good))
        kept = self.clock.read(ticks, arrivals, values, IMU_COLUMNS)
        if not kept.rows:
            return None
        self._newest = wire[-SIZE:]
        return Samples.of_table(kept.times[:, 0], kept.times[:, 1], kept.of(values).astype(float)), kept.times[:, 2]

    def joint_positions(self) -> tuple[tuple[str, ...], np.ndarray]:
        if not self._newest:
            return (), np.empty(0)
        angles = np.frombuffer(self._newest, "<f4")[ANGLES]
        angles[EMPTY_SLOTS.get(MODE_MACHINES.get(self.mode_machine or 0, ""), [])] = 0
        return G1_JOINTS, np.where(abs(angles) < MAX_ANGLE, angles, 0).astype(float)

    def _is_usable(self, message: bytes) -> bool:
        if len(message) != SIZE:
            self._fault.hit(_WRONG_TYPE.format(len(message)))
        elif message[MODE_PR] or message[MODE_MACHINE] == LEGLESS_MODE_MACHINE:
            self._fault.hit(_AB_MODE if message[MODE_PR] else _NO_LEGS)
        else:
            self._fault.run = 0
        return not self._fault.run

    def _choose_body(self, mode_machine: int, tick: int) -> None:
        self.mode_machine, self.body = mode_machine, self._choice.for_lowstate(mode_machine, tick, G1_JOINTS)
        keys = list(map(joint_key, G1_JOINTS))
        slots = [keys.index(joint_key(name)) for name in self.body.joint_names]
        self._columns = np.r_[QUATERNION_XYZW, GYRO_AND_ACCEL, ANGLES[slots], TORQUES[slots]]
