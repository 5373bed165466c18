"""The few rotation formulas of the hot path, where scipy's cost per call is too high."""

from __future__ import annotations

import numpy as np
import pinocchio as pin

EYE, _ORIGIN = np.eye(3), np.zeros(3)
_SKEW = np.cross(EYE[None], EYE[:, None]).reshape(3, 9)
_FEW, _LIVE_BLOCK = 16, 400
_UNIT_WITHIN = 0.1
_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])


def skew(vectors: np.ndarray) -> np.ndarray:
    """(..., 3) -> (..., 3, 3), such that skew(a) @ b is the cross product of a and b."""
    return (vectors @ _SKEW).reshape(*vectors.shape, 3)


def cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Of (..., 3, n) columns."""
    return a[..., _NEXT, :] * b[..., _LAST, :] - a[..., _LAST, :] * b[..., _NEXT, :]


def exp(rotation_vectors: np.ndarray) -> np.ndarray:
    """(..., 3) -> (..., 3, 3)."""
    vectors = rotation_vectors.reshape(-1, 3)
    if len(vectors) <= _LIVE_BLOCK:
        return np.array(list(map(pin.exp3, vectors))).reshape(*rotation_vectors.shape, 3)
    from scipy.spatial.transform import Rotation  # faster for many, but 35 MB that a node can do without

    return Rotation.from_rotvec(vectors).as_matrix().reshape(*rotation_vectors.shape, 3)


def is_unit(quaternions: np.ndarray) -> np.ndarray:
    """Of (..., 4): whether each is a rotation, if only to the two digits that someone has typed."""
    return abs((quaternions * quaternions).sum(axis=-1) - 1) < _UNIT_WITHIN


def small_turns(rotations: np.ndarray) -> np.ndarray:
    """(..., 3, 3) -> (..., 3): the rotation vectors, to second order."""
    return 0.5 * rotations.reshape(*rotations.shape[:-2], 9) @ _SKEW.T


def nearest_rotation(moments: np.ndarray) -> np.ndarray:
    """For the sum of the outer products of vectors a and b, the rotation that best takes each b to its a."""
    left, _, right = np.linalg.svd(moments)
    return left * [1, 1, np.linalg.det(left @ right)] @ right


def chain(steps: np.ndarray) -> np.ndarray:
    """The running product of (n, ..., 3, 3) rotations, in place and in few array operations."""
    if len(steps) > _FEW:  # by pairs, which takes 2 n products and not n log2(n)
        steps[1::2] = chain(steps[:-1:2] @ steps[1::2])
        steps[2::2] = steps[1:-1:2] @ steps[2::2]
        return steps
    reach = 1
    while reach < len(steps):
        steps[reach:] = steps[:-reach] @ steps[reach:]
        reach *= 2
    return steps


def to_matrix(quaternion: np.ndarray) -> np.ndarray:
    return pin.XYZQUATToSE3(np.concatenate([_ORIGIN, quaternion / np.sqrt(quaternion @ quaternion)])).rotation.copy()


def to_quaternions(matrices: np.ndarray) -> np.ndarray:
    # Not through pin.Quaternion, whose constructor leaks 80 bytes a call.
    return np.array([pin.SE3ToXYZQUAT(pin.SE3(matrix, _ORIGIN)) for matrix in matrices])[:, 3:]


def level_axes(axes: np.ndarray, up: np.ndarray) -> np.ndarray:
    """Rows forward, left and up of the frame that the shortest turn makes of the columns `axes` to stand them `up`.

    Unlike a projected forward axis, this heading stays defined for a body that lies on its face or back.
    """
    forward, _, top = axes.T
    forward = forward - (forward @ up) / max(1 + top @ up, 1e-3) * (top + up)
    left = skew(up) @ forward
    left /= np.sqrt(left @ left)
    return np.array([skew(left) @ up, left, up])


def without_flips(quaternions: np.ndarray) -> np.ndarray:
    """The same (n, 4) rotations, each with the sign that lies nearer to the one before, so that they interpolate."""
    flips = np.where((quaternions[1:] * quaternions[:-1]).sum(axis=1) < 0, -1.0, 1.0)
    return quaternions * np.r_[1.0, flips.cumprod()][:, None]
