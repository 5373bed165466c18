"""LowState, or Imu and JointState, from ROS topics."""

from __future__ import annotations

import os
import time
from functools import partial
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.executors import Executor
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.qos import QoSProfile, QoSReliabilityPolicy
from rclpy.subscription import Subscription
from rclpy.utilities import get_rmw_implementation_identifier
from sensor_msgs.msg import Imu, JointState

from g1_inertial_encoder.core.errors import SetupError
from g1_inertial_encoder.inputs.sensors import Sensors
from g1_inertial_encoder.ros.source import Source

try:
    from unitree_hg.msg import LowState
except ImportError:
    LowState = None

BACKLOG = 400  # messages of a topic; older ones are dropped
# A best-effort reader matches every kind of writer, and cannot hold the robot's up.
QOS = QoSProfile(depth=BACKLOG, reliability=QoSReliabilityPolicy.BEST_EFFORT)
TOPICS = {
    "lowstate": ("lowstate", "unitree_hg/msg/LowState", LowState),
    "imu": ("imu/data", "sensor_msgs/msg/Imu", Imu),
    "joint_states": ("joint_states", "sensor_msgs/msg/JointState", JointState),
}
ROLES = {"auto": list(TOPICS), "lowstate": ["lowstate"], "standard": ["imu", "joint_states"]}
# The call that rclpy's executor makes for each message has no public name.
_TAKE_ON_FOXY = getattr(rclpy_implementation, "rclpy_take", None)
_NO_LOWSTATE = "unitree_hg is not installed, so lowstate cannot be read: source its workspace, or use source:=sdk"


class TopicSource(Source):
    """Leaves messages in the middleware's queue and takes them a block at a time.

    Waking an executor for each message costs more than the whole estimator.
    """

    def __init__(self, node: Node, executor: Executor, kind: str) -> None:
        if kind == "lowstate" and not LowState:
            raise SetupError(_NO_LOWSTATE)
        self.name, self._node, self._executor = kind, node, executor
        self._simulated = node.get_parameter("use_sim_time").value
        self._subscriptions: dict[str, Subscription] = {}
        for role in ROLES[kind]:
            topic, _, message = TOPICS[role]
            if message:
                self._subscriptions[role] = node.create_subscription(
                    message, topic, lambda _: None, QOS, callback_group=_Unattended(), raw=True
                )

    def feed(self, sensors: Sensors) -> int:
        taken = {role: _take_all(subscription) for role, subscription in self._subscriptions.items()}
        now = self.now()
        if not now:  # simulated time is 0 until the first /clock
            return 0
        for role, block in taken.items():
            add = getattr(sensors, f"add_{role}")
            for data in block:
                add(data, now)
        return sum(map(len, taken.values()))

    def now(self) -> float:
        return self._node.get_clock().now().nanoseconds / 1e9 if self._simulated else time.time()

    def wait(self, seconds: float) -> None:
        """/clock needs the executor."""
        if not self._simulated:
            time.sleep(seconds)
            return
        end = time.monotonic() + seconds
        self._executor.spin_once(seconds)
        while time.monotonic() < end:
            self._executor.spin_once(max(end - time.monotonic(), 0))

    def keep_only(self, kind: str) -> None:
        self.name = kind
        for role in set(self._subscriptions) - set(ROLES[kind]):
            self._node.destroy_subscription(self._subscriptions.pop(role))

    def advice(self) -> str:
        found = [self._describe(role) for role in self._subscriptions]
        if self.name == "auto" and not LowState:
            found.append(_NO_LOWSTATE)
        if self._simulated and not self.now():
            found.append("use_sim_time is set, but no /clock has come")
        middleware = f"{get_rmw_implementation_identifier()} on domain {os.environ.get('ROS_DOMAIN_ID') or 0}"
        return (
            f"{'; '.join(found)}. This is {middleware}. A G1 speaks Cyclone DDS on domain 0: check RMW_IMPLEMENTATION, "
            "ROS_DOMAIN_ID, the interface in CYCLONEDDS_URI, and that discovery is not kept to localhost"
        )

    def publishers(self) -> int:
        return sum(self._node.count_publishers(each.topic_name) for each in self._subscriptions.values())

    def warnings(self) -> list[str]:
        # Hands' drivers rightly share joint_states.
        topics = [each.topic_name for role, each in self._subscriptions.items() if role != "joint_states"]
        shared = [topic for topic in topics if self._node.count_publishers(topic) > 1]
        return [f"{topic} has more than one publisher; only the robot or its driver should" for topic in shared]

    def _describe(self, role: str) -> str:
        topic, wanted = self._subscriptions[role].topic_name, TOPICS[role][1]
        types = [publisher.topic_type for publisher in self._node.get_publishers_info_by_topic(topic)]
        wrong = ", ".join(sorted(set(types) - {wanted}))
        return f"{topic} has {len(types)} publishers" + (f", of {wrong} instead of a G1's {wanted}" if wrong else "")


class _Unattended(ReentrantCallbackGroup):
    """Keeps the executor away from its subscriptions."""

    def can_execute(self, entity: Any) -> bool:
        return False


def _take_all(subscription: Subscription) -> list[bytes]:
    messages: list[bytes] = []
    with subscription.handle as capsule:
        take = partial(_TAKE_ON_FOXY, capsule) if _TAKE_ON_FOXY else subscription.handle.take_message
        for _ in range(BACKLOG):
            taken = take(subscription.msg_type, True)
            if not taken or not taken[0]:  # Foxy gives (None, info)
                break
            messages.append(taken[0])
    return messages
