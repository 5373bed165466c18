"""What the raw IMU and joints say of the motion. A reference is fitted to this, and never to the estimate."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from g1_inertial_encoder.bags.references.reference import are_covered, interpolate
from g1_inertial_encoder.core.block import Block
from g1_inertial_encoder.core.health.screen import LONGEST_STEP
from g1_inertial_encoder.core.rotations import without_flips
from g1_inertial_encoder.core.samples import Samples
from g1_inertial_encoder.core.strapdown import InertialTrack, integrate

_SPACING = 0.01  # s between the rows that are kept


@dataclass
class Sensed(Block):
    stamp: np.ndarray  # (n,) s
    rotation: np.ndarray  # (n, 4) x y z w from the IMU to the gyro frame
    force_integral: np.ndarray  # (n, 3) m/s in the gyro frame
    orientation: np.ndarray  # (n, 4) the IMU's own quaternion, or zeros
    joints: np.ndarray  # (n, joints)

    def covers(self, stamps: np.ndarray) -> np.ndarray:
        return are_covered(stamps, self.stamp, LONGEST_STEP + _SPACING)

    def is_unbroken(self, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        gaps = np.r_[0, np.cumsum(np.diff(self.stamp) > LONGEST_STEP + _SPACING)]
        is_inside = (starts >= self.stamp[0]) & (stops <= self.stamp[-1])
        return is_inside & (np.interp(starts, self.stamp, gaps) == np.interp(stops, self.stamp, gaps))

    def joints_at(self, stamps: np.ndarray) -> np.ndarray:
        return interpolate(stamps, self.stamp, self.joints)

    def rotation_at(self, stamps: np.ndarray) -> Rotation:
        return Rotation.from_quat(interpolate(stamps, self.stamp, without_flips(self.rotation)))


class Sensing:
    """Integrates every sample, and keeps few enough rows for a recording of hours."""

    def __init__(self) -> None:
        self._last: InertialTrack | None = None

    def read(self, samples: Samples) -> Sensed:
        earlier = self._last.time[-1] if self._last else -np.inf
        self._last = track = integrate(samples, self._last)
        slots = np.floor(np.r_[earlier, track.time] / _SPACING)
        kept = track[slots[1:] != slots[:-1]]
        rotation = Rotation.from_matrix(kept.rotation).as_quat() if len(kept) else np.empty((0, 4))
        orientation, joints = kept.orientation.astype(np.float32), kept.joints.astype(np.float32)
        return Sensed(kept.stamp, rotation, kept.integrals[:, :, 3], orientation, joints)
