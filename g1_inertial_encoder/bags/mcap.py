"""MCAP's records in the order of the file, which needs no index and takes a fraction of rosbags' time."""

from __future__ import annotations

import struct
from binascii import crc32
from operator import itemgetter
from pathlib import Path
from typing import BinaryIO, Iterator, Mapping

import lz4.frame

from g1_inertial_encoder.bags.compression import zstd

_MAGIC = b"\x89MCAP0\r\n"
_FOOTER, _MESSAGE, _CHUNK, _DATA_END = 0x02, 0x05, 0x06, 0x0F
_RECORD = struct.Struct("<BQ")  # kind, length
_MESSAGE_HEAD = struct.Struct("<H4xQ8x")  # channel, time of recording
_CHUNK_HEAD = struct.Struct("<24xII")  # checksum, length of the compression's name
_DECOMPRESS = {b"zstd": zstd.decompress, b"lz4": lz4.frame.decompress}


def messages(file: Path, topics: Mapping[int, str]) -> Iterator[tuple[str, float, bytes]]:
    """Topic, time and data of the messages in the given channels."""
    with file.open("rb") as source:
        for kind, body in _records(source):
            if kind == _CHUNK:
                yield from sorted(_in_chunk(body, topics), key=itemgetter(1))
            elif kind == _MESSAGE:
                channel, nanoseconds = _MESSAGE_HEAD.unpack_from(body)
                if channel in topics:
                    yield topics[channel], nanoseconds / 1e9, body[_MESSAGE_HEAD.size :]


def mend(file: Path, copy: Path) -> None:
    """Copies the whole records of a file that was cut short, and ends the copy properly."""
    with file.open("rb") as source, copy.open("wb") as target:
        last = target.write(_MAGIC)
        for kind, body in _records(source):
            if not kind:  # blocks that never reached the disk read as zeros, and began inside the last record
                target.truncate(target.seek(last))
                break
            last = target.tell()
            target.write(_RECORD.pack(kind, len(body)) + body)
        target.write(_RECORD.pack(_DATA_END, 4) + bytes(4) + _RECORD.pack(_FOOTER, 20) + bytes(20) + _MAGIC)


def _records(source: BinaryIO) -> Iterator[tuple[int, bytes]]:
    size = source.seek(0, 2)
    source.seek(len(_MAGIC))
    while source.tell() + _RECORD.size <= size:
        kind, length = _RECORD.unpack(source.read(_RECORD.size))
        if kind == _FOOTER or kind >= _DATA_END or source.tell() + length > size:
            return
        yield kind, source.read(length)


def _in_chunk(data: bytes, topics: Mapping[int, str]) -> list[tuple[str, float, bytes]]:
    checksum, name_length = _CHUNK_HEAD.unpack_from(data)
    compression, at = data[_CHUNK_HEAD.size : _CHUNK_HEAD.size + name_length], _CHUNK_HEAD.size + name_length + 8
    if compression:
        data, at = _DECOMPRESS[compression](data[at:]), 0
    if checksum and crc32(memoryview(data)[at:]) != checksum:
        raise ValueError("a chunk's checksum is wrong")
    found, end, record, head = [], len(data), _RECORD.unpack_from, _MESSAGE_HEAD.unpack_from
    while at < end:
        kind, length = record(data, at)
        start, at = at + 9, at + 9 + length
        if kind == _MESSAGE:
            channel, nanoseconds = head(data, start)
            if channel in topics:
                found.append((topics[channel], nanoseconds / 1e9, data[start + 22 : at]))
    return found
