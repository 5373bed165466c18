"""Telling people and controllers how the estimate is doing: status, /diagnostics and the log."""

from __future__ import annotations

import re
import time

from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node
from std_msgs.msg import Header

from g1_inertial_encoder.core.health.screen import LONGEST_STEP
from g1_inertial_encoder.core.states import States, Status
from g1_inertial_encoder.inputs.health import Health
from g1_inertial_encoder.ros.outputs import LATCHED
from g1_inertial_encoder.ros.source import Source
from g1_inertial_encoder.ros.wire import seconds_and_nanoseconds

SILENCE = 3.0  # s without a sample before the log says what to check
LEVELS = {
    Status.INITIALISING: DiagnosticStatus.STALE,
    Status.OK: DiagnosticStatus.OK,
    Status.DEGRADED: DiagnosticStatus.WARN,
    Status.LOST: DiagnosticStatus.ERROR,
}
_FIGURES = re.compile(r"[\d.]+")  # in a refusal or a warning, they differ from one update to the next
_COUNTS = ("messages", "lost", "repeated", "late", "damaged", "gaps", "clock_jumps", "restarts")


class Reporter:
    def __init__(self, node: Node, source: Source, stamp_offset: float, warnings: list[str]) -> None:
        """`warnings` hold for the whole run."""
        self._warnings = warnings
        self._logger, self._source, self._stamp_offset = node.get_logger(), source, stamp_offset
        self._name = f"{node.get_namespace().rstrip('/')}/{node.get_name()}"
        self._status_publisher = node.create_publisher(DiagnosticStatus, "status", LATCHED)
        self._diagnostics = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._status, self._reason, self._refusal, self._advice = Status.LOST, "", "", ""
        self._logged: set[str] = set()
        self._latency, self._fresh_at, self._quiet_since = 0.0, 0.0, time.monotonic()
        self._set(Status.INITIALISING, "waiting for input")

    def follow(self, states: States) -> None:
        """After each update that had fresh samples."""
        self._fresh_at, self._quiet_since, self._advice = self._source.now(), time.monotonic(), ""
        if len(states):
            self._refusal = ""
            self._latency = max(self._latency, self._fresh_at + self._stamp_offset - states.stamp[0])
            for status, reason in zip(states.status.tolist(), states.reason.tolist()):
                self._set(status, reason)

    def refuse(self, refusal: str) -> None:
        self._quiet_since = time.monotonic()
        if _FIGURES.sub("", refusal) != _FIGURES.sub("", self._refusal):
            self._refusal = refusal
            self._logger.error(refusal)
        self._set(Status.LOST, self._refusal)

    def miss(self) -> None:
        """After each look that found no fresh sample."""
        if self._status in (Status.OK, Status.DEGRADED) and self._source.now() - self._fresh_at > LONGEST_STEP:
            self._set(Status.LOST, "the input has stopped")
        if not self._advice and time.monotonic() - self._quiet_since > SILENCE:
            self._advice = f"no usable input for {SILENCE:.0f} s: {self._source.advice()}"
            self._logger.warning(self._advice)

    def report(self, health: Health) -> None:
        """Once a second."""
        warnings = [*self._warnings, *health.warnings, *self._source.warnings()]
        for warning in warnings:
            if _FIGURES.sub("", warning) not in self._logged:
                self._logged.add(_FIGURES.sub("", warning))
                self._logger.warning(warning)
        flowing = time.monotonic() - self._quiet_since < 1
        values = {
            "source": self._source.name,
            "publishers": self._source.publishers(),
            "variant": health.variant,
            "mode_machine": health.mode_machine,
            "rate (Hz)": f"{health.rate * flowing:.0f}",
            **{name: getattr(health, name) for name in _COUNTS},
            "clock": health.clock,
            "clock offset (s)": health.clock_offset and f"{health.clock_offset:.4f}",
            "worst latency (ms)": f"{self._latency * 1000:.1f}",
            "gyro bias (rad/s)": " ".join(f"{value:.5f}" for value in health.gyro_bias),
            "accel bias (m/s²)": " ".join(f"{value:.3f}" for value in health.accel_bias),
            "warnings": "; ".join(filter(None, [*warnings, self._advice])),
        }
        self._latency = 0.0
        status = self._message(values)
        if warnings and status.level == DiagnosticStatus.OK:
            status.level, status.message = DiagnosticStatus.WARN, f"ok, but {warnings[0]}"
        seconds, nanoseconds = seconds_and_nanoseconds(self._source.now())
        header = Header(stamp=Time(sec=seconds, nanosec=nanoseconds))
        self._diagnostics.publish(DiagnosticArray(header=header, status=[status]))

    def _set(self, status: int, reason: str) -> None:
        if (status, reason) != (self._status, self._reason):
            self._status, self._reason = Status(status), reason
            message = self._message({})
            self._status_publisher.publish(message)
            if not self._refusal:
                self._logger.info(message.message)

    def _message(self, values: dict[str, object]) -> DiagnosticStatus:
        word = self._status.name.lower()
        entries = {"status": word, "reason": self._reason, **values}
        return DiagnosticStatus(
            level=LEVELS[self._status],
            name=self._name,
            message=f"{word}: {self._reason}" if self._reason else word,
            hardware_id="Unitree G1",
            values=[KeyValue(key=key, value="" if value is None else str(value)) for key, value in entries.items()],
        )
