"""What a Unitree CSV file does not state, but physics shows: the order of its quaternions, and its rate."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from g1_inertial_encoder.core.strapdown import GRAVITY
from g1_inertial_encoder.training.motion.clips import RobotMotion
from g1_inertial_encoder.training.motion.footing import g1_feet

_MOST_FRAMES = 3000
_UPSIDE_DOWN = 0.3  # m/s of the standing foot's speed that being upside down is as bad as
_SMOOTHING = 1.5  # frames
_LIFTED = 0.03  # m of one foot above the other
_FEWEST_FRAMES, _LEAST_CORRELATION = 40, 0.5
_CREEP, _SHORTEST_SWING, _FEWEST_SWINGS = 0.001, 0.1, 4  # m in a frame; m
_USUAL_SWING, _USUAL_FALLING = 0.42, 1.45  # s; times slower than the pendulum, as the hips and ankles hold against it
_SLOWED = 1.45


def with_likelier_order(motion: RobotMotion) -> RobotMotion:
    """MuJoCo writes w first. Read in the wrong order, the robot is seldom upright, and its standing foot slides."""
    other = replace(motion, orientation=np.roll(motion.orientation, -1, axis=1))
    return other if len(motion) > 1 and _oddness(other) < 0.5 * _oddness(motion) else motion


def seems_slowed(motion: RobotMotion) -> bool:
    """Whether it looks like slow motion at its stated rate. Gaits differ, so a small error goes unnoticed."""
    motion = motion[:_MOST_FRAMES]
    feet = g1_feet(motion).positions
    cues = [cue for cue in (_slowness_of_falling(motion, feet), _slowness_of_swings(motion.fps, feet)) if cue]
    return bool(cues) and np.prod(cues) ** (1 / len(cues)) > _SLOWED


def _slowness_of_swings(fps: float, feet: np.ndarray) -> float | None:
    steps, seconds = np.linalg.norm(np.diff(feet, axis=0), axis=2), []
    for own, other in (steps.T, steps.T[::-1]):
        swings = np.flatnonzero(np.diff(own > 2 * other + _CREEP, prepend=False, append=False)).reshape(-1, 2)
        seconds += [(stop - start) / fps for start, stop in swings if own[start:stop].sum() > _SHORTEST_SWING]
    return float(np.median(seconds)) / _USUAL_SWING if len(seconds) >= _FEWEST_SWINGS else None


def _slowness_of_falling(motion: RobotMotion, feet: np.ndarray) -> float | None:
    """On one foot, a body falls sideways like an inverted pendulum, and gravity sets the pace of that."""
    lower = feet[np.arange(len(feet)), feet[:, :, 2].argmin(axis=1)]
    is_single = abs(feet[:, 0, 2] - feet[:, 1, 2]) > _LIFTED
    if is_single.sum() < _FEWEST_FRAMES:
        return None
    pelvis = gaussian_filter1d(motion.position, _SMOOTHING, axis=0)
    bend, leg = np.gradient(np.gradient(pelvis, axis=0), axis=0), pelvis - lower
    left = Rotation.from_quat(motion.orientation).apply([0, 1, 0])[:, :2]
    falling = (GRAVITY * (leg[:, :2] * left).sum(axis=1) / leg[:, 2].clip(min=0.3))[is_single]
    seen = (bend[:, :2] * left).sum(axis=1)[is_single]
    if falling @ seen <= _LEAST_CORRELATION * np.linalg.norm(falling) * np.linalg.norm(seen):
        return None
    return float(np.sqrt((falling @ falling) / (falling @ seen))) / (_USUAL_FALLING * motion.fps)


def _oddness(motion: RobotMotion) -> float:
    motion = motion[:_MOST_FRAMES]
    speeds = motion.fps * np.linalg.norm(np.diff(g1_feet(motion).positions, axis=0), axis=2).min(axis=1)
    upright = Rotation.from_quat(motion.orientation).apply([0, 0, 1])[:, 2]
    return float(np.median(speeds) + _UPSIDE_DOWN * (1 - upright.mean()) / 2)
