"""Making captured motion fit to be differentiated into IMU signals: no glitches, and standing feet at rest."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from g1_inertial_encoder.core.body.sites import FEET
from g1_inertial_encoder.training.motion.clips import HumanMotion, RobotMotion
from g1_inertial_encoder.training.motion.folder import Clip
from g1_inertial_encoder.training.motion.footing import g1_feet, stand
from g1_inertial_encoder.training.motion.glitches import Motion, cut_at_glitches
from g1_inertial_encoder.training.motion.rotations import upright_axes
from g1_inertial_encoder.training.motion.stance import (
    HUMAN_SOLE,
    Feet,
    find_stance,
    level_soles,
    stop_slip,
    stop_wobble,
)

JITTER = 0.012  # s; what is quicker is the capture's noise


def read_clean(clip: Clip) -> list[HumanMotion] | list[RobotMotion]:
    """A file's usable parts. What `retarget` wrote is clean already."""
    motion = clip.read()
    if isinstance(motion, HumanMotion):
        return clean(motion)
    return [motion] if clip.retargeted else clean(motion)


def clean(motion: Motion) -> list[Motion]:
    """The usable parts, each a second or longer, at the motion's own rate."""
    if isinstance(motion, HumanMotion):
        return [_pin_human(part) for part in cut_at_glitches(motion)]
    return [pinned for part in cut_at_glitches(motion) for pinned in _pin_robot(part)]


def human_feet(motion: HumanMotion) -> Feet:
    return Feet(motion.fps, HUMAN_SOLE, motion.rotations[:, FEET], motion.positions[:, FEET])


def smooth(values: np.ndarray, frames: float) -> np.ndarray:
    """A Gaussian blur along time that keeps the velocity at both ends."""
    margin = int(4 * frames) + 1
    padded = np.pad(values, [(margin, margin)] + [(0, 0)] * (values.ndim - 1), "reflect", reflect_type="odd")
    return gaussian_filter1d(padded, frames, axis=0)[margin:-margin]


def pin_feet(feet: Feet, pelvis: np.ndarray) -> tuple[Feet, np.ndarray]:
    """The feet at rest wherever they stand, and where that is."""
    stance = find_stance(feet, pelvis)
    return stop_slip(stop_wobble(level_soles(feet, stance), stance), stance), stance


def _pin_human(motion: HumanMotion) -> HumanMotion:
    rotations, positions = motion.rotations.copy(), motion.positions.copy()
    if motion.fps >= 50:  # slower clips cannot hold jitter apart from motion
        rotations, positions = (smooth(values, JITTER * motion.fps) for values in (rotations, positions))
        rotations = upright_axes(rotations[..., 1], rotations[..., 2])
    feet, _ = pin_feet(human_feet(HumanMotion(motion.fps, rotations, positions)), positions[:, 0])
    rotations[:, FEET], positions[:, FEET] = feet.rotations, feet.positions
    return HumanMotion(motion.fps, rotations, positions)


def _pin_robot(motion: RobotMotion) -> list[RobotMotion]:
    blur = JITTER * motion.fps
    motion = replace(motion, position=smooth(motion.position, blur), joints=smooth(motion.joints, blur))
    return stand(motion, *pin_feet(g1_feet(motion), motion.position))
