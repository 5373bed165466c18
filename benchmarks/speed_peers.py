"""The processes that run beside ours: speed_peers.py NAME ARGUMENT... Each imports only what it needs."""

from __future__ import annotations

import json
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path


def subscriber(namespace: str, source: str) -> None:
    """An ordinary ROS subscriber that does nothing."""
    from sensor_msgs.msg import Imu, JointState
    from unitree_hg.msg import LowState

    topics = {"lowstate": {"lowstate": LowState}, "standard": {"imu/data": Imu, "joint_states": JointState}}
    _spin(namespace, [(kind, topic, lambda _: None, False) for topic, kind in topics[source].items()], signal.SIG_DFL)


def listener(namespace: str) -> None:
    """When ended, prints each odom's stamp and arrival, and the node's count of lost samples."""
    from diagnostic_msgs.msg import DiagnosticArray
    from nav_msgs.msg import Odometry
    from rclpy.serialization import deserialize_message
    from tf2_msgs.msg import TFMessage

    heard, diagnostics = [], []
    topics = [
        (Odometry, "odom", lambda data: heard.append((data, time.time())), True),
        (TFMessage, "/tf", lambda _: None, True),
        (DiagnosticArray, "/diagnostics", lambda data: diagnostics.append(data), True),
    ]
    _spin(namespace, topics, signal.default_int_handler)
    stamps = [deserialize_message(data, Odometry).header.stamp for data, _ in heard]
    odom = [(stamp.sec + stamp.nanosec / 1e9, arrival) for stamp, (_, arrival) in zip(stamps, heard)]
    values = {
        entry.key: entry.value for entry in deserialize_message(diagnostics[-1], DiagnosticArray).status[0].values
    }
    print(json.dumps({"odom": odom, "lost": int(values["lost"])}))


def sdk_subscriber(domain: str) -> None:
    """The SDK's own callback, doing nothing."""
    from unitree_sdk2py.core.channel import ChannelFactoryInitialize, ChannelSubscriber
    from unitree_sdk2py.idl.unitree_hg.msg.dds_ import LowState_

    ChannelFactoryInitialize(int(domain), "lo")
    channel = ChannelSubscriber("rt/lowstate", LowState_)
    channel.Init(lambda _: None)
    signal.pause()


def sdk_robot(domain: str) -> None:
    """LowState at 1 kHz on loopback, already serialized so that the pace holds."""
    from speed_data import START, lowstate_messages
    from unitree_sdk2py.core.channel import ChannelFactoryInitialize, ChannelPublisher
    from unitree_sdk2py.idl.default import unitree_hg_msg_dds__LowState_

    ChannelFactoryInitialize(int(domain), "lo")
    sample = unitree_hg_msg_dds__LowState_()
    channel = ChannelPublisher("rt/lowstate", type(sample))
    channel.Init()
    ahead = time.time() - START
    for _, stamp, data in lowstate_messages(120):
        time.sleep(max(stamp + ahead - time.time(), 0))
        sample.serialize = lambda data=data, **_: data
        channel.Write(sample)


def decoder(bag: str) -> None:
    """Decodes a bag with rosbags, and nothing else."""
    from rosbags.highlevel import AnyReader

    with AnyReader([Path(bag)]) as reader:
        for connection, _, data in reader.messages():
            reader.deserialize(data, connection.msgtype)


def command(*words: str) -> None:
    """A g1-inertial command, and then its peak memory, which the parent's rusage would overstate."""
    from g1_inertial_encoder.cli import main

    assert not main(words)
    print(Path("/proc/self/status").read_text())


def busy() -> None:
    while True:
        pass


def _spin(namespace: str, topics: list[tuple], on_ctrl_c: object) -> None:
    import rclpy
    from rclpy.executors import ExternalShutdownException

    rclpy.init(args=[])
    signal.signal(signal.SIGINT, on_ctrl_c)
    node = rclpy.create_node("peer", namespace=namespace)
    for kind, topic, callback, raw in topics:
        node.create_subscription(kind, topic, callback, 10, raw=raw)
    node.create_timer(1.0, lambda: None)  # so that Ctrl-C is noticed in silence too
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(node)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    globals()[sys.argv[1]](*sys.argv[2:])
