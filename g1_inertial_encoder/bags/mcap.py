"""MCAP files. The format's own Python library is too slow for `replay`, and stops at the first damage."""

from __future__ import annotations

import mmap
import re
import struct
from binascii import crc32
from bisect import bisect_right
from collections import Counter
from operator import itemgetter
from pathlib import Path
from typing import Collection, Iterator, NamedTuple

import lz4.frame

from g1_inertial_encoder.bags.compression import zstd
from g1_inertial_encoder.bags.storage import CUT_SHORT, DAMAGED, Message, Topic

_MAGIC = b"\x89MCAP0\r\n"
_FOOTER, _SCHEMA, _CHANNEL, _MESSAGE, _CHUNK, _STATISTICS = 0x02, 0x03, 0x04, 0x05, 0x06, 0x0B
_RECORD = struct.Struct("<BQ")  # kind, length
_MESSAGE_HEAD = struct.Struct("<H4xQ8x")  # channel, time of recording
_CHUNK_HEAD = struct.Struct("<Q16xII")  # first time of recording, checksum, length of the compression's name
_COUNTS_AT = 46  # bytes into the statistics
_LOOKS_LIKE_A_CHUNK = re.compile(rb"\x06(?=(.{8}).{28}(\0\0\0\0|\x04\0\0\0zstd|\x03\0\0\0lz4)(.{8}))", re.DOTALL)
_DECOMPRESS = {b"zstd": zstd.decompress, b"lz4": lz4.frame.decompress}
_DAMAGE = struct.error, zstd.ZstdError, KeyError, ValueError, RuntimeError  # lz4 raises the last
_LARGEST_PIECE = 2**20  # bytes of messages that are in no chunk


class _Piece(NamedTuple):
    """A chunk's body, or a run of message records."""

    first_time: float
    start: int
    stop: int
    is_chunk: bool


class McapFile:
    """It needs no summary and no index."""

    def __init__(self, path: Path) -> None:
        self._file, self._size, self.trouble = path.open("rb"), path.stat().st_size, ""
        self._schemas: dict[int, str] = {}
        self._channels: dict[int, tuple[str, int, str]] = {}  # topic, schema and encoding
        self._counts: Counter[int] = Counter()
        self._pieces: list[_Piece] = []
        if self._file.read(len(_MAGIC)) == _MAGIC:
            self._survey()
        if not self._counts or self.trouble or not all(map(self._is_described, self._counts)):
            self._count()
        self.topics = [
            Topic(topic, self._schemas[schema], self._counts[channel])
            for channel, (topic, schema, encoding) in self._channels.items()
            if encoding == "cdr" and schema in self._schemas
        ]

    def close(self) -> None:
        self._file.close()

    def messages(self, topics: Collection[str]) -> Iterator[Message]:
        wanted = {
            channel: topic for channel, (topic, _, code) in self._channels.items() if topic in topics and code == "cdr"
        }
        pieces = sorted(self._pieces) if wanted else []
        waiting: list[Message] = []  # pieces may overlap in time
        for piece, following in zip(pieces, [*pieces[1:], None]):
            data = self._records_of(piece)
            for kind, start, stop in self._bounds(data):
                if kind == _MESSAGE:
                    channel, nanoseconds = _MESSAGE_HEAD.unpack_from(data, start)
                    if channel in wanted:
                        waiting.append((wanted[channel], nanoseconds / 1e9, data[start + _MESSAGE_HEAD.size : stop]))
            waiting.sort(key=itemgetter(1))
            due = bisect_right([time for _, time, _ in waiting], following.first_time) if following else len(waiting)
            yield from waiting[:due]
            del waiting[:due]

    def _survey(self) -> None:
        """Goes through the outermost records, and opens no chunk."""
        at: int | None = len(_MAGIC)
        while at is not None:
            head = self._read(at, at + _RECORD.size + _CHUNK_HEAD.size).ljust(_RECORD.size + _CHUNK_HEAD.size, b"\0")
            (kind, length), start = _RECORD.unpack_from(head), at + _RECORD.size
            if kind == _FOOTER and start + length + len(_MAGIC) == self._size:
                return
            if not kind or start + length > self._size:
                self.trouble = DAMAGED if self._read(self._size - len(_MAGIC), self._size) == _MAGIC else CUT_SHORT
                at = self._next_chunk(at + 1)
                continue
            if kind == _CHUNK:
                self._pieces.append(
                    _Piece(_CHUNK_HEAD.unpack_from(head, _RECORD.size)[0] / 1e9, start, start + length, True)
                )
            elif kind == _MESSAGE:
                self._add_message(_MESSAGE_HEAD.unpack_from(head, _RECORD.size)[1] / 1e9, at, start + length)
            elif kind in (_SCHEMA, _CHANNEL, _STATISTICS):
                self._describe(kind, self._read(start, start + length))
            at = start + length

    def _add_message(self, time: float, start: int, stop: int) -> None:
        last = self._pieces[-1] if self._pieces else None
        if last and not last.is_chunk and last.stop == start and stop - last.start < _LARGEST_PIECE:
            self._pieces[-1] = _Piece(min(time, last.first_time), last.start, stop, False)
        else:
            self._pieces.append(_Piece(time, start, stop, False))

    def _next_chunk(self, at: int) -> int | None:
        """A chunk gives its length twice, which nothing else does by chance."""
        with mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            while match := _LOOKS_LIKE_A_CHUNK.search(data, at):
                outer, inner = (int.from_bytes(match[group], "little") for group in (1, 3))
                start, records_start, at = match.start(), match.end(3), match.end()
                del match  # which holds the map open
                if start + _RECORD.size + outer == records_start + inner:
                    return start
        return None

    def _count(self) -> None:
        """Opens every chunk, for what the summary does not say."""
        self._counts.clear()
        for data in map(self._records_of, self._pieces):
            for kind, start, stop in self._bounds(data):
                if kind == _MESSAGE:
                    self._counts[_MESSAGE_HEAD.unpack_from(data, start)[0]] += 1
                elif kind in (_SCHEMA, _CHANNEL):
                    self._describe(kind, data[start:stop])

    def _is_described(self, channel: int) -> bool:
        return channel in self._channels and self._channels[channel][1] in (0, *self._schemas)

    def _describe(self, kind: int, body: bytes) -> None:
        try:
            if kind == _SCHEMA:
                self._schemas[struct.unpack_from("<H", body)[0]] = _text(body, 2)[0]
            elif kind == _CHANNEL:
                (channel, schema), (topic, after) = struct.unpack_from("<HH", body), _text(body, 4)
                self._channels[channel] = topic, schema, _text(body, after)[0]
            else:
                size = struct.unpack_from("<I", body, _COUNTS_AT - 4)[0]
                self._counts = Counter(dict(struct.iter_unpack("<HQ", body[_COUNTS_AT : _COUNTS_AT + size])))
        except _DAMAGE:
            self.trouble = self.trouble or DAMAGED

    def _records_of(self, piece: _Piece) -> bytes:
        """Nothing, if it is damaged."""
        data = self._read(piece.start, piece.stop)
        if not piece.is_chunk:
            return data
        try:
            _, checksum, name_length = _CHUNK_HEAD.unpack_from(data)
            name_end = _CHUNK_HEAD.size + name_length
            compression, data = data[_CHUNK_HEAD.size : name_end], data[name_end + 8 :]
            data = _DECOMPRESS[compression](data) if compression else data
            if not checksum or crc32(data) == checksum:
                return data
        except _DAMAGE:
            pass
        self.trouble = self.trouble or DAMAGED
        return b""

    def _bounds(self, data: bytes) -> Iterator[tuple[int, int, int]]:
        """Each record's kind, and where its body starts and stops."""
        stop, end, unpack = 0, len(data), _RECORD.unpack_from
        while stop + _RECORD.size <= end:
            kind, length = unpack(data, stop)
            start = stop + _RECORD.size
            stop = start + length
            if not kind or stop > end or (kind == _MESSAGE and length < _MESSAGE_HEAD.size):
                self.trouble = self.trouble or DAMAGED
                return
            yield kind, start, stop

    def _read(self, start: int, stop: int) -> bytes:
        self._file.seek(start)
        return self._file.read(stop - start)


def _text(body: bytes, at: int) -> tuple[str, int]:
    """A string, and where the next field starts."""
    stop = at + 4 + struct.unpack_from("<I", body, at)[0]
    return body[at + 4 : stop].decode(), stop
