"""What others can ask of the node: ~/reset, set_pose and ~/save_calibration."""

from __future__ import annotations

import os
import time
from pathlib import Path
from typing import Callable

from geometry_msgs.msg import PoseWithCovarianceStamped
from rclpy.executors import Executor
from rclpy.node import Node
from std_srvs.srv import Trigger

from g1_inertial_encoder.core.errors import InertialError, InputError
from g1_inertial_encoder.odometry import Odometry
from g1_inertial_encoder.ros.settings import NodeSettings

_IDLE_PERIOD, _BUSY_SECONDS = 0.1, 1.0  # s between two looks for requests; for which each cycle looks, after one
_MOST_AT_ONCE = 20


class Requests:
    """Waking the executor is costly, so it is woken seldom until someone asks for something."""

    def __init__(
        self, node: Node, executor: Executor, odometry: Odometry, settings: NodeSettings, on_move: Callable[[], None]
    ) -> None:
        """`on_move` is called when the origin of odom moves."""
        self._executor, self._odometry, self._settings, self._on_move = executor, odometry, settings, on_move
        self._logger = node.get_logger()
        self._next_look = self._asked_at = 0.0
        node.create_service(Trigger, "~/reset", self._reset)
        node.create_service(Trigger, "~/save_calibration", self._save_calibration)
        node.create_subscription(PoseWithCovarianceStamped, "set_pose", self._set_pose, 10)

    def serve(self) -> None:
        now = time.monotonic()
        if now < self._next_look and now > self._asked_at + _BUSY_SECONDS:
            return
        self._next_look = now + _IDLE_PERIOD
        for _ in range(_MOST_AT_ONCE):
            asked_at = self._asked_at
            self._executor.spin_once(0)
            if self._asked_at == asked_at:
                return

    def _reset(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._asked_at = time.monotonic()
        self._odometry.reset()
        self._on_move()
        response.success, response.message = True, "odom starts again under the robot"
        return response

    def _set_pose(self, message: PoseWithCovarianceStamped) -> None:
        self._asked_at, pose = time.monotonic(), message.pose.pose
        odom = self._settings.frame(self._settings.odom_frame)
        try:
            if message.header.frame_id not in ("", odom):
                raise InputError(f"the pose is in the frame '{message.header.frame_id}'; give it in '{odom}'")
            position = [getattr(pose.position, axis) for axis in "xyz"]
            orientation = [getattr(pose.orientation, axis) for axis in "xyzw"]
            self._odometry.set_pose(position, orientation, message.pose.covariance)
        except InputError as error:
            self._logger.error(f"set_pose is ignored: {error}")
        else:
            self._on_move()

    def _save_calibration(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._asked_at = time.monotonic()
        default = Path(os.environ.get("ROS_HOME") or "~/.ros", "g1_calibration.json")
        path = Path(self._settings.calibration or default).expanduser().absolute()
        try:
            self._odometry.save_calibration(path)
        except (InertialError, OSError) as error:
            response.success, response.message = False, str(error)
        else:
            response.success, response.message = True, f"wrote {path}; give it as the parameter calibration"
        return response
