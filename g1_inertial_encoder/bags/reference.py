"""A path to compare with or to learn from."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from g1_inertial_encoder.core.block import Block
from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.core.rotations import without_flips

DIFFERENCE_SPAN = 0.04  # s over which positions are differenced; shorter spans amplify motion capture's jitter
LONGEST_HOLE = 0.3  # s


@dataclass
class Reference(Block):
    """Poses of one link in a level frame, with rising stamps."""

    stamp: np.ndarray  # (n,) s
    position: np.ndarray  # (n, 3) m
    orientation: np.ndarray  # (n, 4) x y z w, without flips of sign
    velocity: np.ndarray  # (n, 3) m/s in the link's own frame

    @classmethod
    def of(
        cls, stamp: np.ndarray, position: np.ndarray, quaternion: np.ndarray, twist: np.ndarray | None = None
    ) -> Reference:
        """From raw poses, of which damaged and disordered ones are dropped.

        Sources disagree on a twist's frame, and many leave it empty. It is used in the frame in which it agrees with
        the positions; otherwise these are differenced.
        """
        with np.errstate(all="ignore"):
            norm = np.linalg.norm(quaternion, axis=1)
        rows = np.flatnonzero(np.isfinite(stamp) & (abs(position) < 1e8).all(axis=1) & (abs(norm - 1) < 0.1))
        rows = rows[np.unique(stamp[rows], return_index=True)[1]]
        if len(rows) < 2:
            raise InputError("the reference has fewer than two valid poses; check its positions and quaternions")
        stamp, position, quaternion = stamp[rows], position[rows], without_flips(quaternion[rows] / norm[rows, None])

        to_link = Rotation.from_quat(quaternion).inv()
        start, stop = (np.clip(stamp + side * DIFFERENCE_SPAN / 2, stamp[0], stamp[-1]) for side in (-1, 1))
        travel = interpolate(stop, stamp, position) - interpolate(start, stamp, position)
        velocity = to_link.apply(travel / (stop - start)[:, None])
        if twist is not None and twist[rows].any() and np.isfinite(twist[rows]).all():
            readings = twist[rows], to_link.apply(twist[rows])
            misfits = [np.linalg.norm(reading - velocity, axis=1).mean() for reading in readings]
            if min(misfits) < 0.02 + 0.3 * np.linalg.norm(velocity, axis=1).mean():
                velocity = readings[int(np.argmin(misfits))]
        return cls(stamp, position, quaternion, velocity)

    def at(self, stamps: np.ndarray) -> Reference:
        """Interpolated to other stamps."""
        attitude = Rotation.from_quat(interpolate(stamps, self.stamp, self.orientation))
        position, velocity = (interpolate(stamps, self.stamp, values) for values in (self.position, self.velocity))
        return Reference(stamps, position, attitude.as_quat(), velocity)

    def covers(self, stamps: np.ndarray) -> np.ndarray:
        """Which stamps lie between two poses that are close enough to interpolate."""
        after = self.stamp.searchsorted(stamps).clip(1, len(self) - 1)
        longest = max(LONGEST_HOLE, 3 * float(np.median(np.diff(self.stamp))))
        close = self.stamp[after] - self.stamp[after - 1] <= longest
        return close & (stamps >= self.stamp[0]) & (stamps <= self.stamp[-1])


def interpolate(wanted: np.ndarray, stamps: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.column_stack([np.interp(wanted, stamps, column) for column in values.T])


def read_tum(path: Path) -> Reference:
    """A file with the lines `stamp x y z qx qy qz qw`."""
    remedy = "give lines of 'stamp x y z qx qy qz qw', with spaces between and # before comments"
    try:
        lines = [line for line in path.read_text("utf-8-sig").splitlines() if line.partition("#")[0].strip()]
        table = np.loadtxt(lines, ndmin=2) if lines else np.empty((0, 0))
    except ValueError as error:
        raise InputError(f"{path} is not a TUM file ({str(error).partition(';')[0]}); {remedy}") from error
    if table.shape[1] != 8:
        raise InputError(f"{path} has {table.shape[1]} columns, not 8; {remedy}")
    if np.nanmedian(table[:, 0]) > 1e11:
        raise InputError(f"{path} has stamps such as {table[0, 0]:.0f}, which are not seconds; convert them")
    return Reference.of(table[:, 0], table[:, 1:4], table[:, 4:])
