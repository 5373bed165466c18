"""A rosbag as topics and serialized messages."""

from __future__ import annotations

import tempfile
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Collection, Iterator

from g1_inertial_encoder.bags.compression import ZSTD_MAGIC, unpack, zstd
from g1_inertial_encoder.bags.files import storage_files
from g1_inertial_encoder.bags.mcap import McapFile
from g1_inertial_encoder.bags.sqlite import SqliteFile
from g1_inertial_encoder.bags.storage import DAMAGED, Message, Storage, Topic
from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.core.files import naming_folder


class Bag:
    """A ROS 2 or ROS 1 bag: a folder or one file, split, compressed or damaged. Use it in a `with` statement."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()
        self.topics: dict[str, Topic] = {}  # those that have messages
        self.warnings: list[str] = []
        with ExitStack() as self._stack:
            scratch = Path(self._stack.enter_context(tempfile.TemporaryDirectory()))
            with naming_folder(scratch.parent):
                self._parts = {
                    file.name: self._stack.enter_context(closing(_open(file, scratch)))
                    for file in storage_files(self.path)
                }
            for name, part in self._parts.items():
                self._warn(name, part.trouble)
                for topic in filter(lambda topic: topic.count, part.topics):
                    self.topics.setdefault(topic.name, Topic(topic.name, topic.type)).count += topic.count
            if not self.topics:
                raise InputError(f"{self.path} has no message that can be read; it is empty, damaged or not a rosbag")
            self._stack = self._stack.pop_all()

    def __enter__(self) -> Bag:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def messages(self, topics: Collection[str]) -> Iterator[Message]:
        """In the order of recording."""
        for name, part in self._parts.items():
            for message in part.messages(topics) if any(topic in self.topics for topic in topics) else ():
                try:
                    yield message if message[2][:4] != ZSTD_MAGIC else (*message[:2], zstd.decompress(message[2]))
                except zstd.ZstdError:
                    self._warn(name, DAMAGED)
            self._warn(name, part.trouble)

    def _warn(self, name: str, trouble: str) -> None:
        if trouble and f"{name} {trouble}" not in self.warnings:
            self.warnings.append(f"{name} {trouble}")


def _open(file: Path, scratch: Path) -> Storage:
    if file.suffix in (".bag", ".active"):
        from g1_inertial_encoder.bags.ros1 import Ros1File  # rosbags is slow to import

        return Ros1File(file)
    plain = unpack(file, scratch) if file.suffix == ".zstd" else file
    return McapFile(plain) if plain.suffix == ".mcap" else SqliteFile(plain, scratch)
