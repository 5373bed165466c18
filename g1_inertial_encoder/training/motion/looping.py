"""Long runs made from short ones. A runner crosses a capture room in less than the 4 s that a caption covers."""

from __future__ import annotations

import numpy as np

from g1_inertial_encoder.training.motion.cleaning import clean, smooth
from g1_inertial_encoder.training.motion.clips import HumanMotion, RobotMotion
from g1_inertial_encoder.training.motion.glitches import cut_at_glitches
from g1_inertial_encoder.training.motion.retargeting import resample, retarget
from g1_inertial_encoder.training.motion.rotations import length, upright_axes

_FPS = 60.0
_STRIDES = range(33, 60)  # frames, from a sprint's 0.55 s
_SLOWEST = 1.8  # m/s
_LARGEST_MISMATCH = 0.07  # m, RMS over the sites, between a stride's first and last poses


def long_runs(human: HumanMotion, seconds: float = 8.0) -> list[HumanMotion | RobotMotion]:
    """The clip's most regular fast stride, repeated: clean, on the person and on the G1. Empty if it has none."""
    steps = length(np.diff(human.positions[:, 0, :2], axis=0)) * human.fps
    if (steps > _SLOWEST).sum() < 0.6 * human.fps:
        return []
    parts = [resample(part, _FPS) for part in cut_at_glitches(human)]
    strides = [found for part in parts for found in _strides(part)]
    mismatch, stride = min(strides, key=lambda found: found[0], default=(np.inf, human))
    if mismatch > _LARGEST_MISMATCH:
        return []
    repeated = _repeat(stride, seconds)
    return [*clean(repeated), *retarget(repeated)]


def _turns(motion: HumanMotion) -> np.ndarray:
    """The pelvis's headings, as rotations."""
    return upright_axes(motion.rotations[:, 0, :, 1], np.tile([0.0, 0.0, 1.0], (len(motion), 1)))


def _strides(motion: HumanMotion) -> list[tuple[float, HumanMotion]]:
    """For each duration, the fast stretch whose ends are most alike in pose and velocity, and their mismatch."""
    path, turns = motion.positions[:, :1] * [1, 1, 0], _turns(motion)
    states = np.hstack([motion.positions - path, 0.1 * _FPS * np.gradient(motion.positions, axis=0)]) @ turns
    knees_apart = states[:, 5, 0] - states[:, 10, 0]
    found = []
    for frames in (frames for frames in _STRIDES if frames < len(motion)):
        mismatch = np.sqrt((length(states[frames:] - states[:-frames]) ** 2).mean(1))
        mismatch[length(path[frames:] - path[:-frames])[:, 0] < _SLOWEST * frames / _FPS] = np.inf
        start = int(mismatch.argmin())
        if np.ptp(knees_apart[start : start + frames]) > 0.3:  # neither gliding nor hopping
            found.append((mismatch[start], motion[start : start + frames + 1]))
    return found


def _repeat(stride: HumanMotion, seconds: float) -> HumanMotion:
    """Each stride begins where the last ended. What the ends differ by is spread over the stride."""
    poses = np.concatenate([stride.rotations, stride.positions[..., None]], -1)
    first, last = _turns(stride)[[0, -1]]
    turn = last @ first.T
    shift = np.outer((stride.positions[-1, 0] - turn @ stride.positions[0, 0]) * [1, 1, 0], [0, 0, 0, 1])
    poses += np.linspace(0, 1, len(poses))[:, None, None, None] * (turn @ poses[0] + shift - poses[-1])
    copies = [poses[:-1]]
    while len(copies) * len(copies[0]) < seconds * _FPS:
        copies.append(turn @ copies[-1] + shift)
    poses = smooth(np.concatenate(copies), 0.015 * _FPS)
    return HumanMotion(_FPS, upright_axes(poses[..., 1], poses[..., 2]), poses[..., 3])
