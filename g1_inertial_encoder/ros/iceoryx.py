"""Foxy's rmw_cyclonedds crashes on publishing serialized bytes if Cyclone was built with iceoryx, as Debian's is."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from rclpy.publisher import Publisher
from rclpy.serialization import deserialize_message


def safe_for_bytes(publisher: Publisher) -> Publisher:
    """There, and only there, it decodes them first, which costs more CPU."""
    if os.environ.get("ROS_DISTRO") == "foxy" and "libiceoryx" in Path("/proc/self/maps").read_text():
        publish = publisher.publish

        def publish_decoded(message: Any) -> None:
            publish(deserialize_message(message, publisher.msg_type) if isinstance(message, bytes) else message)

        publisher.publish = publish_decoded  # type: ignore[method-assign, assignment]
    return publisher
