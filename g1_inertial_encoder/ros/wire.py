"""Frequent messages, written straight to the bytes that rclpy sends. Filling its objects costs ten times as much."""

from __future__ import annotations

import struct
from typing import TYPE_CHECKING, Any, Sequence, Tuple

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Transform = Tuple[str, str, Any, Any]  # parent, child, translation, quaternion


def seconds_and_nanoseconds(stamp: float) -> tuple[int, int]:
    seconds, fraction = divmod(stamp, 1)
    return (int(seconds) + 2**31) % 2**32 - 2**31, int(fraction * 1e9)


def odometry(stamp: float, frame: str, child: str, pose: Sequence[ArrayLike], twist: Sequence[ArrayLike]) -> bytes:
    """`pose` is position, quaternion and covariance; `twist` is linear, angular and covariance."""
    return bytes(_Cdr().header(stamp, frame).string(child).doubles(*pose, *twist))


def twist_with_covariance(stamp: float, frame: str, twist: Sequence[ArrayLike]) -> bytes:
    return bytes(_Cdr().header(stamp, frame).doubles(*twist))


def transforms(stamp: float, edges: Sequence[Transform]) -> bytes:
    cdr = _Cdr().integer(len(edges))
    for parent, child, translation, quaternion in edges:
        cdr.header(stamp, parent).string(child).doubles(translation, quaternion)
    return bytes(cdr)


def imu(stamp: float, frame: str, rate: ArrayLike, force: ArrayLike, orientation: np.ndarray | None = None) -> bytes:
    """The covariances are zero, for unknown, or start with -1 where there is no orientation (REP 145)."""
    unknown = np.zeros(9)
    attitude = (orientation, unknown) if orientation is not None and orientation.any() else ([0, 0, 0, 1, -1], [0] * 8)
    return bytes(_Cdr().header(stamp, frame).doubles(*attitude, rate, unknown, force, unknown))


def joint_state(stamp: float, names: Sequence[str], positions: ArrayLike) -> bytes:
    cdr = _Cdr().header(stamp, "").integer(len(names))
    for name in names:
        cdr.string(name)
    return bytes(cdr.integer(len(names)).doubles(positions).integer(0).integer(0))


def path(frame: str, poses: Sequence[tuple[float, np.ndarray, np.ndarray]]) -> bytes:
    """From stamps, positions and quaternions."""
    cdr = _Cdr().header(poses[-1][0], frame).integer(len(poses))
    for stamp, position, quaternion in poses:
        cdr.header(stamp, frame).doubles(position, quaternion)
    return bytes(cdr)


class _Cdr(bytearray):
    """Little-endian CDR. A value is aligned to its size, counted from the end of the four leading bytes."""

    def __init__(self) -> None:
        super().__init__(b"\0\1\0\0")

    def integer(self, value: int) -> _Cdr:
        self.extend(bytes(-len(self) % 4) + struct.pack("<i", value))
        return self

    def string(self, text: str) -> _Cdr:
        encoded = text.encode() + b"\0"
        self.integer(len(encoded)).extend(encoded)
        return self

    def header(self, stamp: float, frame: str) -> _Cdr:
        seconds, nanoseconds = seconds_and_nanoseconds(stamp)
        return self.integer(seconds).integer(nanoseconds).string(frame)

    def doubles(self, *arrays: Any) -> _Cdr:
        self.extend(bytes((4 - len(self)) % 8) + np.concatenate(arrays, axis=None, dtype="<f8").tobytes())
        return self
