"""The readings of worn IMUs, from a bag's Imu topics."""

from __future__ import annotations

from typing import Mapping

import numpy as np

from g1_inertial_encoder.bags.bag import Bag
from g1_inertial_encoder.bags.topics import TYPES, named_topic, topics_of
from g1_inertial_encoder.core.body.sites import SITES
from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.core.worn.signals import WornImu
from g1_inertial_encoder.inputs import cdr

_IMU_DOUBLES, _RATE, _ACCELERATION = 37, slice(13, 16), slice(25, 28)


def read_worn_imus(bag: Bag, named: Mapping[str, str]) -> dict[str, WornImu]:
    """`named` gives each site's topic. If it is empty, topics are taken whose own names have a site's."""
    candidates = topics_of(bag, TYPES["imu"])
    topics = {site: named_topic(bag, topic, candidates) for site, topic in named.items()} or _by_name(bag, candidates)
    if len(set(topics.values())) < len(topics):
        raise InputError("one topic is named for two sites; give each site its own")
    layouts = {topic: cdr.Layouts(cdr.describe_imu) for topic in topics.values()}
    stamps: dict[str, list[float]] = {topic: [] for topic in layouts}
    numbers: dict[str, list[bytes]] = {topic: [] for topic in layouts}
    for topic, arrival, message in bag.messages(layouts):
        if layout := layouts[topic](message):
            stamps[topic].append(1e-6 * cdr.stamp_of(message) or arrival)
            numbers[topic].append(message[layout.numbers])
    tables = {topic: cdr.table_of(rows, _IMU_DOUBLES) for topic, rows in numbers.items()}
    return {
        site: WornImu(np.array(stamps[topic]), tables[topic][:, _RATE], tables[topic][:, _ACCELERATION])
        for site, topic in topics.items()
    }


def _by_name(bag: Bag, candidates: list[str]) -> dict[str, str]:
    if not candidates:
        raise InputError(f"{bag.path} has no sensor_msgs/Imu topic; record the worn sensors, or use replay for a robot")
    found = {site: [topic for topic in candidates if site in topic.lower()] for site in SITES}
    if not found["pelvis"] or max(map(len, found.values())) > 1:
        raise InputError(
            f"name each sensor's site, as in --imu pelvis=/imu/data; the Imu topics of {bag.path} are "
            f"{', '.join(candidates)}, and the sites are {', '.join(SITES)}"
        )
    return {site: topics[0] for site, topics in found.items() if topics}
