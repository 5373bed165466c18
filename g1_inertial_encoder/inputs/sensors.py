"""Serialized messages of either source -> checked samples on one clock."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any, Iterator

import numpy as np

from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.core.samples import Samples
from g1_inertial_encoder.inputs import checks
from g1_inertial_encoder.inputs.health import Health, Rhythm
from g1_inertial_encoder.inputs.lowstate import LowStateSource, serialize
from g1_inertial_encoder.inputs.retiming import Retimer
from g1_inertial_encoder.inputs.standard import StandardSource
from g1_inertial_encoder.inputs.variants import BodyChoice

STALLED = 200  # messages in a row that give no sample
_FULL_ACCURACY_RATE = 200.0  # Hz
_USUAL_PACE = 2.5  # times faster or slower than real time that a tick may run at without a word


class Sensors:
    """Collects messages, and reads them a block at a time. The result does not depend on where blocks end.

    The first source to give samples is kept, and the other is ignored from then on.
    """

    def __init__(self, body: str | Path | Body = "auto", stamp_offset: float = 0.0, imu_frame: str | None = None):
        if not math.isfinite(stamp_offset):
            raise InputError(f"stamp_offset is {stamp_offset}; give a number of seconds")
        self._stamp_offset = stamp_offset
        self._warnings: list[str] = []
        choice = BodyChoice(body, imu_frame, self._warnings)
        self.likeliest_body = choice.likeliest
        self._lowstate, self._standard = LowStateSource(choice), StandardSource(choice, self._warnings)
        self._source: LowStateSource | StandardSource | None = None
        self._inbox: tuple[list, list, list] = [], [], []  # lowstate is flat: data, arrival, data, ...
        self._messages, self._lap, self._trust_orientation = 0, 0.0, True
        self._trial = self._new_trial()
        self._rhythm: Rhythm | None = None
        self._retimer = Retimer()
        self._stalled, self._has_torque = 0, False

    def add_lowstate(self, data: Any, arrival: float) -> None:
        """`data` is serialized, or is an object of ROS or of Unitree's SDK."""
        self._inbox[0].extend((data if type(data) is bytes else serialize(data), arrival))

    def add_imu(self, data: bytes, arrival: float) -> None:
        _, imu, joints = self._inbox
        imu.append((data, arrival, len(imu) + len(joints)))

    def add_joint_states(self, data: bytes, arrival: float) -> None:
        _, imu, joints = self._inbox
        joints.append((data, arrival, len(imu) + len(joints)))

    @property
    def body(self) -> Body | None:
        """The body that the data shows, or None before it has."""
        return self._source.body if self._source else None

    def read(self) -> list[tuple[bool, Samples]]:
        """Blocks of samples from what was added, each with whether a recording starts again at it."""
        decoded = self._decode()
        if not decoded:
            return []
        samples, laps = decoded
        clock = self._source.clock.name if self._source else ""
        if clock != "tick":
            samples = self._retimer.retime(samples, are_arrivals=clock == "arrival")
        if self._stamp_offset:
            samples.stamp = samples.stamp + self._stamp_offset
        starts = [0] if laps[0] == laps[-1] else [0, *np.flatnonzero(np.diff(laps)) + 1]
        blocks = []
        for start, stop in zip(starts, [*starts[1:], None]):
            block = self._admit(samples[start:stop] if len(starts) > 1 else samples)
            if block:
                blocks.append((bool(laps[start] != self._lap), block))
            self._lap = laps[start]
        return blocks

    def joint_positions(self) -> tuple[tuple[str, ...], np.ndarray]:
        """The names and the newest angles of the joints; both are empty before the first message."""
        return (self._source or self._lowstate).joint_positions()

    def health(self) -> Health:
        health, source, rhythm = Health(messages=self._messages), self._source, self._rhythm
        if source:
            clock = source.clock
            health.source, health.mode_machine = source.name, source.mode_machine
            health.variant = source.body.name if source.body else ""
            health.repeated, health.late = clock.repeated, clock.late
            health.damaged = source.damaged
            health.clock, health.clock_jumps, health.restarts = clock.name, clock.jumps, clock.laps
            health.clock_offset = clock.offset if clock.name != "arrival" and math.isfinite(clock.offset) else None
        if rhythm:
            health.rate = rhythm.rate if self._stalled <= STALLED else 0.0
            health.samples, health.lost = rhythm.samples, rhythm.lost
            health.gaps, health.longest_gap = rhythm.gaps, rhythm.longest
        health.warnings = [*self._warnings, *self._present_troubles(health)]
        return health

    @property
    def pace(self) -> float:
        """Of LowState's tick against real time. It is under 1 in a simulator that cannot keep up."""
        return self._source.clock.pace if self._source and self._source.clock.name == "tick" else 1.0

    def _present_troubles(self, health: Health) -> Iterator[str]:
        if health.clock == "arrival":
            counter = "tick" if health.source == "lowstate" else "header.stamp"
            yield f"{counter} does not advance, so intervals come from arrival times"
        elif self._retimer.on_beat:
            yield "the stamps were made on arrival, so the samples are put on an even beat; stamp them at the source"
        if self._source and self._source.clock.has_rival:
            yield "two sources with different clocks publish on one topic, and one of them is ignored; stop it"
        if not 1 / _USUAL_PACE < self.pace < _USUAL_PACE:
            yield (
                f"tick runs at {self.pace:.2g} of real time; that is right for a simulator or a bag at that speed, "
                "but not if it counts messages instead of milliseconds"
            )
        if health.clock == "header" and health.clock_offset and abs(health.clock_offset - self._stamp_offset) > 1:
            yield (
                "the input's stamps, which the output keeps, are over a second from the clock that receives them; "
                "if that is not meant, set use_sim_time, or stamp_offset to the clock offset"
            )
        if self._standard.joint_refusal and not self.body:
            yield self._standard.joint_refusal
        elif self._stalled > STALLED:
            yield "messages arrive but give no samples: they repeat, or one of two topics is silent"
        elif 0 < health.rate < checks.RATE_TOLERANCE * checks.LOWEST_RATE:
            yield f"the rate of fresh samples has fallen below {checks.LOWEST_RATE:.0f} Hz; check the network"
        elif 0 < health.rate < checks.RATE_TOLERANCE * _FULL_ACCURACY_RATE:
            yield f"fresh samples come at under {_FULL_ACCURACY_RATE:.0f} Hz, so the error is several times the usual"
        if health.samples and not self._has_torque:
            yield "the joints have no efforts, so the error is 1.5 to 4 times the usual; publish their torques"

    def _decode(self) -> tuple[Samples, np.ndarray] | None:
        (lowstate, imu, joints), self._inbox = self._inbox, ([], [], [])
        if not self._rhythm and (lowstate or (imu or joints) and self._source is not self._lowstate):
            source = self._lowstate if lowstate else self._standard
            if source is not self._source:
                self._source, self._trial = source, self._new_trial()
        if self._source is self._lowstate and lowstate:
            count = len(lowstate) // 2
            self._messages += count
            decoded = self._lowstate.read(lowstate[::2], lowstate[1::2])
        elif self._source is self._standard and (imu or joints):
            count = len(imu) + len(joints)
            self._messages += count
            decoded = self._standard.read(imu, joints)
        else:
            return None
        self._stalled = 0 if decoded else self._stalled + count
        return decoded

    def _admit(self, samples: Samples) -> Samples | None:
        samples = self._trial.admit(samples)
        if not samples or not self._rhythm:
            return None
        self._rhythm.add(samples.time.tolist())
        self._has_torque = self._has_torque or bool(samples.torque.any())
        if not self._trust_orientation:
            samples.orientation = np.zeros_like(samples.orientation)
        return samples

    def _new_trial(self) -> checks.Trial:
        return checks.Trial(self._judge, lambda samples: samples.time, Samples.join)

    def _judge(self, samples: Samples, is_final: bool) -> bool:
        checks.require_rate(samples.time, "fresh samples", checks.LOWEST_RATE)
        checks.require_gravity(samples.accel)
        self._trust_orientation = checks.agrees_with_gravity(samples.orientation, samples.accel)
        if not (self._trust_orientation or is_final):
            return False
        # If the accelerometer says that the robot is upside down, the estimator's own checks find who is right.
        if not self._trust_orientation and self.body and samples.accel.sum(axis=0) @ self.body.upright_axes[:, 2] > 0:
            self._warnings.append("the IMU's quaternion disagrees with gravity and is ignored; check its order")
        self._rhythm = Rhythm(samples.time)
        return True
