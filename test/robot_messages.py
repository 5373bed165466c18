"""Serialized messages as a robot and its drivers send them, made without ROS or rosbags.

A stream is a list of (role, bytes, arrival), where the role is "lowstate", "imu" or "joint_states".
"""

import random
import sqlite3
import struct
from contextlib import closing
from functools import lru_cache
from pathlib import Path

import numpy as np

from g1_inertial_encoder.core.body.g1 import G1_JOINTS
from g1_inertial_encoder.core.samples import Samples
from g1_inertial_encoder.core.states import States
from g1_inertial_encoder.inputs.sensors import Sensors

START = 1_790_000_000.0
DELAY = 0.0005
STANDARD_BAG = Path(__file__).parent / "data" / "standard"


def lowstate(tick, gyro, accel, joints, orientation=(0, 0, 0, 1), torque=(), mode_pr=0, mode_machine=5):
    wire = bytearray(2092)
    x, y, z, w = orientation
    struct.pack_into(
        "<4B8x2B2xI10f", wire, 0, 0, 1, 0, 0, mode_pr, mode_machine, tick % 2**32, w, x, y, z, *gyro, *accel
    )
    for slot, angle in enumerate(joints):
        struct.pack_into("<f", wire, 76 + 56 * slot, angle)
    for slot, tau_est in enumerate(torque):
        struct.pack_into("<f", wire, 88 + 56 * slot, tau_est)
    return bytes(wire)


def imu(stamp, gyro, accel, orientation=None, frame="imu_in_pelvis", padding=b"\0"):
    first = [0, 0, 0, 0, -1] if orientation is None else [*orientation, 0]
    return _doubles(_header(stamp, frame), [*first, *[0] * 8, *gyro, *[0] * 9, *accel, *[0] * 9], padding)


def joint_state(stamp, names, positions, padding=b"\0", velocities=(), efforts=()):
    wire = _count(_header(stamp, ""), len(names), padding)
    for name in names:
        wire = _count(wire, len(name) + 1, padding) + name.encode() + b"\0"
    for values in (positions, velocities, efforts):
        wire = _doubles(_count(wire, len(values), padding), values, padding)
    return wire


def wiggle(seconds=2.0, rate=500):
    """An upright robot whose every reading differs from every other; not a motion that could happen."""
    time = np.arange(round(seconds * rate)) / rate
    waves = 0.2 * np.sin(3 * time[:, None] + np.arange(35))
    orientation = np.tile([0, 0, np.sin(0.3), np.cos(0.3)], (len(time), 1))
    accel, torque = waves[:, 3:6] + [0, 0, 9.81], 20 * waves[:, :29]
    return Samples(time, waves[:, :3], accel, waves[:, 6:], orientation, START + time, torque)


@lru_cache(maxsize=1)
def _walk():
    query = "SELECT name, data, timestamp FROM messages JOIN topics ON topics.id = topic_id ORDER BY timestamp"
    with closing(sqlite3.connect(next(STANDARD_BAG.glob("*.db3")))) as database:
        rows = database.execute(query).fetchall()
    roles, sensors = {"/imu/data": "imu", "/joint_states": "joint_states"}, Sensors()
    samples = read([(roles[name], data, time / 1e9) for name, data, time in rows if name in roles], sensors)
    joints, torque = np.zeros((2, len(samples), len(G1_JOINTS)))
    joints[:, slots(sensors.body)], torque[:, slots(sensors.body)] = samples.joints, samples.torque
    samples.joints, samples.torque, samples.time = joints, torque, samples.time - samples.time[0]
    return samples


def walk():
    """6 s of simulated walking at 200 Hz, with all 29 joints."""
    return _walk()[np.arange(len(_walk()))]


def slots(body):
    return [G1_JOINTS.index(name) for name in body.joint_names]


def lowstate_stream(motion, ticks=None, arrivals=None, **fields):
    ticks = 812_000 + np.round(motion.time * 1000).astype(int) if ticks is None else ticks
    arrivals = START + motion.time + DELAY if arrivals is None else arrivals
    rows = zip(ticks, motion.gyro, motion.accel, motion.joints, motion.orientation, motion.torque)
    return [("lowstate", lowstate(*row, **fields), arrival) for row, arrival in zip(rows, arrivals)]


def imu_stream(motion, clock=START, **fields):
    rows = zip(motion.time, motion.gyro, motion.accel, motion.orientation)
    return [("imu", imu(clock + time, *row, **fields), START + time + DELAY) for time, *row in rows]


def joint_stream(motion, names=G1_JOINTS, columns=slice(None), delay=DELAY, clock=START):
    rows = zip(motion.time, motion.joints[:, columns], motion.torque[:, columns])
    return [
        ("joint_states", joint_state(clock + time, names, angles, efforts=torque), START + time + delay)
        for time, angles, torque in rows
    ]


def standard_stream(motion):
    return merged(imu_stream(motion), joint_stream(motion))


def merged(*streams):
    return sorted((message for stream in streams for message in stream), key=lambda message: message[2])


def later(stream, seconds):
    return [(role, data, arrival + seconds) for role, data, arrival in stream]


def mistreated(stream, seed):
    """Lost, repeated, swapped, shortened and overwritten messages, with jittering arrivals."""
    chance, result = random.Random(seed), []
    for role, data, arrival in stream:
        kind, place = chance.randrange(60), chance.randrange(min(len(data), chance.choice([24, 2092])))
        if kind == 0:
            data = data[:place]
        elif kind == 1:
            data = data[:place] + bytes(chance.randrange(256) for _ in data[place : place + 4]) + data[place + 4 :]
        result += [(role, data, arrival + chance.expovariate(2000))] * {2: 0, 3: 2}.get(kind, 1)
        if kind == 4:
            result.insert(-chance.randrange(1, 20), result.pop())
    return [(role, data, at) for (role, data, _), at in zip(result, sorted(message[2] for message in result))]


def read(stream, sensors=None, block=100):
    """The samples of a stream, or None."""
    sensors = sensors or Sensors()
    found = [samples for _ in in_blocks(stream, sensors, block) for _, samples in sensors.read()]
    return Samples.join(found) if found else None


def estimate(stream, odometry, block=200):
    return States.join([odometry.update() for _ in in_blocks(stream, odometry, block)])


def in_blocks(stream, sensors, block):
    for start in range(0, len(stream), block):
        for role, data, arrival in stream[start : start + block]:
            getattr(sensors, f"add_{role}")(data, arrival)
        yield


def _header(stamp, frame):
    seconds, microseconds = divmod(round(stamp * 1e6), 10**6)
    return struct.pack("<4BiII", 0, 1, 0, 0, seconds, microseconds * 1000, len(frame) + 1) + frame.encode() + b"\0"


def _count(wire, count, padding):
    return wire + padding * (-len(wire) % 4) + struct.pack("<I", count)


def _doubles(wire, values, padding):
    return wire + padding * (-(len(wire) - 4) % 8 if len(values) else 0) + struct.pack(f"<{len(values)}d", *values)
