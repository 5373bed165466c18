"""Which of a bag's topics, or which file, is the reference."""

from __future__ import annotations

import re
from itertools import islice
from pathlib import Path

from g1_inertial_encoder.bags.bag import Bag
from g1_inertial_encoder.bags.references.source import FileSource, ReferenceSource
from g1_inertial_encoder.bags.references.topics import POSE_TYPES, TopicSource
from g1_inertial_encoder.bags.references.transforms import ChainSource, Tree, tree_topics
from g1_inertial_encoder.bags.topics import is_slow_copy, named_topic, topics_of
from g1_inertial_encoder.core.errors import InputError

_TRUTH = re.compile(r"truth|mocap|vicon|optitrack|vrpn|qualisys|reference|\bgt\b|_gt\b|\bgt_", re.IGNORECASE)
_NO_PATH = re.compile("goal|target|initialpose|set_pose|cmd", re.IGNORECASE)


def find_reference(bag: Bag, base_frame: str, named: str | None = None) -> ReferenceSource | None:
    """The one that is named, as a topic, as tf:FRAME or as a file; otherwise the obvious one, if there is one."""
    if not named:
        return _obvious(bag, base_frame)
    if named == "none":
        return None
    if named.startswith("tf:"):
        return _required_chain(bag, tree_topics(bag), named[3:])
    path = Path(named).expanduser()
    if named not in bag.topics and (path.suffix or path.is_file()):
        return FileSource(path)
    topic = named_topic(bag, named, topics_of(bag, *POSE_TYPES) + tree_topics(bag))
    if topic in tree_topics(bag):
        return _required_chain(bag, [topic], base_frame)
    return TopicSource(topic, bag.topics[topic].type)


def _obvious(bag: Bag, base_frame: str) -> ReferenceSource | None:
    topics = [name for name in topics_of(bag, *POSE_TYPES) if not _NO_PATH.search(name) and bag.topics[name].count > 1]
    topics = [name for name in topics if _TRUTH.search(name)] or topics
    topics = [name for name in topics if not is_slow_copy(name)] or topics
    if len(topics) > 1:
        bag.warnings.append(f"any of {', '.join(topics)} could be the reference; choose one with --reference")
        return None
    source = TopicSource(topics[0], bag.topics[topics[0]].type) if topics else None
    if source and not any("footprint" in source.frame_in(data) for _, _, data in islice(bag.messages(topics), 1)):
        return source
    trees = (Tree(bag, topic) for topic in tree_topics(bag))
    return next((ChainSource(tree, base_frame) for tree in trees if tree.chain_to(base_frame)), source)


def _required_chain(bag: Bag, topics: list[str], frame: str) -> ChainSource:
    trees = [Tree(bag, topic) for topic in topics]
    for tree in trees:
        if tree.chain_to(frame):
            return ChainSource(tree, frame)
    frames = ", ".join(sorted({child for tree in trees for child in tree.parents if tree.chain_to(child)})) or "none"
    raise InputError(f"the TF of {bag.path} has no moving frame '{frame}'; it has {frames}")
