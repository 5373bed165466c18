"""A G1 on a gantry or on the floor, made from any G1 motion, since motion capture has little of either."""

from __future__ import annotations

import numpy as np
from scipy.spatial.transform import Rotation

from g1_inertial_encoder.core.body.g1 import G1_JOINTS
from g1_inertial_encoder.training.motion.clips import RobotMotion

HANGING, LYING = "hanging on a rope", "lying on the floor after a fall"
_HIPS = [[G1_JOINTS.index(f"{side}_hip_{axis}_joint") for axis in ("pitch", "roll")] for side in ("left", "right")]


def hung(motion: RobotMotion, rng: np.random.Generator) -> RobotMotion:
    """The same joint angles, under a pelvis that only sways and recoils from the legs: it goes nowhere."""
    time = np.arange(len(motion))[:, None] / motion.fps
    left, right = (motion.joints[:, hip] - motion.joints[:, hip].mean(axis=0) for hip in _HIPS)
    (pitch, roll), scissors = (left + right).T / 2, left[:, 0] - right[:, 0]
    recoil = np.column_stack([0.1 * pitch, -0.1 * roll, 0.01 * abs(pitch), -0.3 * roll, -0.3 * pitch, -0.3 * scissors])
    sizes = rng.uniform(0, 1) * rng.uniform(0, [0.05, 0.05, 0.005, 0.06, 0.06, 0.3])
    sway = sizes * np.sin(2 * np.pi * rng.uniform(0.2, 0.8, 6) * time + rng.uniform(0, 2 * np.pi, 6))
    pose = rng.uniform(0, 1, 6) * recoil + sway + [0, 0, 1, 0, rng.uniform(-0.2, 0.2), 0]
    return RobotMotion(motion.fps, pose[:, :3], Rotation.from_rotvec(pose[:, 3:]).as_quat(), motion.joints)


def laid_down(motion: RobotMotion, rng: np.random.Generator, seconds: float = 5.0) -> RobotMotion:
    """One of the motion's poses, bent at random as by a fall, at rest on its face, back or side."""
    angles = [rng.uniform(-np.pi, np.pi), np.pi / 2 + rng.normal(0, 0.25)]
    joints = motion.joints[rng.integers(len(motion))] + rng.uniform(0, 0.6) * rng.normal(size=len(G1_JOINTS))
    pose = [0.0, 0.0, 0.1], Rotation.from_euler("zy", angles).as_quat(), joints
    return RobotMotion(motion.fps, *(np.tile(part, (round(seconds * motion.fps), 1)) for part in pose))
