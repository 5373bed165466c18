"""Tokens: 125 ms of every site, pooled by timestamp, so that the sample rate leaves no mark."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from g1_inertial_encoder.core.encoder.transport import AXES, FORCE
from g1_inertial_encoder.core.encoder.up_tracker import UpTracker
from g1_inertial_encoder.core.rotations import level_axes

TOKEN_SPAN = 0.125
KNOTS = 8
KNOT_SPAN = TOKEN_SPAN / KNOTS
_CORNERS = KNOT_SPAN * np.arange(KNOTS + 2)  # of the triangles, from the token's start


@dataclass
class Token:
    values: np.ndarray  # (knots, 3, channels, 12) on level axes that head where the pelvis does
    level: np.ndarray  # (3, 3) from the gyro frame to those axes
    weights: np.ndarray  # (knots, samples) that made the values


def pooling_weights(time: np.ndarray) -> np.ndarray:
    """(knots, n) weights that average the line through the samples under each knot's triangle.

    `time` counts from the token's start and must reach past the triangles on both sides. Each sample counts for
    the time that it covers, so the weights of a knot sum to 1 even where no sample falls under its triangle.
    """
    ramps = np.maximum(time - _CORNERS[:, None], 0.0)
    cubes = ramps * ramps * ramps
    twice_integrated = (cubes[2:] - 2 * cubes[1:-1] + cubes[:-2]) / (6 * KNOT_SPAN**2)
    shares = np.zeros((KNOTS, len(time) + 1))
    shares[:, 1:-1] = (twice_integrated[:, 1:] - twice_integrated[:, :-1]) / (time[1:] - time[:-1])
    shares[:, -1] = 1.0
    return shares[:, 1:] - shares[:, :-1]


class Tokenizer:
    """Cuts one unbroken stream into tokens. The last triangle of a token overlaps the first of the next."""

    def __init__(self, start: float, up: np.ndarray | None = None) -> None:
        self.count = 0
        self._start = start
        self._tracker, self.up = UpTracker(up), up

    def start_of(self, count: int) -> float:
        """Of the token with this count, from 1."""
        return self._start + (count - 1) * TOKEN_SPAN

    def end_of(self, count: int) -> float:
        """Of its last triangle."""
        return self.start_of(count) + TOKEN_SPAN + KNOT_SPAN

    def rows(self, time: np.ndarray) -> slice:
        """The samples that the next token needs. The slice ends past `time` while some are still to come."""
        first, last = time.searchsorted((self.start_of(self.count + 1), self.end_of(self.count + 1)), side="right")
        return slice(first - 1, last + 1)

    def pool(self, time: np.ndarray, motion: np.ndarray) -> Token:
        """The next token, from its `rows` of the transported motion."""
        weights = pooling_weights(time - self.start_of(self.count + 1))
        pooled = (weights @ motion.reshape(len(time), -1)).reshape(KNOTS, *motion.shape[1:])
        self.up = self._tracker.update(pooled[:, :, FORCE, 0].sum(axis=0) / KNOTS)
        level = level_axes(pooled[-1, :, AXES, 0], self.up)
        self.count += 1
        return Token((level @ pooled.reshape(KNOTS, 3, -1)).reshape(pooled.shape), level, weights)
