"""The rig, with what most tests of the node want to hear. Tests wait for events, never for a fixed time."""

import os
from functools import lru_cache

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from nav_msgs.msg import Odometry
from rclpy.qos import QoSDurabilityPolicy, QoSProfile
from robot_messages import STANDARD_BAG
from scipy.spatial.transform import Rotation

from g1_inertial_encoder.core.share import share_path
from g1_inertial_encoder.ros.rig import Rig, read_messages
from g1_inertial_encoder.ros.topic_source import BACKLOG, LowState

BAGS = {"lowstate": share_path("sample", "walk"), "standard": STANDARD_BAG}
LATCHED = QoSProfile(depth=1000, durability=QoSDurabilityPolicy.TRANSIENT_LOCAL)
PLAYS_BAGS = os.environ.get("ROS_DISTRO") != "foxy"
needs_bags = pytest.mark.skipif(not PLAYS_BAGS, reason="the node plays no bags on Foxy")
_recorded = lru_cache(maxsize=None)(read_messages)


def recording(source="lowstate", start=0.0, stop=6.0):
    if source == "lowstate" and not LowState:
        pytest.skip("unitree_hg is not installed")
    messages = _recorded(BAGS[source])
    return [message for message in messages if start <= message[1] - messages[0][1] < stop]


class Bench(Rig):
    def __init__(self, folder):
        super().__init__()
        self._log = folder / "node.log"
        self._log.touch()
        self.odom, self.statuses = self.listen(Odometry, "odom"), self.listen(DiagnosticStatus, "status", LATCHED)
        self._diagnostics = self.listen(DiagnosticArray, "/diagnostics")

    def __exit__(self, *_):
        super().__exit__()
        print(self.log())  # pytest shows it on failure

    def launch(self, **parameters):
        with self._log.open("w") as log:
            return self.start_node(log, **parameters)

    def log(self):
        return self._log.read_text()

    def connect(self, messages):
        """Until the node has found us too: what is sent before that is lost."""
        super().connect(messages)
        topics = str(len({role for role, _, _ in messages}))
        self.wait_until(lambda: (self.diagnostics() or {}).get("publishers") == topics, "the node to find us")

    def run(self, messages, **parameters):
        """Starts the node and plays the messages. Returns the node once it has read them all."""
        process = self.launch(**parameters)
        self.connect(messages)
        self.feed(messages)
        return process

    def feed(self, messages):
        """Plays them in parts that fit the node's queue, so that none is lost however busy this machine is."""
        count = int(self.diagnostics()["messages"])
        for start in range(0, len(messages), BACKLOG):
            part = messages[start : start + BACKLOG]
            self.play(part)
            count += len(part)
            self.wait_until(lambda: int(self.diagnostics()["messages"]) >= count, "every message")  # noqa: B023

    def call(self, kind, name, **fields):
        client = self.node.create_client(kind, f"g1_odometry/{name}")
        self.wait_until(client.service_is_ready)
        answer = client.call_async(kind.Request(**fields))
        self.wait_until(answer.done)
        return answer.result()

    def diagnostics(self):
        """The newest values, or None."""
        ours = [each.status[0] for each in self._diagnostics if each.status[0].name == f"{self.namespace}/g1_odometry"]
        return {entry.key: entry.value for entry in ours[-1].values} if ours else None

    def wait_for_status(self, beginning):
        self.wait_until(lambda: self.statuses and self.statuses[-1].message.startswith(beginning), beginning)


def stamp(message):
    return message.header.stamp.sec + message.header.stamp.nanosec / 1e9


def numbers(vector):
    return np.array([getattr(vector, axis) for axis in "xyzw" if hasattr(vector, axis)])


def table(odom):
    """The columns of odometry.csv from stamp to wz."""
    parts = [(each.pose.pose.position, each.pose.pose.orientation, each.twist.twist) for each in odom]
    rows = [np.concatenate([*map(numbers, (p, q, twist.linear, twist.angular))]) for p, q, twist in parts]
    return np.column_stack([list(map(stamp, odom)), rows])


def edges(tf, parent, child):
    found = [edge for message in tf for edge in message.transforms]
    return [edge for edge in found if (edge.header.frame_id, edge.child_frame_id) == (parent, child)]


def rotation(quaternion):
    return Rotation.from_quat(numbers(quaternion))
