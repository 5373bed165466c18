"""Writing streams of robot_messages, and references, as rosbags."""

from dataclasses import replace

import numpy as np
from robot_messages import START, lowstate_stream, slots
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from squats import BODY

from g1_inertial_encoder.bags.references.reference import Reference
from g1_inertial_encoder.bags.topics import TYPES
from g1_inertial_encoder.core.rotations import without_flips

_IMU_STATE = "float32[4] quaternion;float32[3] gyroscope;float32[3] accelerometer;float32[3] rpy;{} temperature"
UNITREE = {
    "unitree_hg/msg/IMUState": _IMU_STATE.format("int16"),
    "unitree_hg/msg/MotorState": "uint8 mode;float32 q;float32 dq;float32 ddq;float32 tau_est;int16[2] temperature;"
    "float32 vol;uint32[2] sensor;uint32 motorstate;uint32[4] reserve",
    "unitree_hg/msg/LowState": "uint32[2] version;uint8 mode_pr;uint8 mode_machine;uint32 tick;IMUState imu_state;"
    "MotorState[35] motor_state;uint8[40] wireless_remote;uint32[4] reserve;uint32 crc",
    "unitree_go/msg/IMUState": _IMU_STATE.format("int8"),
    "unitree_go/msg/LowState": "uint8[2] head",
    # Its first fields; none of the later ones is read.
    "unitree_go/msg/SportModeState": "int32 sec;uint32 nanosec;uint32 error_code;IMUState imu_state;uint8 mode;"
    "float32 progress;uint8 gait_type;float32 foot_raise_height;float32[3] position;float32 body_height;"
    "float32[3] velocity;float32 yaw_speed",
}
TOPICS = {"lowstate": "/lowstate", "imu": "/imu/data", "joint_states": "/joint_states"}


def typestore(release=Stores.ROS2_JAZZY):
    store = get_typestore(release)
    for name, fields in UNITREE.items():
        store.register(get_types_from_msg(fields.replace(";", "\n"), name))
    return store


STORE = typestore()


def rows_of(stream, **topics):
    """(topic, type, bytes, arrival) for each message of a stream."""
    return [({**TOPICS, **topics}[role], TYPES[role], data, arrival) for role, data, arrival in stream]


def write_bag(path, rows, storage="mcap", compression=None, ordered=True):
    writer = Writer(path, version=8, storage_plugin=StoragePlugin[storage.upper()])
    if compression:
        writer.set_compression(CompressionMode[compression.upper()], CompressionFormat.ZSTD)
    with writer:
        kinds = dict(row[:2] for row in rows)
        connections = {topic: writer.add_connection(topic, kind, typestore=STORE) for topic, kind in kinds.items()}
        for topic, _, data, arrival in sorted(rows, key=lambda row: row[3]) if ordered else rows:
            writer.write(connections[topic], round(arrival * 1e9), data)
    return path


def new(kind, *fields):
    return STORE.types[kind.replace("/", "/msg/")](*fields)


def reference_rows(reference, kind="Odometry", topic="/ground_truth", link="pelvis", clock=START, parent="world"):
    """A Reference as Odometry, PoseStamped, TFMessage or SportModeState."""
    rows = []
    for now in (reference[row] for row in range(len(reference))):
        stamp = new("builtin_interfaces/Time", *divmod(round((now.stamp - START + clock) * 1e9), 10**9))
        message = _reference_message(kind, new("std_msgs/Header", stamp, parent), link, now)
        rows.append((topic, message.__msgtype__, bytes(STORE.serialize_cdr(message, message.__msgtype__)), now.stamp))
    return rows


def _reference_message(kind, header, link, now):
    turn, unknown = new("geometry_msgs/Quaternion", *now.orientation), np.zeros(36)
    pose = new("geometry_msgs/Pose", new("geometry_msgs/Point", *now.position), turn)
    if kind == "PoseStamped":
        return new("geometry_msgs/PoseStamped", header, pose)
    if kind == "TFMessage":
        transform = new("geometry_msgs/Transform", new("geometry_msgs/Vector3", *now.position), turn)
        return new("tf2_msgs/TFMessage", [new("geometry_msgs/TransformStamped", header, link, transform)])
    if kind == "SportModeState":
        imu = new("unitree_go/IMUState", np.roll(now.orientation, 1).astype("f4"), *np.zeros((3, 3), "f4"), 40)
        position, velocity = np.float32([now.position, now.velocity])
        return new("unitree_go/SportModeState", 0, 0, 0, imu, 1, 0, 1, 0, position, 0.7, velocity, 0)
    twist = new("geometry_msgs/Twist", *(new("geometry_msgs/Vector3", *each) for each in (now.velocity, (0, 0, 0))))
    pose, twist = (
        new("geometry_msgs/PoseWithCovariance", pose, unknown),
        new("geometry_msgs/TwistWithCovariance", twist, unknown),
    )
    return new("nav_msgs/Odometry", header, link, pose, twist)


def walk_rows(samples):
    """A gait's samples as LowState."""
    joints, torque = np.zeros((2, len(samples), 29))
    joints[:, slots(BODY)], torque[:, slots(BODY)] = samples.joints, samples.torque
    return rows_of(lowstate_stream(replace(samples, joints=joints, torque=torque), arrivals=START + samples.time))


def truth_of(walk, rate=100):
    """A gait's exact reference, on the clock of `walk_rows`."""
    time = np.arange(0, walk.seconds - 0.02, 1 / rate)
    truth = walk.truth(time)
    return Reference(START + time, truth.position, without_flips(truth.attitude.as_quat()), truth.velocity)


def circle(seconds=2.0, speed=1.0, turning=0.5):
    """A reference that walks forward around a circle."""
    time = np.arange(round(seconds * 100)) / 100
    heading, zero = turning * time, 0 * time
    position = speed / turning * np.c_[np.sin(heading), 1 - np.cos(heading), zero] + [0, 0, 0.8]
    orientation = np.c_[zero, zero, np.sin(heading / 2), np.cos(heading / 2)]
    return Reference(START + time, position, orientation, np.c_[zero + speed, zero, zero])
