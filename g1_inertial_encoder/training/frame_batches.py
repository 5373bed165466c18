"""Batches for the two networks that read frames, cut from a pool of examples that is renewed as training goes on."""

from __future__ import annotations

from collections import deque
from typing import Any, Callable

import numpy as np

from g1_inertial_encoder.core.block import Block
from g1_inertial_encoder.core.body.g1 import G1_LEG_JOINTS
from g1_inertial_encoder.core.body.sites import FEET
from g1_inertial_encoder.core.encoder.frames import VECTORS

ROW_FRAMES = 160
_POOL_EXAMPLES = 4000
_USES_OF_A_FRAME = 6  # making a frame costs more than training on it

# A frame's vectors with left and right exchanged. Each link's left axis changes sign once more than other vectors.
FLIP = np.array([1, -1, 1], np.float32)
OTHER_SIDE = [4, 5, 6, 7, 0, 1, 2, 3, *range(8, VECTORS)]
MIRROR_SIGNS = np.outer(FLIP, [1, -1, 1, 1, 1, -1, 1, 1, 1, -1, 1, 1, 1]).astype(np.float32)
_TORQUE_SIGNS = np.array([-1 if "roll" in name or "yaw" in name else 1 for name in G1_LEG_JOINTS])


def mirrored_torques(leg_torques: np.ndarray) -> np.ndarray:
    return np.roll(leg_torques, len(G1_LEG_JOINTS) // 2, axis=1) * _TORQUE_SIGNS


def feet_of(site_poses: np.ndarray) -> np.ndarray:
    """(n, 3, 8) as Body.feet_poses gives them."""
    return np.concatenate([site_poses[:, foot] for foot in FEET], axis=2)


class FrameBatches:
    def __init__(self, draw: Callable[[], Any], rows: int, rng: np.random.Generator) -> None:
        """`draw` gives a Block with the field `is_real` and the method `mirrored`."""
        self._draw, self._rows, self._rng = draw, rows, rng
        self._pool: deque[Any] = deque(maxlen=_POOL_EXAMPLES)
        self._owed = 10.0 * rows * ROW_FRAMES  # frames to make before the next batch

    def next(self) -> Block:
        """Every field is (rows, ROW_FRAMES, ...). A short example is padded with its last frame."""
        self._owed += self._rows * ROW_FRAMES / _USES_OF_A_FRAME
        while self._owed > 0:
            self._pool.append(self._draw())
            self._owed -= len(self._pool[-1])
        rng, pieces = self._rng, []
        for index in rng.integers(len(self._pool), size=self._rows):
            example = self._pool[index]
            frames = rng.integers(max(len(example) - ROW_FRAMES, 0) + 1) + np.arange(ROW_FRAMES)
            piece = example[np.minimum(frames, len(example) - 1)]
            piece.is_real[frames >= len(example)] = 0
            pieces.append(piece.mirrored() if rng.random() < 0.5 else piece)
        return type(pieces[0])(*map(np.stack, zip(*(vars(piece).values() for piece in pieces))))
