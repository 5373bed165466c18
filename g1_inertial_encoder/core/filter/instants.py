"""The samples at which a state is worked out."""

from __future__ import annotations

from bisect import bisect
from dataclasses import dataclass

import numpy as np

from g1_inertial_encoder.core.block import Block
from g1_inertial_encoder.core.encoder.frames import begins_period, mean_forces
from g1_inertial_encoder.core.encoder.legs import LegFrames
from g1_inertial_encoder.core.strapdown import InertialTrack

_EVERY_SAMPLE = 1e6  # Hz


@dataclass
class Instants(Block):
    """The first fields are those of the sample, and the next two those of the newest frame."""

    time: np.ndarray
    stamp: np.ndarray
    gyro: np.ndarray
    rotation: np.ndarray
    integrals: np.ndarray
    force: np.ndarray
    contact: np.ndarray
    is_due: np.ndarray  # whether the state is published


class Timetable:
    """Whatever the rate, every frame is an instant, so that the rate does not change the path."""

    def __init__(self, first: LegFrames, rate: float) -> None:
        self._rate = min(rate, _EVERY_SAMPLE)
        columns = first.time, first.stamp, first.gyro, first.rotation, first.integrals, first.force, first.contact
        self.first = Instants(*columns, np.ones(1, bool))
        # Of the newest frame
        self._time, self._integrals, self._force = first.time, first.integrals, first.force

    def instants(
        self, track: InertialTrack, times: np.ndarray, frame_rows: list[int], contact: np.ndarray
    ) -> Instants | None:
        """The frames of a Stretch, and any other samples that are due.

        `contact` has a row for the frame before, and then one for each of these frames, or none for any.
        """
        is_due = begins_period(times, self._rate)
        rows = sorted({*frame_rows, *is_due.nonzero()[0].tolist()})
        if not rows:
            return None
        forces = self._forces(track, _index(frame_rows)) if frame_rows else self._force
        newest = _index([bisect(frame_rows, row) for row in rows])
        contact = contact[newest] if len(contact) == len(forces) else contact[-1:].repeat(len(rows), axis=0)
        at = _index(rows)
        sampled = track.time[at], track.stamp[at], track.gyro[at], track.rotation[at], track.integrals[at]
        return Instants(*sampled, forces[newest], contact, is_due[at])

    def _forces(self, track: InertialTrack, frames: slice | list[int]) -> np.ndarray:
        """Of the frame before, and then of these."""
        time = np.concatenate([self._time, track.time[frames]])
        integrals = np.concatenate([self._integrals, track.integrals[frames]])
        forces = np.concatenate([self._force, mean_forces(time, integrals)])
        self._time, self._integrals, self._force = time[-1:], integrals[-1:], forces[-1:]
        return forces


def _index(rows: list[int]) -> slice | list[int]:
    """A node has one row at a time, and a slice is much cheaper than a list."""
    return slice(rows[0], rows[0] + 1) if len(rows) == 1 else rows
