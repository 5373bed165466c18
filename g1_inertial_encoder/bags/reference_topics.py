"""Finding a reference among a bag's topics, and decoding it."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore

from g1_inertial_encoder.bags.bag import Bag
from g1_inertial_encoder.bags.reference import Reference
from g1_inertial_encoder.bags.topics import BLOCK, is_slow_copy, named_topic, topics_of
from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.inputs.cdr import Layout, Layouts, stamp_of, table_of

ODOMETRY, TF, SPORT_MODE = "nav_msgs/msg/Odometry", "tf2_msgs/msg/TFMessage", "unitree_go/msg/SportModeState"
POSES = "geometry_msgs/msg/PoseStamped", "geometry_msgs/msg/PoseWithCovarianceStamped"
TRANSFORM = "geometry_msgs/msg/TransformStamped"
_TRUTH = re.compile(r"truth|mocap|vicon|optitrack|vrpn|qualisys|reference|\bgt\b|_gt\b|\bgt_", re.IGNORECASE)
_NO_PATH = re.compile("goal|target|initialpose|cmd", re.IGNORECASE)
# In 32-bit words of a serialized SportModeState: position, quaternion x y z w, velocity.
_SPORT_MODE_WORDS = [21, 22, 23, 5, 6, 7, 4, 25, 26, 27]


def find_reference(bag: Bag, base_frame: str, named: str | None = None) -> ReferenceTopic | None:
    """The topic that is named, as TOPIC or as tf:CHILD_FRAME; otherwise the obvious one, if there is one."""
    candidates, trees = topics_of(bag, ODOMETRY, SPORT_MODE, TRANSFORM, *POSES), topics_of(bag, TF)
    trees = [name for name in trees if not name.endswith("static")]
    if named and named.startswith("tf:"):
        children = {tree: _children(bag, tree) for tree in trees}
        for tree in trees:
            if named[3:] in children[tree]:
                return ReferenceTopic(tree, TF, named[3:])
        frames = ", ".join(sorted(set().union(*children.values()))) or "none"
        raise InputError(f"the TF of {bag.path} has no child frame '{named[3:]}'; it has {frames}")
    if named:
        topic = named_topic(bag, named, candidates + trees)
        return ReferenceTopic(topic, bag.topics[topic].type, base_frame if topic in trees else "")

    candidates = [name for name in candidates if not _NO_PATH.search(name) and bag.topics[name].count > 1]
    candidates = [name for name in candidates if _TRUTH.search(name)] or candidates
    candidates = [name for name in candidates if not is_slow_copy(name)] or candidates
    if len(candidates) > 1:
        bag.warnings.append(f"any of {', '.join(candidates)} could be the reference; choose one with --reference")
        return None
    if candidates:
        return ReferenceTopic(candidates[0], bag.topics[candidates[0]].type)
    return next((ReferenceTopic(tree, TF, base_frame) for tree in trees if base_frame in _children(bag, tree)), None)


class ReferenceTopic:
    """Takes a topic's messages as the bag is read, and keeps only their numbers."""

    def __init__(self, topic: str, kind: str, link: str = "") -> None:
        self.topic, self._kind = topic, kind
        self._width = 46 if kind == ODOMETRY else 7  # numbers up to the linear twist, or of the pose alone
        self.link = link  # whose pose this is, where the messages say so
        self._layouts = Layouts(self._describe)
        self._messages: list[bytes] = []
        self._arrivals: list[float] = []
        self._table = bytearray()  # rows of arrival, stamp, position, quaternion, twist

    def add(self, data: bytes, arrival: float) -> None:
        self._messages.append(data)
        self._arrivals.append(arrival)
        if len(self._messages) == BLOCK:
            self._flush()

    def result(self) -> tuple[Reference, float]:
        """Hands over the reference, with the seconds by which its stamps are behind the recorder's clock."""
        self._flush()
        table, self._table = np.frombuffer(self._table).reshape(-1, 12), bytearray()
        arrivals, stamps = table[:, 0], table[:, 1] if table[:, 1].any() else table[:, 0]
        reference = Reference.of(stamps, table[:, 2:5], table[:, 5:9], table[:, 9:])
        return reference, float(np.median(arrivals - stamps))

    def _flush(self) -> None:
        table = np.zeros((len(self._messages), 12))
        table[:, 0] = self._arrivals
        {TF: self._read_tf, SPORT_MODE: self._read_sport_mode}.get(self._kind, self._read_poses)(table)
        self._table += table[table[:, 5:9].any(axis=1)].tobytes()
        self._messages, self._arrivals = [], []

    def _describe(self, layout: Layout) -> None:
        if self._kind in (ODOMETRY, TRANSFORM):
            layout.names = (layout.string(),)
        layout.doubles(self._width)

    def _read_poses(self, table: np.ndarray) -> None:
        layouts = enumerate(map(self._layouts, self._messages))
        found = [(row, layout, self._messages[row]) for row, layout in layouts if layout]
        if found:
            self.link, rows = self.link or "".join(found[0][1].names), [row for row, _, _ in found]
            numbers = table_of((data[layout.numbers] for _, layout, data in found), self._width)
            table[rows, 1], table[rows, 2:9] = [stamp_of(data) / 1e6 for _, _, data in found], numbers[:, :7]
            table[rows, 9:] = numbers[:, 43:] if self._kind == ODOMETRY else 0

    def _read_sport_mode(self, table: np.ndarray) -> None:
        """Its stamp is left alone: robots leave it at zero."""
        size = 4 * max(_SPORT_MODE_WORDS) + 4
        words = np.frombuffer(b"".join(data[:size].ljust(size, b"\0") for data in self._messages), "<f4")
        table[:, 2:] = words.reshape(-1, size // 4)[:, _SPORT_MODE_WORDS]

    def _read_tf(self, table: np.ndarray) -> None:
        for row, data in zip(table, self._messages):
            for each in _transforms(data) if self.link.encode() in data else ():
                if each.child_frame_id.lstrip("/") == self.link:
                    stamp, shift, turn = each.header.stamp, each.transform.translation, each.transform.rotation
                    row[1:9] = (
                        stamp.sec + stamp.nanosec / 1e9,
                        shift.x,
                        shift.y,
                        shift.z,
                        turn.x,
                        turn.y,
                        turn.z,
                        turn.w,
                    )


def _children(bag: Bag, tree: str) -> set[str]:
    first = islice(bag.messages([tree]), BLOCK)
    return {each.child_frame_id.lstrip("/") for _, _, data in first for each in _transforms(data)}


def _transforms(data: bytes) -> list[Any]:
    try:
        return _typestore().deserialize_cdr(data, TF).transforms
    except SerdeError:
        return []


@lru_cache(maxsize=1)
def _typestore() -> Any:
    return get_typestore(Stores.ROS2_HUMBLE)
