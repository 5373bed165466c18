"""Reading many serialized ROS messages at once.

Messages from one publisher differ only in their stamp and their numbers. The first is parsed, and the rest are
checked against it and read as rows of one table.
"""

from __future__ import annotations

import struct
from typing import Callable, Iterator, Sequence

import numpy as np


class Layout:
    """Where the numbers are in messages that start with a Header. Each method reads on from the last field."""

    def __init__(self, message: bytes) -> None:
        if message[:2] != b"\0\1":
            raise ValueError("not little-endian CDR")
        self._message, self._at = message, 12
        self._mask = np.zeros(len(message), np.uint8)  # of the bytes that must match; padding is arbitrary
        self._mask[:2] = 255
        self._matched = 2
        self.frame = self.string()
        self.names: tuple[str, ...] = ()
        self.numbers = slice(0, 0)

    def count(self) -> int:
        self._at += -self._at % 4
        return int(struct.unpack("<I", self._text(4))[0])

    def string(self) -> str:
        return self._text(self.count()).rstrip(b"\0").decode()

    def doubles(self, count: int) -> None:
        self._at += -(self._at - 4) % 8 * bool(count)
        self.numbers = self._advance(8 * count)

    def fits(self, table: np.ndarray) -> np.ndarray:
        expected = np.frombuffer(self._message, np.uint8, self._matched)
        return ~((table[:, : self._matched] ^ expected) & self._mask[: self._matched]).any(axis=1)

    def _text(self, size: int) -> bytes:
        span = self._advance(size)
        self._mask[span], self._matched = 255, span.stop
        return self._message[span]

    def _advance(self, size: int) -> slice:
        self._at += size
        if self._at > len(self._message):
            raise ValueError("the message ends early")
        return slice(self._at - size, self._at)


def imu_layout(layout: Layout) -> None:
    layout.doubles(37)


def joint_state_layout(layout: Layout) -> None:
    layout.names = tuple(layout.string() for _ in range(layout.count()))
    positions = layout.count()
    layout.names = layout.names if positions == len(layout.names) else ()
    layout.doubles(len(layout.names))


class Decoder:
    """Sorts messages by their layout. Those that cannot be parsed are left out."""

    def __init__(self, describe: Callable[[Layout], None]) -> None:
        self._describe = describe
        self._last: dict[int, Layout] = {}  # by size

    def __call__(self, messages: Sequence[bytes]) -> Iterator[tuple[Layout, np.ndarray, np.ndarray, np.ndarray]]:
        """For each layout: its rows among the messages, their stamps in microseconds, and their numbers."""
        sizes = list(map(len, messages))
        distinct = set(sizes)
        for size in distinct - {0}:
            rows = np.arange(len(sizes)) if len(distinct) == 1 else np.flatnonzero(np.array(sizes) == size)
            alike = messages if len(distinct) == 1 else [messages[row] for row in rows.tolist()]
            table = np.frombuffer(b"".join(alike), np.uint8).reshape(-1, size)
            layout = self._last.get(size)
            while len(rows):
                fits = layout.fits(table) if layout else np.zeros(len(rows), bool)
                if layout and fits.any():
                    chosen = table if fits.all() else table[fits]
                    time = chosen[:, 4:12].copy().view("<i4").astype(np.int64)
                    stamps = time[:, 0] * 10**6 + (time[:, 1] + 500) // 1000
                    yield layout, rows[fits], stamps, chosen[:, layout.numbers].copy().view("<f8")
                    rows, table = rows[~fits], table[~fits]
                if len(rows):
                    layout = self._parse(messages[rows[0]])
                    if not layout:
                        rows, table = rows[1:], table[1:]

    def _parse(self, message: bytes) -> Layout | None:
        try:
            layout = Layout(bytes(message))
            self._describe(layout)
        except ValueError:
            return None
        if len(self._last) > 32:
            self._last.clear()
        self._last[len(message)] = layout
        return layout
