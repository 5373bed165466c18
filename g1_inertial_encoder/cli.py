"""The g1-inertial command. Each command imports what it needs when it runs, so that help comes at once."""

from __future__ import annotations

import argparse
import signal
import sys
from typing import Sequence

from g1_inertial_encoder.core.errors import InertialError
from g1_inertial_encoder.evaluation import caption_commands, commands, train_command
from g1_inertial_encoder.training import motion_commands
from g1_inertial_encoder.training.study import commands as study_commands

_COMMANDS = commands, caption_commands, motion_commands, train_command, study_commands
_EXAMPLES = """examples:
  g1-inertial check                       test the installation, without a robot
  g1-inertial replay my_bag --out result  odometry and a report from a rosbag, without ROS
  g1-inertial node --ros-args -p rate:=50.0"""


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        if words[:1] == ["node"] and not {"-h", "--help"} & set(words):
            return _run_node(words[1:])
        parser = build_parser()
        arguments = parser.parse_args(words or ["--help"])
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that unfinished files are removed
        return arguments.run(arguments) or 0
    except InertialError as error:
        return _fail(str(error))
    except ModuleNotFoundError as error:
        return _fail(f"{words[0]} needs the Python module {error.name}; see docs/install.md")
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except KeyboardInterrupt:
        return 130


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="g1-inertial",
        description="Odometry for the Unitree G1 from its pelvis IMU and joints.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    subparsers.add_parser(
        "node",
        help="run the ROS 2 node",
        usage="g1-inertial node [--ros-args -p NAME:=VALUE -r TOPIC:=NEW ...]",
        description="Run the ROS 2 node. List its parameters with `ros2 param list /g1_odometry`.",
    )
    for module in _COMMANDS:
        module.add_commands(subparsers)
    return parser


def _run_node(ros_args: list[str]) -> int:
    from g1_inertial_encoder.ros.main import main as run

    return run(ros_args) or 0


def _fail(message: str) -> int:
    print(f"g1-inertial: {' '.join(message.splitlines())}", file=sys.stderr)
    return 1
