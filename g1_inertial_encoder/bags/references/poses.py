"""A reference's poses as its source gave them, on its own clock and axes and in its own unit."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from g1_inertial_encoder.bags.references.reference import usual_step
from g1_inertial_encoder.core.block import Block
from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.core.rotations import is_unit, without_flips

_FARTHEST = 1e8
_FROZEN_REPEATS, _FEWEST_LEFT = 2.5, 10  # times the usual number of equal poses in a row; poses
_SPIKE, _SPIKE_ACCELERATION = 0.02, 50.0  # m off the line through both neighbours; m/s² that explain more
_TURN_SPIKE, _FASTEST_TURN = 0.1, 15.0  # rad from one pose to the next; rad/s that explain more


@dataclass
class Poses(Block):
    stamp: np.ndarray  # (n,) s
    position: np.ndarray  # (n, 3)
    quaternion: np.ndarray  # (n, 4) x y z w; zeros if the source has none
    twist: np.ndarray  # (n, 3) the linear one; zeros likewise

    @classmethod
    def of_table(cls, table: np.ndarray) -> Poses:
        """From rows of stamp, position, quaternion and perhaps a twist."""
        twist = table[:, 8:11] if table.shape[1] > 8 else np.zeros((len(table), 3))
        return cls(table[:, 0], table[:, 1:4], table[:, 4:8], twist)

    @property
    def attitude(self) -> Rotation:
        return Rotation.from_quat(self.quaternion)

    @property
    def has_attitude(self) -> bool:
        """Sources that have none give zeros, or the same placeholder while the position changes."""
        is_placeholder = (self.quaternion == [0, 0, 0, 1]).all() and np.ptp(self.position, axis=0).any()
        return bool(self.quaternion.any() and not is_placeholder)

    def valid(self) -> Poses:
        """In order, and without those that are damaged."""
        with np.errstate(all="ignore"):
            norm, has_rotation = np.linalg.norm(self.quaternion, axis=1), is_unit(self.quaternion)
        is_valid = np.isfinite(self.stamp) & (abs(self.position) < _FARTHEST).all(axis=1)
        rows = np.flatnonzero(is_valid & (has_rotation | (not norm.any())))
        rows = rows[np.unique(self.stamp[rows], return_index=True)[1]]
        if len(rows) < 2:
            raise InputError("the reference has fewer than two valid poses; check its positions and quaternions")
        return replace(self[rows], quaternion=without_flips(self.quaternion[rows] / norm[rows, None].clip(min=0.5)))

    def without_repeats(self) -> Poses:
        """A tracker that has lost its markers goes on sending one pose. A driver may also send every pose twice."""
        table = np.column_stack([self.position, self.quaternion])
        firsts = np.flatnonzero(np.r_[True, (table[1:] != table[:-1]).any(axis=1)])
        repeats = np.diff(firsts, append=len(self))
        fresh = firsts[repeats <= _FROZEN_REPEATS * np.median(repeats)]
        return self[fresh] if len(fresh) >= _FEWEST_LEFT else self  # or it is a simulator's, at perfect rest

    def without_spikes(self) -> Poses:
        """No robot jumps as a pose from confused markers does. The positions must be in metres."""
        steps = np.diff(self.stamp).clip(min=usual_step(self.stamp))
        slopes = np.diff(self.position, axis=0) / steps[:, None]
        earlier, later = steps[:-1], steps[1:]
        off_line = np.linalg.norm(np.diff(slopes, axis=0), axis=1) * earlier * later / (earlier + later)
        is_spike = np.r_[False, off_line > _SPIKE + _SPIKE_ACCELERATION * earlier * later / 2, False]
        turns = (self.attitude[:-1].inv() * self.attitude[1:]).magnitude()
        is_flip = turns > _TURN_SPIKE + _FASTEST_TURN * steps
        return self[~(is_spike | np.r_[is_flip, False] | np.r_[False, is_flip])].valid()
