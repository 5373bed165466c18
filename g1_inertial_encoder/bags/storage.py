"""What one file of a bag offers, whatever its format."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Collection, Iterator, Protocol, Tuple

Message = Tuple[str, float, bytes]  # topic, time of recording in seconds, and CDR bytes
CUT_SHORT = "was cut short or not closed; using the messages that are left"
DAMAGED = "is damaged; using the messages before and after the damage"


@dataclass
class Topic:
    name: str
    type: str  # such as sensor_msgs/msg/Imu
    count: int = 0


class Storage(Protocol):
    topics: list[Topic]  # those in CDR
    trouble: str  # CUT_SHORT, DAMAGED or ""; damage may show only while the messages are read

    def messages(self, topics: Collection[str]) -> Iterator[Message]:
        """In the order of their times of recording."""

    def close(self) -> None: ...
