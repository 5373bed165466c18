"""The SDK's process: passes serialized LowState to the node through a pipe, and ends when the node does."""

from __future__ import annotations

import os
import struct
import sys
import time
from contextlib import suppress

TOPIC = "rt/lowstate"
RECORD = struct.Struct("dI")  # arrival and size, before each message


class _Serialized(bytes):
    """Bytes that Cyclone DDS can attach its sample_info to."""


def main(interface: str, domain: int, pipe: int) -> None:
    from unitree_sdk2py.core.channel import ChannelFactoryInitialize, ChannelSubscriber
    from unitree_sdk2py.idl.unitree_hg.msg.dds_ import LowState_

    def forward(data: bytes) -> None:
        # A write this short is whole or not at all. With the pipe full, the message is dropped.
        with suppress(BlockingIOError, BrokenPipeError):
            os.write(pipe, RECORD.pack(time.time(), len(data)) + data)

    LowState_.deserialize = _Serialized  # decoding is most of the SDK's cost, and the node wants the bytes
    ChannelFactoryInitialize(domain, interface)
    subscriber = ChannelSubscriber(TOPIC, LowState_)
    subscriber.Init(forward)
    sys.stdin.read()
    os._exit(0)  # Cyclone's threads must not call into an interpreter that is shutting down


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
