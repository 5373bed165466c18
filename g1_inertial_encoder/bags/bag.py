"""A rosbag as topics and serialized messages."""

from __future__ import annotations

import struct
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Collection, Iterator

from rosbags import rosbag1, rosbag2
from rosbags.rosbag2.storage_mcap import McapReader
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from g1_inertial_encoder.bags import files, mcap
from g1_inertial_encoder.bags.compression import ZSTD_MAGIC, unpack, zstd
from g1_inertial_encoder.core.errors import InputError

# What the readers raise for a damaged file; lz4 raises RuntimeError.
_DAMAGE = rosbag1.ReaderError, rosbag2.ReaderError, zstd.ZstdError, struct.error, KeyError, ValueError, RuntimeError
_LONGEST_OVERLAP = 50_000_000  # ns between chunks; a recorder's topics interleave a little


@dataclass
class Topic:
    name: str
    type: str  # such as sensor_msgs/msg/Imu
    count: int = 0


class Bag:
    """A ROS 2 or ROS 1 bag: a folder or one file, split, compressed or cut short. Use it in a `with` statement."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()
        self.topics: dict[str, Topic] = {}  # those that have messages
        self.warnings: list[str] = []
        with ExitStack() as self._stack:
            self._scratch = Path(self._stack.enter_context(tempfile.TemporaryDirectory()))
            opened = [(file, self._open(file)) for file in files.storage_files(self.path)]
            self._readers = [(file, reader) for file, reader in opened if reader]
            for connection in (each for _, reader in self._readers for each in reader.connections if each.msgcount):
                topic = self.topics.setdefault(connection.topic, Topic(connection.topic, connection.msgtype))
                topic.count += connection.msgcount
            if not self.topics:
                raise InputError(f"{self.path} has no message that can be read; it is empty, damaged or not a rosbag")
            self._stack = self._stack.pop_all()

    def __enter__(self) -> Bag:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def messages(self, topics: Collection[str]) -> Iterator[tuple[str, float, bytes]]:
        """Topic, time of recording in seconds, and CDR bytes, in the order of recording."""
        for file, reader in self._readers:
            connections = [connection for connection in reader.connections if connection.topic in topics]
            if not connections:
                continue
            try:
                for message in _messages(reader, connections):
                    yield message if message[2][:4] != ZSTD_MAGIC else (*message[:2], zstd.decompress(message[2]))
            except _DAMAGE as error:
                self._warn(f"{file.name} is damaged ({error}); using its messages up to there")

    def _open(self, file: Path) -> Any:
        if file.suffix in (".bag", ".active"):
            try:
                return self._stack.enter_context(rosbag1.Reader(file))
            except _DAMAGE as error:
                raise InputError(f"cannot read {file} ({error}); if it was cut short, run rosbag reindex") from error
        plain = unpack(file, self._scratch) if file.suffix == ".zstd" else file
        try:
            if not files.write_ahead_log(plain):
                return self._stack.enter_context(rosbag2.Reader(plain))
        except (*_DAMAGE, OSError, TypeError):
            pass
        self._warn(f"{file.name} was cut short or not closed; using the messages that are left")
        try:
            return self._stack.enter_context(rosbag2.Reader(files.mend(plain, self._scratch)))
        except (*_DAMAGE, TypeError):
            return None

    def _warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)


def _messages(reader: Any, connections: list[Any]) -> Iterator[tuple[str, float, bytes]]:
    if isinstance(reader, rosbag1.Reader):
        to_cdr = _ros1_converter(connections)
        return ((by.topic, at / 1e9, bytes(to_cdr(data, by.msgtype))) for by, at, data in reader.messages(connections))
    if isinstance(reader.storage, McapReader):
        chunks = reader.storage.chunks
        if all(a.message_end_time - b.message_start_time < _LONGEST_OVERLAP for a, b in zip(chunks, chunks[1:])):
            return mcap.messages(reader.path, {connection.id: connection.topic for connection in connections})
    return ((by.topic, at / 1e9, data) for by, at, data in reader.messages(connections))


def _ros1_converter(connections: list[Any]) -> Callable[[bytes, str], Any]:
    store = get_typestore(Stores.ROS2_HUMBLE)
    for connection in connections:
        if connection.msgtype not in store.types:
            types = get_types_from_msg(connection.msgdef.data, connection.msgtype)
            store.register({name: fields for name, fields in types.items() if name not in store.types})
    return store.ros1_to_cdr
