"""Batches cut from a pool of examples that is renewed as training goes on."""

from __future__ import annotations

from collections import deque
from dataclasses import replace
from typing import Callable

import numpy as np

from g1_inertial_encoder.core.body.sites import SITES
from g1_inertial_encoder.core.encoder.transport import RATE
from g1_inertial_encoder.training.examples import Example

ROW_TOKENS = 48
_POOL_EXAMPLES = 1500
_USES_OF_A_TOKEN = 7  # making a token costs more than training on it
_OTHER_SIDE = [SITES.index(site.replace("left", "?").replace("right", "left").replace("?", "right")) for site in SITES]
_UPPER_BODY = np.array([site == "head" or "arm" in site for site in SITES])
_FLIP = np.array([1, -1, 1], np.float32)


class Batches:
    def __init__(self, draw: Callable[[], Example], rows: int, rng: np.random.Generator, mirrors: bool = True) -> None:
        self._draw, self._rows, self._rng, self._mirrors = draw, rows, rng, mirrors
        self._pool: deque[Example] = deque(maxlen=_POOL_EXAMPLES)
        self._owed = 20.0 * rows * ROW_TOKENS  # tokens to make before the next batch

    def next(self) -> Example:
        """Every field is (rows, ROW_TOKENS, ...). Short examples lie end to end in a row; `history` parts them."""
        self._owed += self._rows * ROW_TOKENS / _USES_OF_A_TOKEN
        while self._owed > 0:
            self._pool.append(self._draw())
            self._owed -= len(self._pool[-1])
        ends = np.cumsum([len(example) for example in self._pool])
        pieces, filled = [], 0
        while filled < self._rows * ROW_TOKENS:
            example = self._pool[ends.searchsorted(self._rng.integers(ends[-1]), side="right")]
            length = min(len(example), ROW_TOKENS - filled % ROW_TOKENS)
            start = int(self._rng.integers(len(example) - length + 1))
            pieces.append(self._augmented(example.part(start, length)))
            filled += length
        return Example(*[x.reshape(self._rows, ROW_TOKENS, *x.shape[1:]) for x in vars(Example.join(pieces)).values()])

    def _augmented(self, piece: Example) -> Example:
        rng, chance = self._rng, self._rng.random()
        if piece.known[0, 0] and chance < 0.05:
            piece = replace(piece, present=piece.present * ~_UPPER_BODY)
        elif piece.known[0, 0] and chance < 0.08:
            piece = replace(piece, present=piece.present * np.r_[True, rng.random(len(SITES) - 1) > 0.25])
        return mirrored(piece) if self._mirrors and rng.random() < 0.5 else piece


def mirrored(example: Example) -> Example:
    """Left and right exchanged. Rates, and each site's left axis, change sign once more than other vectors."""
    signs = np.outer(_FLIP, np.array([1, -1, 1, 1, 1, -1, 1], np.float32))[..., None]
    return replace(
        example,
        token=example.token[..., _OTHER_SIDE] * signs,
        level=example.level * np.outer(_FLIP, _FLIP),
        present=example.present[:, _OTHER_SIDE],
        velocity=example.velocity * _FLIP,
        gyro_bias=example.gyro_bias * -_FLIP,
        displacement=example.displacement * _FLIP,
        site_velocity=example.site_velocity[..., _OTHER_SIDE] * _FLIP[:, None],
        clean_imu=example.clean_imu[..., _OTHER_SIDE] * signs[:, RATE:],
    )
