"""Tracking glitches: steps between frames that are unlike the steps around them."""

from __future__ import annotations

from typing import TypeVar

import numpy as np
from scipy.ndimage import binary_dilation, median_filter
from scipy.spatial.transform import Rotation

from g1_inertial_encoder.core.body.sites import FEET
from g1_inertial_encoder.training.motion.clips import SHINS, HumanMotion, RobotMotion
from g1_inertial_encoder.training.motion.rotations import length, turn_between

Motion = TypeVar("Motion", HumanMotion, RobotMotion)

SHORTEST_PART = 1.0  # s
FASTEST_JOINT = 25.0  # rad/s
_LARGEST_TWIST = 1.3  # rad between shin and foot
_PELVIS_STRICTNESS = 3  # the pelvis moves more smoothly than a limb


def runs(mask: np.ndarray) -> list[slice]:
    """The stretches in which a mask is true."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return [slice(start, stop) for start, stop in edges.reshape(-1, 2)]


def cut(motion: Motion, bad_steps: np.ndarray) -> list[Motion]:
    """The parts between the bad steps, of which there is one fewer than frames, and their neighbours."""
    good = runs(~binary_dilation(bad_steps, iterations=max(1, round(0.05 * motion.fps))))
    return [motion[run.start : run.stop + 1] for run in good if run.stop - run.start >= SHORTEST_PART * motion.fps]


def cut_at_glitches(motion: Motion) -> list[Motion]:
    if len(motion) <= max(4, SHORTEST_PART * motion.fps):
        return []
    if isinstance(motion, HumanMotion):
        return cut(motion, _jumps(motion.rotations, motion.positions, motion.fps) | _twisted_ankles(motion)[1:])
    pelvis = Rotation.from_quat(motion.orientation).as_matrix()
    steps = np.diff(motion.joints, axis=0)
    jumps = (np.abs(_surprise(steps)) > 0.05 + 6 / motion.fps) | (np.abs(steps) > FASTEST_JOINT / motion.fps)
    return cut(motion, jumps.any(1) | _jumps(pelvis[:, None], motion.position[:, None], motion.fps))


def _jumps(rotations: np.ndarray, positions: np.ndarray, fps: float) -> np.ndarray:
    """Of sites with the pelvis first. At a low rate, true motion also changes more from step to step."""
    turns = length(_surprise(turn_between(rotations[:-1], rotations[1:]))) / (0.15 + 10 / fps)
    moves = length(_surprise(np.diff(positions, axis=0))) / (0.02 + 3 / fps)
    excess = np.maximum(turns, moves)
    excess[:, 0] *= _PELVIS_STRICTNESS
    return (excess > 1).any(1)


def _twisted_ankles(motion: HumanMotion) -> np.ndarray:
    """Swapped markers can leave a foot turned the wrong way for a whole take."""
    left = motion.rotations[..., 1]
    return ((left[:, FEET] * left[:, SHINS]).sum(-1) < np.cos(_LARGEST_TWIST)).any(1)


def _surprise(steps: np.ndarray) -> np.ndarray:
    columns = steps.reshape(len(steps), -1).T  # scipy's median is several times faster in one dimension
    return steps - np.stack([median_filter(column, 5, mode="mirror") for column in columns], 1).reshape(steps.shape)
