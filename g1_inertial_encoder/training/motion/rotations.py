"""Operations on arrays of rotation matrices, without the checks that make scipy's conversions slow."""

from __future__ import annotations

import numpy as np


def rotate(rotations: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return np.einsum("...ij,...j->...i", rotations, vectors)


def turn_between(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The rotation vectors, in the world's axes, that take `start` to `end`."""
    turn = end @ start.swapaxes(-1, -2)
    axis = turn[..., [2, 0, 1], [1, 2, 0]] - turn[..., [1, 2, 0], [2, 0, 1]]
    twice_sine = np.maximum(length(axis), 1e-12)
    return axis * (np.arctan2(twice_sine, np.einsum("...ii", turn) - 1) / twice_sine)[..., None]


def upright_axes(left: np.ndarray, up: np.ndarray) -> np.ndarray:
    """The rotations whose z lies along `up` and whose y is nearest to `left`."""
    up, forward = up / length(up)[..., None], np.cross(left, up)
    forward /= length(forward)[..., None]
    return np.stack([forward, np.cross(up, forward), up], -1)


def length(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("...i,...i", vectors, vectors))
