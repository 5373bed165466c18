"""The offset command: how far other sensors' clocks are from the odometry's."""

from __future__ import annotations

from pathlib import Path

from g1_inertial_encoder.bags.bag import Bag
from g1_inertial_encoder.bags.topics import TYPES, choose_inputs, topics_of
from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.evaluation.settings import ReplaySettings
from g1_inertial_encoder.inputs.cdr import stamp_of

LISTENING_TIME = 10.0  # s from a topic's first message
_SCANS = [f"sensor_msgs/msg/{name}" for name in ("PointCloud2", "LaserScan", "Image", "CompressedImage")]
_SCANS += ["livox_ros_driver2/msg/CustomMsg", "livox_ros_driver/msg/CustomMsg"]


def stamp_offsets(bag: Bag, settings: ReplaySettings) -> dict[str, float]:
    """For each other sensor's topic, the stamp_offset that puts the odometry on its clock.

    The least delayed message of a topic says how far its clock is from the recorder's.
    """
    inputs = choose_inputs(bag, settings.lowstate, settings.imu, settings.joint_states)
    sensors = [topic for topic in topics_of(bag, TYPES["imu"], *_SCANS) if topic not in inputs.values()]
    if not sensors:
        raise InputError(f"{bag.path} has no other stamped sensor; record the LiDAR's IMU or its points as well")
    ours = _lead(bag, inputs["imu"]) if "imu" in inputs else 0.0
    return {topic: _lead(bag, topic) - ours for topic in sensors}


def print_offsets(path: Path, settings: ReplaySettings) -> None:
    with Bag(path) as bag:
        for topic, offset in stamp_offsets(bag, settings).items():
            doubt = "  (too low by the time to take and send a scan)" * (bag.topics[topic].type in _SCANS)
            print(f"{topic}: stamp_offset:={offset:.4f}{doubt}")


def _lead(bag: Bag, topic: str) -> float:
    leads, end = [], None
    for _, arrival, data in bag.messages([topic]):
        end = end or arrival + LISTENING_TIME
        if arrival > end:
            break
        leads.append(stamp_of(data.ljust(12, b"\0")) / 1e6 - arrival)
    return max(leads)
