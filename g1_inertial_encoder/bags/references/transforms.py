"""A reference in TF: the chain of transforms from the tree's root to one frame."""

from __future__ import annotations

from array import array
from functools import lru_cache
from itertools import islice
from typing import Any, Iterator

import numpy as np
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore
from scipy.spatial.transform import Rotation

from g1_inertial_encoder.bags.bag import Bag
from g1_inertial_encoder.bags.references.poses import Poses
from g1_inertial_encoder.bags.references.reference import Reference
from g1_inertial_encoder.bags.references.source import Taker
from g1_inertial_encoder.bags.topics import topics_of

TF = "tf2_msgs/msg/TFMessage"
_FIRST_MESSAGES = 3000  # of a topic, which show the tree
_ROW = 9  # arrival, stamp, translation, quaternion


class Tree:
    """The frames of one TF topic, with those of the static one beside it."""

    def __init__(self, bag: Bag, topic: str) -> None:
        self.topic = topic
        self.parents: dict[str, str] = {}
        self.fixed: dict[str, np.ndarray] = {}  # a static child's translation and quaternion
        for parent, child, numbers in _first_edges(bag, f"{topic}_static"):
            self.parents[child], self.fixed[child] = parent, np.array(numbers[1:])
        for parent, child, _ in _first_edges(bag, topic):
            self.parents[child] = parent
            self.fixed.pop(child, None)

    def chain_to(self, frame: str) -> list[str]:
        """The frames below the root, down to this one. It is empty if nothing in it moves."""
        chain: list[str] = []
        while frame in self.parents and frame not in chain:
            chain, frame = [frame, *chain], self.parents[frame]
        return chain if set(chain) - set(self.fixed) else []


def tree_topics(bag: Bag) -> list[str]:
    return [name for name in topics_of(bag, TF) if not name.endswith("static")]


class ChainSource:
    def __init__(self, tree: Tree, frame: str) -> None:
        self._chain, self._fixed = tree.chain_to(frame), tree.fixed
        self.name, self.frame = f"{tree.topic} from {tree.parents[self._chain[0]]} to {frame}", frame
        self.takers: dict[str, Taker] = {tree.topic: self._add}
        self._rows = {child: array("d") for child in self._chain if child not in tree.fixed}
        self._names = [child.encode() for child in self._rows]

    def result(self) -> tuple[Poses, float]:
        """At the stamps of the transform that travels furthest, which tracks the robot. The others are interpolated."""
        tables = {child: np.frombuffer(rows).reshape(-1, _ROW) for child, rows in self._rows.items()}
        edges = {child: Poses.of_table(table[:, 1:]).valid() for child, table in tables.items()}
        paths = {child: Reference.of(edge.stamp, edge.position, edge.attitude) for child, edge in edges.items()}
        leader = max(edges, key=lambda child: np.linalg.norm(np.diff(edges[child].position, axis=0), axis=1).sum())
        stamps = edges[leader].stamp
        stamps = stamps[np.all([path.covers(stamps) for path in paths.values()], axis=0)]

        position, attitude = np.zeros((len(stamps), 3)), Rotation.identity()
        for child in self._chain:
            if child in paths:
                edge = paths[child].at(stamps)
                shift, turn = edge.position, edge.attitude
            else:
                shift, turn = self._fixed[child][:3], Rotation.from_quat(self._fixed[child][3:])
            position, attitude = position + attitude.apply(shift), attitude * turn
        lag = float(np.median(tables[leader][:, 0] - tables[leader][:, 1]))
        return Poses.of_table(np.column_stack([stamps, position, attitude.as_quat()])), lag

    def _add(self, data: bytes, arrival: float) -> None:
        if any(name in data for name in self._names):  # decoding is slow
            for _, child, numbers in _edges(data):
                if child in self._rows:
                    self._rows[child].extend([arrival, *numbers])


def _first_edges(bag: Bag, topic: str) -> Iterator[tuple[str, str, list[float]]]:
    for _, _, data in islice(bag.messages([topic]), _FIRST_MESSAGES):
        yield from _edges(data)


def _edges(data: bytes) -> Iterator[tuple[str, str, list[float]]]:
    """Each transform's parent and child, and its stamp, translation and quaternion."""
    try:
        transforms = _typestore().deserialize_cdr(data, TF).transforms
    except SerdeError:
        return
    for each in transforms:
        stamp, shift, turn = each.header.stamp, each.transform.translation, each.transform.rotation
        numbers = [stamp.sec + stamp.nanosec / 1e9, shift.x, shift.y, shift.z, turn.x, turn.y, turn.z, turn.w]
        yield each.header.frame_id.lstrip("/"), each.child_frame_id.lstrip("/"), numbers


@lru_cache(maxsize=1)
def _typestore() -> Any:
    return get_typestore(Stores.ROS2_HUMBLE)
