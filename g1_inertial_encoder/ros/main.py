"""Starts the node, and ends it cleanly."""

from __future__ import annotations

import os
import signal
import sys
from typing import Sequence

from g1_inertial_encoder.core.errors import InertialError, SetupError
from g1_inertial_encoder.ros.localhost import NotLocalError, mended_for_foxy, restart_locally


def main(ros_args: Sequence[str] | None = None) -> int:
    # Before numpy loads: on matrices this small, more threads only take cores from the controller.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.update(mended_for_foxy(os.environ))
    try:
        _run(list(sys.argv[1:] if ros_args is None else ros_args))
    except InertialError as error:
        return _fail(str(error))
    except ModuleNotFoundError as error:
        return _fail(f"the Python module {error.name} is missing; source ROS 2, and see docs/install.md")
    except KeyboardInterrupt:
        return 130
    return 0


def _run(ros_args: list[str]) -> None:
    import rclpy
    from rclpy.utilities import remove_ros_args

    from g1_inertial_encoder.ros.node import OdometryNode

    arguments = ["odometry_node", *ros_args]
    try:
        strays = remove_ros_args(arguments)[1:]
        if strays:
            raise SetupError(f"{strays[0]} is not understood; set parameters with --ros-args -p NAME:=VALUE")
        rclpy.init(args=arguments)
    except RuntimeError as error:
        raise SetupError(f"ROS cannot start: {error}") from error
    # These replace rclpy's handlers, which end the context in the middle of a step.
    signals = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: signals.append(received))
    try:
        node = OdometryNode()
    except NotLocalError:  # only a node can read the parameters
        rclpy.shutdown()
        restart_locally("g1_inertial_encoder", "node", *ros_args)
    node.run(stopped=lambda: bool(signals))
    node.destroy_node()
    rclpy.shutdown()


def _fail(message: str) -> int:
    print(f"g1_odometry: {' '.join(message.split())}", file=sys.stderr)
    return 1
