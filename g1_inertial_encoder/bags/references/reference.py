"""A path to compare with or to learn from."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from g1_inertial_encoder.core.block import Block
from g1_inertial_encoder.core.rotations import without_flips

_DIFFERENCE_SPAN = 0.04  # s over which positions are differenced; shorter spans amplify motion capture's jitter
_SHORTEST_HOLE, _STEPS_OF_A_HOLE = 0.06, 2.5  # s, and usual steps
_TWIST_WITHIN, _TWIST_SHARE_WITHIN = 0.02, 0.3  # m/s, and of the speed


@dataclass
class Reference(Block):
    """Poses of one link in a level frame, with rising stamps."""

    stamp: np.ndarray  # (n,) s
    position: np.ndarray  # (n, 3) m
    orientation: np.ndarray  # (n, 4) x y z w, without flips of sign
    velocity: np.ndarray  # (n, 3) m/s in the link's own frame

    @classmethod
    def of(cls, stamp: np.ndarray, position: np.ndarray, attitude: Rotation) -> Reference:
        """Its velocity is the mean over `difference_span`."""
        start, stop = (np.clip(stamp + side * difference_span(stamp) / 2, stamp[0], stamp[-1]) for side in (-1, 1))
        travel = interpolate(stop, stamp, position) - interpolate(start, stamp, position)
        velocity = attitude.inv().apply(travel / (stop - start)[:, None])
        return cls(stamp, position, without_flips(attitude.as_quat()), velocity)

    @property
    def attitude(self) -> Rotation:
        return Rotation.from_quat(self.orientation)

    def with_twist(self, twist: np.ndarray) -> Reference | None:
        """Sources disagree on a twist's frame, and many leave it empty. None if it fits the positions in neither."""
        if not (twist.any() and np.isfinite(twist).all()):
            return None
        readings = twist, self.attitude.inv().apply(twist)
        misfits = [np.linalg.norm(reading - self.velocity, axis=1).mean() for reading in readings]
        if min(misfits) > _TWIST_WITHIN + _TWIST_SHARE_WITHIN * np.linalg.norm(self.velocity, axis=1).mean():
            return None
        return replace(self, velocity=readings[int(np.argmin(misfits))])

    def at(self, stamps: np.ndarray) -> Reference:
        """Interpolated to other stamps."""
        attitude = Rotation.from_quat(interpolate(stamps, self.stamp, self.orientation))
        position, velocity = (interpolate(stamps, self.stamp, values) for values in (self.position, self.velocity))
        return Reference(stamps, position, attitude.as_quat(), velocity)

    def covers(self, stamps: np.ndarray) -> np.ndarray:
        """Which stamps lie between two poses that are close enough to interpolate."""
        return are_covered(stamps, self.stamp, longest_step(self.stamp))


def usual_step(stamps: np.ndarray) -> float:
    return float(np.median(np.diff(stamps)))


def longest_step(stamps: np.ndarray) -> float:
    """A longer one is a hole."""
    return max(_SHORTEST_HOLE, _STEPS_OF_A_HOLE * usual_step(stamps))


def difference_span(stamps: np.ndarray) -> float:
    """It ends on other poses on both sides, so that nothing is interpolated in an even stream."""
    step = usual_step(stamps)
    return 2 * step * max(1, round(_DIFFERENCE_SPAN / 2 / step))


def are_covered(wanted: np.ndarray, stamps: np.ndarray, longest: float) -> np.ndarray:
    """Which of `wanted` lie on one of the stamps, or between two that are at most `longest` apart."""
    after = stamps.searchsorted(wanted).clip(1, len(stamps) - 1)
    is_close = (stamps[after] - stamps[after - 1] <= longest) | (stamps[after] == wanted)
    return is_close & (wanted >= stamps[0]) & (wanted <= stamps[-1])


def interpolate(wanted: np.ndarray, stamps: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.column_stack([np.interp(wanted, stamps, column) for column in values.T])
