"""The bundled walk at any rate and of any length: interpolated, and played forwards and backwards in turn."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path
from typing import Iterator

import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from g1_inertial_encoder.bags.bag import Bag
from g1_inertial_encoder.bags.recording import Recording, read_recording
from g1_inertial_encoder.bags.references.reference import Reference, interpolate
from g1_inertial_encoder.bags.topics import TYPES
from g1_inertial_encoder.core.body.g1 import G1_JOINTS
from g1_inertial_encoder.core.samples import Samples
from g1_inertial_encoder.core.share import share_path
from g1_inertial_encoder.inputs import lowstate
from g1_inertial_encoder.ros import wire

START = 1_790_000_000.0
DEFINITIONS = Path(__file__).parents[1] / "tools" / "messages" / "unitree_hg" / "msg"


@lru_cache(maxsize=1)
def _walk() -> tuple[Recording, bytes]:
    with Bag(share_path("sample", "walk")) as bag:
        _, _, first = next(bag.messages(["/lowstate"]))
    return read_recording(share_path("sample", "walk")), first


def walk(start: float, stop: float, rate: float) -> Recording:
    source, time = _walk()[0], np.arange(round(start * rate), round(stop * rate)) / rate
    samples, span = source.samples, np.ptp(source.samples.stamp)
    phase = time % (2 * span) - span
    stamps, direction = samples.stamp[-1] - abs(phase), np.where(phase < 0, 1, -1)[:, None]
    columns = samples.gyro, samples.accel, samples.joints, samples.orientation, samples.torque
    gyro, accel, joints, orientation, torque = (interpolate(stamps, samples.stamp, column) for column in columns)
    truth = source.reference.at(stamps)
    return Recording(
        Samples(time, gyro * direction, accel, joints, orientation, START + time, torque),
        source.body,
        Reference(START + time, truth.position, truth.orientation, truth.velocity * direction),
    )


def lowstate_messages(seconds: int) -> Iterator[tuple[str, float, bytes]]:
    """At 1 kHz."""
    for second in range(seconds):
        recording = walk(second, second + 1, 1000)
        samples, slots = recording.samples, [G1_JOINTS.index(name) for name in recording.body.joint_names]
        words = np.tile(np.frombuffer(_walk()[1], "<f4"), (len(samples), 1))
        words.view("<u4")[:, lowstate.TICK] = np.round(samples.time * 1000) + 1
        places = [
            *lowstate.QUATERNION_XYZW,
            *lowstate.GYRO_AND_ACCEL,
            *lowstate.ANGLES[slots],
            *lowstate.TORQUES[slots],
        ]
        words[:, places] = np.c_[samples.orientation, samples.gyro, samples.accel, samples.joints, samples.torque]
        yield from (("lowstate", stamp, row.tobytes()) for stamp, row in zip(samples.stamp.tolist(), words))


def standard_messages(seconds: int) -> Iterator[tuple[str, float, bytes]]:
    """At 500 Hz each, with 29 joint positions."""
    recording = walk(0, seconds, 500)
    for row in range(len(recording.samples)):
        now = recording.samples[row]
        angles = {**dict.fromkeys(G1_JOINTS, 0.0), **dict(zip(recording.body.joint_names, now.joints))}
        yield "imu", now.stamp, wire.imu(now.stamp, "imu_in_pelvis", now.gyro, now.accel, now.orientation)
        yield "joint_states", now.stamp, wire.joint_state(now.stamp, list(angles), list(angles.values()))


def typestore() -> Typestore:
    store = get_typestore(Stores.ROS2_JAZZY)
    for path in DEFINITIONS.glob("*.msg"):
        store.register(get_types_from_msg(path.read_text(), f"unitree_hg/msg/{path.stem}"))
    return store


def write_bag(path: Path, seconds: int) -> Path:
    with Writer(path, version=8, storage_plugin=StoragePlugin.MCAP) as bag:
        connection = bag.add_connection("/lowstate", TYPES["lowstate"], typestore=typestore())
        for _, stamp, data in lowstate_messages(seconds):
            bag.write(connection, round(stamp * 1e9), data)
    return path
