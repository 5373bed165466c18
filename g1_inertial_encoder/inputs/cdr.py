"""Reading serialized ROS messages without deserializing them.

Messages from one publisher differ only in their stamp and their numbers. The first is parsed, and the rest are
only compared with it.
"""

from __future__ import annotations

import struct
from typing import Callable, Iterable

import numpy as np

_LITTLE_ENDIAN, _AFTER_STAMP = b"\0\1", 12
_STAMP = struct.Struct("<4xii")


class Layout:
    """Where the numbers are in messages that start with a Header. Each method reads on from the last field."""

    def __init__(self, message: bytes) -> None:
        self._message, self._at = message, _AFTER_STAMP
        self._text, self._mask = b"", 0  # what lies between stamp and numbers, and which of its bits are not padding
        self.frame = self.string()
        self.names: tuple[str, ...] = ()
        self.numbers = slice(0, 0)

    def count(self) -> int:
        self._at += -self._at % 4
        return int.from_bytes(self._read(4), "little")

    def string(self) -> str:
        return self._read(self.count()).rstrip(b"\0").decode()

    def doubles(self, count: int) -> None:
        self._at += -(self._at - 4) % 8 * bool(count)
        self.numbers = self._advance(8 * count)

    def fits(self, message: bytes) -> bool:
        if len(message) < self._at:
            return False
        text = message[_AFTER_STAMP : _AFTER_STAMP + len(self._text)]
        return (
            text == self._text
            or not (int.from_bytes(text, "little") ^ int.from_bytes(self._text, "little")) & self._mask
        )

    def _read(self, size: int) -> bytes:
        span = self._advance(size)
        self._text = self._message[_AFTER_STAMP : span.stop]
        self._mask |= (256**size - 1) << 8 * (span.start - _AFTER_STAMP)
        return self._message[span]

    def _advance(self, size: int) -> slice:
        self._at += size
        if self._at > len(self._message):
            raise ValueError("the message ends early")
        return slice(self._at - size, self._at)


class Layouts:
    """Gives the layout of a message, or None if it cannot be parsed. `describe` reads the fields after the Header."""

    def __init__(self, describe: Callable[[Layout], None]) -> None:
        self._describe = describe
        self._recent: list[Layout] = []

    def __call__(self, message: bytes) -> Layout | None:
        if message[:2] != _LITTLE_ENDIAN:
            return None
        for layout in self._recent:
            if layout.fits(message):
                return layout
        try:
            layout = Layout(message)
            self._describe(layout)
        except ValueError:
            return None
        self._recent = [layout, *self._recent[:7]]
        return layout


def describe_imu(layout: Layout) -> None:
    layout.doubles(37)


def describe_joint_state(layout: Layout) -> None:
    names = tuple(layout.string() for _ in range(layout.count()))
    layout.names = names if layout.count() == len(names) else ()
    layout.doubles(len(layout.names))


def efforts_of(joint_state: bytes, layout: Layout) -> bytes:
    """As long as the positions, and zeros if there are none. The velocities lie between, and may be empty too."""
    at, size = layout.numbers.stop, 8 * len(layout.names)
    velocities = int.from_bytes(joint_state[at : at + 4], "little")
    at += 8 + 8 * velocities  # after the padding and the velocities; with none, after both counts
    count_at, at = (at, at + 8) if velocities else (at - 4, at)
    whole = int.from_bytes(joint_state[count_at : count_at + 4], "little") * 8 == size and at + size <= len(joint_state)
    return joint_state[at : at + size] if whole else bytes(size)


def stamp_of(message: bytes) -> int:
    """In microseconds."""
    seconds, nanoseconds = _STAMP.unpack_from(message)
    return int(seconds * 10**6 + (nanoseconds + 500) // 1000)


def table_of(numbers: Iterable[bytes], width: int) -> np.ndarray:
    return np.frombuffer(b"".join(numbers), "<f8").reshape(-1, width)
