"""A reference on a topic of poses."""

from __future__ import annotations

import numpy as np

from g1_inertial_encoder.bags.references.poses import Poses
from g1_inertial_encoder.bags.references.source import Taker
from g1_inertial_encoder.bags.topics import BLOCK
from g1_inertial_encoder.inputs.cdr import Layout, Layouts, stamp_of, table_of

_ODOMETRY, _TRANSFORM = "nav_msgs/msg/Odometry", "geometry_msgs/msg/TransformStamped"
_SPORT_MODE = "unitree_go/msg/SportModeState"
_POSES = "geometry_msgs/msg/PoseStamped", "geometry_msgs/msg/PoseWithCovarianceStamped"
POSE_TYPES = _ODOMETRY, _TRANSFORM, _SPORT_MODE, *_POSES
# In 32-bit words of a serialized SportModeState: position, quaternion x y z w, velocity.
_SPORT_MODE_WORDS = [21, 22, 23, 5, 6, 7, 4, 25, 26, 27]


class TopicSource:
    """Takes a topic's messages as the bag is read, and keeps only their numbers."""

    def __init__(self, topic: str, kind: str) -> None:
        self.name, self.frame, self._kind = topic, "", kind
        self.takers: dict[str, Taker] = {topic: self._add}
        self._width = 46 if kind == _ODOMETRY else 7  # numbers up to the linear twist, or of the pose alone
        self._layouts = Layouts(self._describe)
        self._messages: list[bytes] = []
        self._arrivals: list[float] = []
        self._table = bytearray()  # rows of arrival, stamp, position, quaternion, twist

    def frame_in(self, data: bytes) -> str:
        """The child frame of one message, or ""."""
        layout = self._layouts(data) if self._kind != _SPORT_MODE else None
        return "".join(layout.names) if layout else ""

    def result(self) -> tuple[Poses, float]:
        self._flush()
        table, self._table = np.frombuffer(self._table).reshape(-1, 12), bytearray()
        if not table[:, 1].any():  # unstamped
            table[:, 1] = table[:, 0]
        return Poses.of_table(table[:, 1:]), float(np.median(table[:, 0] - table[:, 1])) if len(table) else 0.0

    def _add(self, data: bytes, arrival: float) -> None:
        self._messages.append(data)
        self._arrivals.append(arrival)
        if len(self._messages) == BLOCK:
            self._flush()

    def _flush(self) -> None:
        table = np.zeros((len(self._messages), 12))
        table[:, 0] = self._arrivals
        (self._read_sport_mode if self._kind == _SPORT_MODE else self._read_poses)(table)
        self._table += table[table[:, 2:9].any(axis=1)].tobytes()
        self._messages, self._arrivals = [], []

    def _describe(self, layout: Layout) -> None:
        if self._kind in (_ODOMETRY, _TRANSFORM):
            layout.names = (layout.string(),)
        layout.doubles(self._width)

    def _read_poses(self, table: np.ndarray) -> None:
        layouts = enumerate(map(self._layouts, self._messages))
        found = [(row, layout, self._messages[row]) for row, layout in layouts if layout]
        if found:
            self.frame, rows = self.frame or "".join(found[0][1].names), [row for row, _, _ in found]
            numbers = table_of((data[layout.numbers] for _, layout, data in found), self._width)
            table[rows, 1], table[rows, 2:9] = [stamp_of(data) / 1e6 for _, _, data in found], numbers[:, :7]
            table[rows, 9:] = numbers[:, 43:] if self._kind == _ODOMETRY else 0

    def _read_sport_mode(self, table: np.ndarray) -> None:
        """Its stamp is left alone: robots leave it at zero."""
        size = 4 * max(_SPORT_MODE_WORDS) + 4
        words = np.frombuffer(b"".join(data[:size].ljust(size, b"\0") for data in self._messages), "<f4")
        table[:, 2:] = words.reshape(-1, size // 4)[:, _SPORT_MODE_WORDS]
