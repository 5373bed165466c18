"""The arguments of replay, calibrate, offset and check."""

from __future__ import annotations

import argparse
from pathlib import Path

from g1_inertial_encoder.bags.references.options import add_reference_arguments, finite_number
from g1_inertial_encoder.evaluation.settings import ReplaySettings

_BAG_HELP = "a rosbag's folder, or one .mcap, .db3 or ROS 1 .bag file"


def add_commands(subparsers: argparse._SubParsersAction) -> None:
    replay = subparsers.add_parser(
        "replay",
        help="run the estimator over a bag, without ROS",
        description="Run the estimator over a bag, and score it if there is a reference. Writes odometry.csv, "
        "trajectory.tum, captions.csv, summary.json and report.html.",
    )
    replay.add_argument("bags", nargs="+", type=Path, metavar="BAG", help=f"{_BAG_HELP}; several give one table")
    replay.add_argument("--out", required=True, type=Path, metavar="DIR", help="where the results go")
    replay.add_argument("--overwrite", action="store_true", help="replace earlier results in DIR")
    replay.add_argument(
        "--rate", type=float, default=ReplaySettings.rate, metavar="HZ", help="of the output (default: 100)"
    )
    replay.add_argument("--stamp-offset", type=finite_number, default=0.0, metavar="S", help="added to every stamp")
    replay.add_argument("--phrases", metavar="FILE", help="captions of your own, made by `g1-inertial phrases`")
    replay.add_argument("--calibration", metavar="FILE", help="to start from, made by `g1-inertial calibrate`")
    add_input_arguments(replay)
    add_reference_arguments(replay)
    replay.set_defaults(run=_replay)

    calibrate = subparsers.add_parser(
        "calibrate",
        help="check this robot's sensors and wiring, and save what was learned",
        description="From a minute of standing, walking and turning, with no reference: give a verdict on the sensors "
        "and their wiring, and save the calibration for later runs to start from.",
    )
    calibrate.add_argument("bag", type=Path, metavar="BAG", help=_BAG_HELP)
    calibrate.add_argument("--out", required=True, type=Path, metavar="FILE", help="to write, such as robot.json")
    calibrate.add_argument("--overwrite", action="store_true", help="replace an earlier FILE")
    add_input_arguments(calibrate)
    calibrate.set_defaults(run=_calibrate)

    offset = subparsers.add_parser(
        "offset",
        help="find the stamp offset that matches a LiDAR's clock",
        description="From a few seconds of a bag with the robot's state and a LiDAR or camera, find the stamp_offset "
        "that puts the odometry on that sensor's clock.",
    )
    offset.add_argument("bag", type=Path, metavar="BAG", help=_BAG_HELP)
    _add_topic_arguments(offset.add_argument_group("input"))
    offset.set_defaults(run=_offset)

    check = subparsers.add_parser(
        "check",
        help="test the installation, without a robot",
        description="Load the model, run the estimator, and print versions and timing.",
    )
    check.add_argument("--model", metavar="FILE", help="an encoder other than the shipped one")
    check.set_defaults(run=_check)


def add_input_arguments(parser: argparse.ArgumentParser) -> None:
    """What every command takes that runs the estimator over a bag."""
    group = parser.add_argument_group("input")
    _add_topic_arguments(group)
    group.add_argument("--body", default="auto", help="a G1 variant, a profile or a G1's URDF (default: by the data)")
    group.add_argument("--imu-frame", metavar="LINK", help="where the IMU is, such as pelvis in Unitree's simulator")
    group.add_argument("--model", metavar="PATH", help="an encoder's file, or a folder from `g1-inertial train`")


def settings_of(arguments: argparse.Namespace) -> ReplaySettings:
    return ReplaySettings(
        **{name: getattr(arguments, name, default) for name, default in vars(ReplaySettings()).items()}
    )


def _add_topic_arguments(group: argparse._ArgumentGroup) -> None:
    for option, kind in (("--lowstate", "LowState"), ("--imu", "Imu"), ("--joint-states", "JointState")):
        group.add_argument(option, metavar="TOPIC", help=f"the {kind} topic, if the bag has several")


def _replay(arguments: argparse.Namespace) -> int:
    from g1_inertial_encoder.evaluation.batch import replay_all

    return replay_all(arguments.bags, arguments.out, settings_of(arguments), arguments.overwrite)


def _calibrate(arguments: argparse.Namespace) -> None:
    from g1_inertial_encoder.evaluation.calibrate import calibrate

    calibrate(arguments.bag, arguments.out, settings_of(arguments), arguments.overwrite)


def _offset(arguments: argparse.Namespace) -> None:
    from g1_inertial_encoder.evaluation.stamp_offset import print_offsets

    print_offsets(arguments.bag, settings_of(arguments))


def _check(arguments: argparse.Namespace) -> None:
    from g1_inertial_encoder.evaluation.check import check

    check(arguments.model)
