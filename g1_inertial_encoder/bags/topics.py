"""Choosing the topics to read, and feeding them to the sensors."""

from __future__ import annotations

import re
from itertools import islice
from typing import Callable, Iterator, Mapping

from g1_inertial_encoder.bags.bag import Bag
from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.inputs.sensors import Sensors
from g1_inertial_encoder.inputs.variants import is_other_imu

TYPES = {
    "lowstate": "unitree_hg/msg/LowState",
    "imu": "sensor_msgs/msg/Imu",
    "joint_states": "sensor_msgs/msg/JointState",
}
_USUAL_NAMES = {"lowstate": "/lowstate", "imu": "/imu/data", "joint_states": "/joint_states"}
BLOCK = 4000  # messages


def choose_inputs(
    bag: Bag, lowstate: str | None = None, imu: str | None = None, joint_states: str | None = None
) -> dict[str, str]:
    """The topic for "lowstate", or those for "imu" and "joint_states". A topic that is named is taken."""
    if lowstate and (imu or joint_states):
        raise InputError("give either --lowstate, or --imu and --joint-states")
    found = {role: topics_of(bag, kind) for role, kind in TYPES.items()}
    pelvis_imus = [name for name in found["imu"] if not is_other_imu(name)]
    has_standard = pelvis_imus and found["joint_states"]
    only_slow = all(map(is_slow_copy, found["lowstate"]))
    if lowstate or (found["lowstate"] and not (imu or joint_states) and not (only_slow and has_standard)):
        return {"lowstate": _choose(bag, "lowstate", lowstate, found["lowstate"])}
    if not (imu or joint_states or has_standard):
        raise InputError(_nothing_to_read(bag, found))
    return {
        "imu": _choose(bag, "imu", imu, pelvis_imus),
        "joint_states": _choose(bag, "joint_states", joint_states, found["joint_states"]),
    }


def feed(
    bag: Bag,
    inputs: Mapping[str, str],
    sensors: Sensors,
    others: Mapping[str, Callable[[bytes, float], None]] | None = None,
) -> Iterator[int]:
    """Adds the bag's messages to the sensors, and pauses after each block with its size, so that it can be read."""
    takers = {**(others or {}), **{topic: getattr(sensors, f"add_{role}") for role, topic in inputs.items()}}
    messages = bag.messages(takers)
    while True:
        block = list(islice(messages, BLOCK))
        if not block:
            return
        for topic, arrival, data in block:
            takers[topic](data, arrival)
        yield len(block)


def topics_of(bag: Bag, *types: str) -> list[str]:
    return sorted(topic.name for topic in bag.topics.values() if topic.type in types)


def is_slow_copy(topic: str) -> bool:
    """Unitree publishes 20 Hz copies under lf/."""
    return "lf" in topic.split("/")


def named_topic(bag: Bag, name: str, candidates: list[str]) -> str:
    """The candidate that the user means, with or without its first slash."""
    for topic in candidates:
        if topic.lstrip("/") == name.lstrip("/"):
            return topic
    raise InputError(f"{bag.path} has no topic {name} of the right type; it has {', '.join(candidates) or 'none'}")


def _choose(bag: Bag, role: str, named: str | None, candidates: list[str]) -> str:
    if named:
        return named_topic(bag, named, topics_of(bag, TYPES[role]))
    candidates = [name for name in candidates if not is_slow_copy(name)] or candidates
    candidates = [name for name in candidates if not re.search("hand|dex3|contacts", name)] or candidates
    if len(candidates) == 1:
        return candidates[0]
    if _USUAL_NAMES[role] in candidates:
        return _USUAL_NAMES[role]
    listed = ", ".join(f"{name} ({bag.topics[name].count} messages)" for name in candidates) or "none"
    option = "--" + role.replace("_", "-")
    raise InputError(f"{bag.path} has {len(candidates)} topics of {TYPES[role]}: {listed}; choose one with {option}")


def _nothing_to_read(bag: Bag, found: dict[str, list[str]]) -> str:
    go2 = topics_of(bag, "unitree_go/msg/LowState")
    if go2:
        return f"{go2[0]} is a unitree_go/LowState, as from a Go2; record a G1's unitree_hg/LowState"
    if found["imu"] and found["joint_states"]:
        return f"by its name, {found['imu'][0]} is not the pelvis IMU; record that one, or insist with --imu"
    listed = ", ".join(f"{topic.name} ({topic.type})" for topic in list(bag.topics.values())[:20])
    return f"{bag.path} has neither a unitree_hg/LowState nor an Imu and a JointState, only {listed}; record /lowstate"


def no_samples(bag: Bag, sensors: Sensors) -> InputError:
    health = sensors.health()
    cause = "; ".join([*bag.warnings, *health.warnings]) or "record at least a second at the full rate"
    return InputError(
        f"the {health.messages} messages of {bag.path} ({health.damaged} damaged) give no estimate: {cause}"
    )
