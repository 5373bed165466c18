"""ROS 1 bags, whose messages are turned into CDR."""

from __future__ import annotations

import struct
from pathlib import Path
from typing import Collection, Iterator

from rosbags import rosbag1
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from g1_inertial_encoder.bags.storage import Message, Topic
from g1_inertial_encoder.core.errors import InputError

_DAMAGE = rosbag1.ReaderError, struct.error, KeyError, ValueError, RuntimeError  # lz4 raises the last


class Ros1File:
    def __init__(self, path: Path) -> None:
        try:
            self._reader = rosbag1.Reader(path)
            self._reader.open()
        except _DAMAGE as error:
            raise InputError(f"cannot read {path} ({error}); if it was cut short, run rosbag reindex") from error
        self.topics = [Topic(each.topic, each.msgtype, each.msgcount) for each in self._reader.connections]
        self.trouble = ""

    def close(self) -> None:
        self._reader.close()

    def messages(self, topics: Collection[str]) -> Iterator[Message]:
        connections = [connection for connection in self._reader.connections if connection.topic in topics]
        if not connections:  # which rosbags takes for all
            return
        store = get_typestore(Stores.ROS2_HUMBLE)
        for connection in connections:
            if connection.msgtype not in store.types:
                types = get_types_from_msg(connection.msgdef.data, connection.msgtype)
                store.register({name: fields for name, fields in types.items() if name not in store.types})
        try:
            for connection, nanoseconds, data in self._reader.messages(connections):
                yield connection.topic, nanoseconds / 1e9, bytes(store.ros1_to_cdr(data, connection.msgtype))
        except _DAMAGE as error:
            self.trouble = f"is damaged ({error}); using its messages up to there"
