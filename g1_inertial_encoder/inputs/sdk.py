"""LowState through Unitree's SDK, which gets a process of its own: it clashes with rclpy, and holds Python's lock."""

from __future__ import annotations

import fcntl
import os
import socket
import subprocess
import sys
from importlib.util import find_spec

from g1_inertial_encoder.core.errors import SetupError
from g1_inertial_encoder.inputs import sdk_reader
from g1_inertial_encoder.inputs.sensors import Sensors

PIPE_SIZE = 2**20  # bytes: half a second of LowState, and the largest pipe that Linux gives by default
F_SETPIPE_SZ = 1031  # not in Python 3.8's fcntl


class SdkProcess:
    def __init__(self, interface: str, domain: int) -> None:
        if not find_spec("unitree_sdk2py"):
            raise SetupError("the SDK is not installed; get it from github.com/unitreerobotics/unitree_sdk2_python")
        interfaces = [name for _, name in socket.if_nameindex()]
        if interface not in interfaces:
            raise SetupError(f"interface is '{interface}', but this computer has {', '.join(interfaces)}")
        self._where = f"interface {interface}, domain {domain}"
        self._pipe, far_end = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        fcntl.fcntl(self._pipe, F_SETPIPE_SZ, PIPE_SIZE)
        command = [sys.executable, "-m", sdk_reader.__name__, interface, str(domain), str(far_end)]
        self._reader = subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=[far_end], start_new_session=True)
        os.close(far_end)

    def feed(self, sensors: Sensors) -> int:
        """Adds the waiting messages, and returns their number."""
        try:
            records = os.read(self._pipe, PIPE_SIZE)
        except BlockingIOError:
            return 0
        if not records:
            raise SetupError(f"Unitree's SDK stopped on {self._where}; check that the interface is up, with an address")
        start = count = 0
        while start < len(records):
            arrival, size = sdk_reader.RECORD.unpack_from(records, start)
            start += sdk_reader.RECORD.size + size
            sensors.add_lowstate(records[start - size : start], arrival)
            count += 1
        return count

    def advice(self) -> str:
        """What to check when nothing comes."""
        return (
            f"Unitree's SDK (Cyclone DDS) hears no G1 on {sdk_reader.TOPIC} on {self._where}. Check that the interface "
            "has one address, on the robot's network, and that the domain is 0 for a robot or 1 for Unitree's simulator"
        )

    def close(self) -> None:
        self._reader.terminate()
        self._reader.communicate()
        os.close(self._pipe)
