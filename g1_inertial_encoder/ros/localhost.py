"""The environment that keeps ROS on this machine, so that recorded data never reaches a robot."""

from __future__ import annotations

import os
import sys
from typing import Mapping, NoReturn

# Each can name other interfaces or peers.
_WAYS_OUT = (
    "CYCLONEDDS_URI",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "ROS_DISCOVERY_SERVER",
    "ROS_STATIC_PEERS",
)
_WITHOUT_DISCOVERY_RANGE = "foxy", "galactic", "humble"
_CYCLONE_ON_LOOPBACK = (
    "<CycloneDDS><Domain><General><NetworkInterfaceAddress>127.0.0.1</NetworkInterfaceAddress></General>"
    "<Discovery><ParticipantIndex>auto</ParticipantIndex><MaxAutoParticipantIndex>50</MaxAutoParticipantIndex>"
    '<Peers><Peer address="127.0.0.1"/></Peers></Discovery></Domain></CycloneDDS>'
)


class NotLocalError(Exception):
    """A bag is to be played, but the middleware has started in another environment than this module's."""


def localhost_only(environment: Mapping[str, str]) -> dict[str, str | None]:
    """The variables to set, and with None those to unset."""
    changes: dict[str, str | None] = {**dict.fromkeys(_WAYS_OUT), "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
    if "zenoh" in environment.get("RMW_IMPLEMENTATION", ""):  # its router passes everything on, so DDS is used instead
        changes["RMW_IMPLEMENTATION"] = "rmw_fastrtps_cpp"
    if environment.get("ROS_DISTRO") in _WITHOUT_DISCOVERY_RANGE:
        changes["ROS_LOCALHOST_ONLY"] = "1"
    return {**changes, **mended_for_foxy({**environment, "ROS_LOCALHOST_ONLY": "1"})}


def is_local() -> bool:
    return _local_environment() == dict(os.environ)


def restart_locally(module: str, *arguments: str) -> NoReturn:
    """Replaces this process, as it cannot change its middleware once rclpy is imported."""
    os.execve(sys.executable, [sys.executable, "-m", module, *arguments], _local_environment())


def _local_environment() -> dict[str, str]:
    changed = {**os.environ, **localhost_only(os.environ)}
    return {name: value for name, value in changed.items() if value is not None}


def mended_for_foxy(environment: Mapping[str, str]) -> dict[str, str]:
    """For ROS_LOCALHOST_ONLY, Foxy asks Cyclone for an interface named "localhost", which Cyclone 0.10 cannot find."""
    is_foxy_on_cyclone = environment.get("ROS_DISTRO") == "foxy" and "cyclone" in environment.get(
        "RMW_IMPLEMENTATION", ""
    )
    if is_foxy_on_cyclone and environment.get("ROS_LOCALHOST_ONLY") == "1":
        return {"ROS_LOCALHOST_ONLY": "0", "CYCLONEDDS_URI": _CYCLONE_ON_LOOPBACK}
    return {}
