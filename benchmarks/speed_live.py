"""The rows that run the node over DDS, on this machine only. CPU is that of every thread and child process."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from itertools import takewhile
from pathlib import Path
from typing import Callable, Iterator

import numpy as np
from nav_msgs.msg import Odometry
from speed_data import START, lowstate_messages, standard_messages

from g1_inertial_encoder.ros.rig import Messages, Rig, stop

WARM_UP, MEASURED = 5, 15  # s
PEER = [sys.executable, str(Path(__file__).with_name("speed_peers.py"))]
Row = Iterator[list]


class Robot(Rig):
    """Only sends, and so can sleep between messages."""

    def wait(self, seconds: float) -> None:
        time.sleep(max(seconds, 0))

    def start_listened_node(self, **parameters: object) -> subprocess.Popen:
        self._heard = self._children.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self._listener = self.start([*PEER, "listener", self.namespace], self._heard)
        return self.start_node(subprocess.DEVNULL, **parameters)

    def heard(self) -> tuple[np.ndarray, int]:
        """The ages of the measured odom messages in ms, and how many samples the node lost."""
        stop(self._listener)
        self._heard.seek(0)
        heard = json.loads(self._heard.read().splitlines()[-1])
        stamps, arrivals = np.array(heard["odom"]).T
        return 1000 * (arrivals - stamps)[arrivals > arrivals[-1] - MEASURED], heard["lost"]

    def load(self, process: subprocess.Popen, messages: Messages) -> float:
        """The process's share of one core in percent, while the messages play."""
        self.connect(messages)
        ahead = self.play(message for message in messages if message[1] < START + WARM_UP)
        measured = [message for message in messages if message[1] >= START + WARM_UP]
        return load_during(process, lambda: self.play(measured, ahead))


def lowstate() -> Row:
    ours, theirs, memory = _beside_subscriber("lowstate", list(lowstate_messages(WARM_UP + MEASURED)))
    yield _cpu_row("Node's CPU, LowState at 1 kHz", ours, theirs, "an empty subscriber", "≤ 0.33")
    yield ["Node's peak memory", f"{memory:.0f} MB", "", "", "≤ 200 MB"]


def standard() -> Row:
    ours, theirs, _ = _beside_subscriber("standard", list(standard_messages(WARM_UP + MEASURED)))
    yield _cpu_row("Node's CPU, Imu and JointState at 500 Hz each", ours, theirs, "an empty subscriber", "≤ 1.0")


def sdk() -> Row:
    loads = []
    for ours in (True, False):
        with Robot() as robot:
            domain = os.environ["ROS_DOMAIN_ID"]
            robot.start([*PEER, "sdk_robot", domain])
            if ours:
                process = robot.start_listened_node(source="sdk", interface="lo", sdk_domain=domain)
            else:
                process = robot.start([*PEER, "sdk_subscriber", domain], subprocess.DEVNULL)
            robot.wait(2 * WARM_UP)
            loads.append(load_during(process, lambda: time.sleep(MEASURED)))
            if ours:
                _require_odometry(robot)
    yield _cpu_row("Node's CPU through the SDK, both processes", *loads, "the SDK's empty callback", "≤ 1.0")


def age() -> Row:
    messages = list(lowstate_messages(WARM_UP + MEASURED))
    for busy in (0, os.cpu_count()):
        with Robot() as robot:
            for _ in range(busy):
                robot.start([*PEER, "busy"])
            robot.load(robot.start_listened_node(), messages)
            ages, lost = robot.heard()
        figures = f"p99 {np.percentile(ages, 99):.1f} ms, max {ages.max():.1f} ms"
        counts = f"{len(ages)} messages in {MEASURED} s, {lost} samples lost"
        what = "Age of `odom` on arrival" + (", every core busy" if busy else "")
        yield [f"{what} ({counts})", figures, "", "", "" if busy else "p99 ≤ 5 ms"]


def startup() -> Row:
    messages, seconds = list(lowstate_messages(20)), []
    for _ in range(5):
        with Rig() as rig:
            odom, started = rig.listen(Odometry, "odom"), time.monotonic()
            rig.start_node(subprocess.DEVNULL)
            rig.play(takewhile(lambda _, odom=odom: not odom, messages[::2]))
            seconds.append(time.monotonic() - started)
    yield ["Starting the node to first odometry, median of 5", f"{np.median(seconds):.2f} s", "", "", "≤ 2 s"]


def load_during(process: subprocess.Popen, work: Callable[[], object]) -> float:
    started, used = time.monotonic(), _cpu_seconds(process.pid)
    work()
    return 100 * (_cpu_seconds(process.pid) - used) / (time.monotonic() - started)


def _cpu_seconds(pid: int) -> float:
    threads = list(Path(f"/proc/{pid}/task").iterdir())
    own = sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9
    return own + sum(_cpu_seconds(child) for thread in threads for child in (thread / "children").read_text().split())


def _beside_subscriber(source: str, messages: Messages) -> tuple[float, float, float]:
    with Robot() as robot:
        node = robot.start_listened_node()
        ours = robot.load(node, messages)
        memory = int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{node.pid}/status").read_text())[0]) / 1024
        _require_odometry(robot)
    with Robot() as robot:
        return ours, robot.load(robot.start([*PEER, "subscriber", robot.namespace, source]), messages), memory


def _require_odometry(robot: Robot) -> None:
    count = len(robot.heard()[0])
    if count < 95 * MEASURED:
        sys.exit(
            f"the node published {count} states in {MEASURED} s, so its CPU says nothing; try on a quieter machine"
        )


def _cpu_row(what: str, ours: float, theirs: float, peer: str, target: str) -> list[str]:
    return [what, f"{ours:.1f} %", f"{theirs:.1f} %, {peer}", f"{ours / theirs:.2f}", target]
