"""Where a reference's poses come from."""

from __future__ import annotations

from pathlib import Path
from typing import Callable, Protocol

from g1_inertial_encoder.bags.references.files import read_poses
from g1_inertial_encoder.bags.references.poses import Poses

Taker = Callable[[bytes, float], None]  # of a serialized message and the time at which it was recorded


class ReferenceSource(Protocol):
    name: str
    frame: str  # whose poses these are, where the source says so
    takers: dict[str, Taker]  # for each topic that it wants while the bag is read

    def result(self) -> tuple[Poses, float | None]:
        """The poses, and the seconds by which their stamps are behind the recorder's clock, if that is known."""


class FileSource:
    def __init__(self, path: Path) -> None:
        self.name, self.frame, self._poses = str(path), "", read_poses(path)
        self.takers: dict[str, Taker] = {}

    def result(self) -> tuple[Poses, None]:
        return self._poses, None
