"""A bag, played inside the node. No sensor message reaches a network, and its types need not be installed."""

from __future__ import annotations

import re
import time
from contextlib import ExitStack

from builtin_interfaces.msg import Time
from rclpy.node import Node
from rosgraph_msgs.msg import Clock

from g1_inertial_encoder.bags.bag import Bag
from g1_inertial_encoder.bags.topics import choose_inputs
from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.inputs.sensors import Sensors
from g1_inertial_encoder.ros.source import Source
from g1_inertial_encoder.ros.topic_source import TOPICS
from g1_inertial_encoder.ros.wire import seconds_and_nanoseconds

CLOCK_PERIOD = 0.02  # s; each /clock message costs every node that follows it
_MOST_AT_ONCE = 1000  # messages


class BagSource(Source):
    """The ROS time is the bag's own, and is published on /clock."""

    name = "bag"

    def __init__(self, node: Node, path: str, speed: float, loop: bool) -> None:
        self._speed, self._loop = speed, loop
        with ExitStack() as self._stack:
            self._bag = self._stack.enter_context(Bag(path))
            self._roles = {topic: role for role, topic in _inputs(node, self._bag).items()}
            self._stack = self._stack.pop_all()
        self._clock = node.create_publisher(Clock, "/clock", 10)
        self._clock_due = self._now = 0.0
        self._next: tuple[str, float, bytes] | None = None

    def feed(self, sensors: Sensors) -> int:
        if not self._next:
            self._rewind()
        self._now = self._first + (time.monotonic() - self._started) * self._speed
        count = 0
        while self._next and self._next[1] <= self._now:
            topic, arrival, data = self._next
            getattr(sensors, f"add_{self._roles[topic]}")(data, arrival)
            self._next, count = next(self._messages, None), count + 1
            if count == _MOST_AT_ONCE:  # faster than the estimator can go
                self._now = arrival
                break
        self.finished = not self._next and not self._loop
        if time.monotonic() >= self._clock_due:
            self._clock_due = time.monotonic() + CLOCK_PERIOD
            seconds, nanoseconds = seconds_and_nanoseconds(self._now)
            self._clock.publish(Clock(clock=Time(sec=seconds, nanosec=nanoseconds)))
        return count

    def now(self) -> float:
        return self._now

    def advice(self) -> str:
        return f"{self._bag.path} gives no samples on {' and '.join(self._roles)}; see `g1-inertial replay` for why"

    def warnings(self) -> list[str]:
        return self._bag.warnings

    def close(self) -> None:
        self._stack.close()

    def _rewind(self) -> None:
        self._messages = self._bag.messages(self._roles)
        self._next = next(self._messages, None)
        self._first, self._started = self._next[1] if self._next else 0.0, time.monotonic()


def _inputs(node: Node, bag: Bag) -> dict[str, str]:
    """Remapping an input chooses among the bag's topics."""
    names = {role: (topic, node.resolve_topic_name(topic)) for role, (topic, _, _) in TOPICS.items()}
    remapped = {
        role: new for role, (old, new) in names.items() if new != node.resolve_topic_name(old, only_expand=True)
    }
    try:
        return choose_inputs(bag, **remapped)
    except InputError as error:  # which names replay's options, not the launch arguments
        text = re.sub(r"--(lowstate|imu|joint-states)", lambda name: name[1].replace("-", "_") + "_topic", str(error))
        raise InputError(text) from error
