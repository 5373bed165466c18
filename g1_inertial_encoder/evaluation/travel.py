"""How far a path goes, and where it ends: what a tape measure can check."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from g1_inertial_encoder.bags.references.reference import Reference
from g1_inertial_encoder.core.rotations import EYE, level_axes
from g1_inertial_encoder.evaluation.timeline import Timeline
from g1_inertial_encoder.evaluation.track import Track

_STRIDE = 1.0  # s between the points from which distance is summed, so that sway does not count as travel
_LONGEST_BRIDGE = 0.5  # s; the way across a longer gap is not known


class Travel(NamedTuple):
    distance: float  # m
    ahead: float  # m from the start to the end, on the level axes that the robot had at the start
    left: float
    up: float
    offset: float  # m over the ground
    heading: float  # degrees to the left

    def in_words(self) -> str:
        return (
            f"It walked {self.distance:.2f} m, and ended {self.offset:.2f} m from its start ({self.ahead:+.2f} ahead, "
            f"{self.left:+.2f} left, {self.up:+.2f} up), turned by {self.heading:+.1f}°."
        )


def travel_of(track: Track, timeline: Timeline, forward: np.ndarray) -> Travel:
    """`forward` is the direction of walking in the base frame. After a restart, the start is that of the last lap."""
    lap, upright = track[timeline.last_lap], np.column_stack([forward, np.cross(EYE[2], forward), EYE[2]])
    first, last = (
        level_axes(Rotation.from_quat(lap.orientation[row]).as_matrix() @ upright, EYE[2]) for row in (0, -1)
    )
    ahead, left, up = (first @ (lap.position[-1] - lap.position[0])).tolist()
    heading = math.degrees(math.atan2(first[1] @ last[0], first[0] @ last[0]))
    is_break = timeline.is_restart | (np.diff(track.stamp) > max(_LONGEST_BRIDGE, timeline.longest_step))
    return Travel(float(distance_along(track, is_break)[-1]), ahead, left, up, math.hypot(ahead, left), heading)


def distance_along(path: Track | Reference, is_break: np.ndarray) -> np.ndarray:
    """At each row. `is_break` marks the steps that do not count."""
    distances, total = [], 0.0
    for rows in np.split(np.arange(len(path)), np.flatnonzero(is_break) + 1):
        stamp, position = path.stamp[rows], path.position[rows]
        marks = np.unique([0, *stamp.searchsorted(np.arange(stamp[0], stamp[-1], _STRIDE)), len(rows) - 1])
        legs = np.linalg.norm(np.diff(position[marks], axis=0), axis=1)
        distances.append(total + np.interp(stamp, stamp[marks], np.r_[0, legs.cumsum()]))
        total += legs.sum()
    return np.concatenate(distances)
