"""A ROS 2 subscriber that uses the velocity only while the status is ok and the odometry is fresh.

python examples/subscriber.py [--ros-args -r __ns:=/my_robot]
"""

import time
from contextlib import suppress

import rclpy
from diagnostic_msgs.msg import DiagnosticStatus
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import QoSDurabilityPolicy, QoSProfile

OLDEST = 0.1  # s; a node that has died cannot change its status, so the odometry's age counts too
LATCHED = QoSProfile(depth=1, durability=QoSDurabilityPolicy.TRANSIENT_LOCAL)


class Follower(Node):
    def __init__(self) -> None:
        super().__init__("follower")
        self._status = DiagnosticStatus(level=DiagnosticStatus.STALE, message="no status yet")
        self._odom, self._received_at = Odometry(), -OLDEST
        self.create_subscription(DiagnosticStatus, "status", self._take_status, LATCHED)
        self.create_subscription(Odometry, "odom", self._take_odom, 1)
        self.create_timer(0.1, self._act)

    def _take_status(self, status: DiagnosticStatus) -> None:
        self._status = status

    def _take_odom(self, odom: Odometry) -> None:
        self._odom, self._received_at = odom, time.monotonic()

    def _act(self) -> None:
        if self._status.level != DiagnosticStatus.OK:
            print(f"waiting: {self._status.message}", flush=True)
        elif time.monotonic() - self._received_at > OLDEST:
            print("waiting: odom has stopped", flush=True)
        else:
            print(f"forward at {self._odom.twist.twist.linear.x:.2f} m/s", flush=True)


if __name__ == "__main__":
    rclpy.init()
    with suppress(KeyboardInterrupt):
        rclpy.spin(Follower())
