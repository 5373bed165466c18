"""What the node asks of a source of messages."""

from __future__ import annotations

import time
from abc import ABC, abstractmethod

from g1_inertial_encoder.inputs.sensors import Sensors


class Source(ABC):
    """Holds serialized messages until the node comes for them."""

    name: str
    finished = False

    @abstractmethod
    def feed(self, sensors: Sensors) -> int:
        """Adds the waiting messages, and returns their number."""

    @abstractmethod
    def advice(self) -> str:
        """What to check when nothing comes."""

    def publishers(self) -> int | None:
        """How many the input topics have, where that is known."""
        return None

    def warnings(self) -> list[str]:
        return []

    def now(self) -> float:
        """The ROS time."""
        return time.time()

    def wait(self, seconds: float) -> None:
        time.sleep(seconds)

    def keep_only(self, kind: str) -> None:  # noqa: B027
        """The sensors have settled on "lowstate" or "standard" messages."""

    def close(self) -> None:  # noqa: B027
        """Ends what was started."""
