"""The two kinds of motion. The world has z up and is measured in metres."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from g1_inertial_encoder.core.body.sites import SITES

SHINS = (SITES.index("left_lower_leg"), SITES.index("right_lower_leg"))  # their sites lie at the knees


@dataclass(frozen=True)
class HumanMotion:
    """A person's 12 sites. In a T-pose, each site's axes point forward, left and up."""

    fps: float
    rotations: np.ndarray  # (n, 12, 3, 3), site to world
    positions: np.ndarray  # (n, 12, 3)

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, frames: slice) -> HumanMotion:
        return HumanMotion(self.fps, self.rotations[frames], self.positions[frames])


@dataclass(frozen=True)
class RobotMotion:
    """A G1's pelvis and joints."""

    fps: float
    position: np.ndarray  # (n, 3)
    orientation: np.ndarray  # (n, 4), x y z w
    joints: np.ndarray  # (n, 29), in the order of G1_JOINTS

    def __len__(self) -> int:
        return len(self.position)

    def __getitem__(self, frames: slice) -> RobotMotion:
        return RobotMotion(self.fps, self.position[frames], self.orientation[frames], self.joints[frames])
