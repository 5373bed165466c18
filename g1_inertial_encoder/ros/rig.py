"""A stand-in for the robot: runs the node in its own process, and plays messages to it over DDS."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import time
import uuid
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Callable, Iterable, List, Tuple

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.publisher import Publisher
from rclpy.qos import QoSProfile

from g1_inertial_encoder.bags.bag import Bag
from g1_inertial_encoder.bags.topics import choose_inputs
from g1_inertial_encoder.core.errors import SetupError
from g1_inertial_encoder.ros.iceoryx import safe_for_bytes
from g1_inertial_encoder.ros.localhost import localhost_only
from g1_inertial_encoder.ros.topic_source import BACKLOG, TOPICS

Messages = List[Tuple[str, float, bytes]]  # a key of TOPICS, the time of recording, and the serialized message
PATIENCE = 60.0  # s


def read_messages(path: str | Path) -> Messages:
    with Bag(path) as bag:
        roles = {topic: role for role, topic in choose_inputs(bag).items()}
        return [(roles[topic], arrival, data) for topic, arrival, data in bag.messages(roles)]


def stay_on_this_machine() -> None:
    """Keeps this process and its children to localhost, and off a robot's domain."""
    for name, value in {**localhost_only(os.environ), "ROS_DOMAIN_ID": str(20 + os.getpid() % 80)}.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


class Rig:
    """Use it in a `with` statement. Its topics have a namespace of their own, so it never publishes /lowstate."""

    def __init__(self) -> None:
        stay_on_this_machine()
        self.namespace, self._context = f"/rig_{uuid.uuid4().hex[:6]}", rclpy.Context()
        self._context.init([])
        self.node = rclpy.create_node("rig", namespace=self.namespace, context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._publishers: dict[str, Publisher] = {}
        self._children = ExitStack()

    def __enter__(self) -> Rig:
        return self

    def __exit__(self, *_: object) -> None:
        self._children.close()
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.shutdown()

    def start(self, command: list[str], log: IO | None = None) -> subprocess.Popen:
        """A process that ends with the rig."""
        process = subprocess.Popen(command, stdout=log, stderr=log)
        self._children.callback(stop, process)
        return process

    def start_node(self, log: IO | None = None, **parameters: object) -> subprocess.Popen:
        command = [sys.executable, "-m", "g1_inertial_encoder", "node", "--ros-args", "-r", f"__ns:={self.namespace}"]
        command += [word for name, value in parameters.items() for word in ("-p", f"{name}:={value}")]
        return self.start(command, log)

    def listen(self, kind: type, topic: str, qos: QoSProfile | int = 10_000) -> list:
        """A list that fills with the topic's messages while the rig plays or waits."""
        received: list = []
        self.node.create_subscription(kind, topic, lambda message: received.append(message), qos)
        return received

    def connect(self, messages: Messages) -> None:
        """Waits until someone listens to the messages' topics."""
        listened = [self._publisher(role).get_subscription_count for role in {role for role, _, _ in messages}]
        self.wait_until(lambda: all(count() for count in listened), "a subscriber")

    def play(self, messages: Iterable[tuple[str, float, bytes]], ahead: float | None = None) -> float:
        """Publishes at the recorded pace. Returns how far the ROS clock is ahead of the recording's."""
        for role, recorded, data in messages:
            if ahead is None:
                ahead = time.time() - recorded
            self.wait(recorded + ahead - time.time())
            self._publisher(role).publish(data)
        return ahead or 0.0

    def wait(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            self._executor.spin_once(max(end - time.monotonic(), 0))

    def wait_until(self, condition: Callable[[], object], what: str = "a condition") -> None:
        end = time.monotonic() + PATIENCE
        while not condition():
            if time.monotonic() > end:
                raise SetupError(f"waited {PATIENCE:.0f} s for {what}; see the node's output")
            self.wait(0.02)

    def _publisher(self, role: str) -> Publisher:
        if role not in self._publishers:
            topic, _, kind = TOPICS[role]
            self._publishers[role] = safe_for_bytes(self.node.create_publisher(kind, topic, BACKLOG))
        return self._publishers[role]


def stop(process: subprocess.Popen) -> int:
    """As Ctrl-C does. Returns the exit code."""
    process.send_signal(signal.SIGINT)
    try:
        return process.wait(PATIENCE)
    finally:
        process.kill()
