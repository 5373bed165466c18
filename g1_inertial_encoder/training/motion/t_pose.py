"""Which way is up in a BVH file, and how each site's axes lie on the joint that carries it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from g1_inertial_encoder.core.rotations import EYE, nearest_rotation
from g1_inertial_encoder.training.motion.skeleton import ANKLES, ELBOWS, HEAD, HIPS, KNEES, ROOT, SHOULDERS, WRISTS

CARRIERS = [ROOT, HEAD, *(joints[side] for side in (0, 1) for joints in (SHOULDERS, ELBOWS, HIPS, KNEES, ANKLES))]
_FORWARD, _LEFT, _UP = EYE
_STRAIGHT = 0.8  # the cosine between a leg and the way down
_SECOND_AXIS, _TIE_BREAK = 1e-3, 0.02  # weights: against the first axis; against the bend of a knee or an elbow
_FLATTEST_SHARE = 0.3  # of the frames, in which a foot is slowest


class TPose(NamedTuple):
    world: np.ndarray  # (3, 3) forward, left and up as columns, on the file's axes
    sites: np.ndarray  # (12, 3, 3) the same for each site, on its carrier's axes


def by_rest_pose(rest: np.ndarray) -> TPose | None:
    """None unless the skeleton stands upright with all its angles at zero."""
    up, left = _nearest_axis(rest[HEAD] - rest[ROOT]), _nearest_axis(rest[HIPS[0]] - rest[HIPS[1]])
    world = np.column_stack([np.cross(left, up), left, up])
    rest = rest @ world
    if np.linalg.det(world) < 0.5 or (_unit(rest[HIPS] - rest[ANKLES]) @ _UP < _STRAIGHT).any():
        return None
    sites = [EYE, EYE]
    for side, outward in enumerate((_LEFT, -_LEFT)):
        upper_arm, forearm, thigh, shin = _bones(rest, side)
        sites += [_turn(outward, upper_arm), _turn(outward, forearm), _turn(-_UP, thigh), _turn(-_UP, shin)]
        sites.append(_turn(-_UP, (thigh + shin) * [0, 1, 1]))  # legs that point outward roll the feet with them
    return TPose(world, world @ sites)


def by_motion(rotations: np.ndarray, positions: np.ndarray) -> TPose:
    """For a skeleton whose zero pose means nothing, such as one with every bone along x. It must mostly be upright.

    A limb's site has one axis along its bone, and another along the hinge of its knee or elbow.
    """
    joints = positions.swapaxes(0, 1)
    up = _nearest_axis(_unit(joints[HEAD] - joints[ANKLES].mean(axis=0)).mean(axis=0))
    left, ups = _unit(joints[HIPS[0]] - joints[HIPS[1]]), np.tile(up, (len(positions), 1))
    forward = np.cross(left, up)
    seen = [((_LEFT, left), (_UP, ups)), ((_UP, ups), (_LEFT, _unit(joints[SHOULDERS[0]] - joints[SHOULDERS[1]])))]
    for side, sign in enumerate((1, -1)):
        upper_arm, forearm, thigh, shin = map(_unit, _bones(joints, side))
        elbow = sign * np.cross(forearm + _TIE_BREAK * forward, upper_arm)
        knee = np.cross(thigh, shin) + _TIE_BREAK * left
        speeds = np.linalg.norm(np.diff(joints[ANKLES[side]], axis=0, append=joints[ANKLES[side], :1]), axis=1)
        is_flat = (speeds <= np.quantile(speeds, _FLATTEST_SHARE))[:, None]
        seen += [((_LEFT, sign * bone), (_UP, elbow)) for bone in (upper_arm, forearm)]
        seen += [((_UP, -bone), (_LEFT, knee)) for bone in (thigh, shin)]
        seen.append(((_UP, is_flat * ups), (_LEFT, is_flat * left)))

    sites = []
    for carrier, pairs in zip(CARRIERS, seen):
        first, second = (
            np.outer(_unit(np.einsum("nij,ni->j", rotations[:, carrier], vectors)), axis) for axis, vectors in pairs
        )
        sites.append(nearest_rotation(first + _SECOND_AXIS * second))
    level = np.roll(abs(up), 1)
    return TPose(np.column_stack([level, np.cross(up, level), up]), np.array(sites))


def _bones(joints: np.ndarray, side: int) -> list[np.ndarray]:
    """Upper arm, forearm, thigh and shin."""
    ends = (SHOULDERS, ELBOWS), (ELBOWS, WRISTS), (HIPS, KNEES), (KNEES, ANKLES)
    return [joints[outer[side]] - joints[inner[side]] for inner, outer in ends]


def _nearest_axis(vector: np.ndarray) -> np.ndarray:
    return np.sign(vector) * EYE[np.abs(vector).argmax()]


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-12)


def _turn(start: np.ndarray, bone: np.ndarray) -> np.ndarray:
    """The smallest rotation that takes the unit vector `start` along `bone`."""
    end = _unit(bone)
    return EYE + 2 * np.outer(end, start) - np.outer(start + end, start + end) / (1 + start @ end)
