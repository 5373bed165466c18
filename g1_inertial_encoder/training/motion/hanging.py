"""A G1 on a gantry, made from any G1 motion. Legs that walk in the air must not be taken for travel."""

from __future__ import annotations

import numpy as np
from scipy.spatial.transform import Rotation

from g1_inertial_encoder.core.g1 import G1_JOINTS
from g1_inertial_encoder.training.motion.clips import RobotMotion

HANGING = "hanging on a rope"
_HIPS = [[G1_JOINTS.index(f"{side}_hip_{axis}_joint") for axis in ("pitch", "roll")] for side in ("left", "right")]


def hung(motion: RobotMotion, rng: np.random.Generator) -> RobotMotion:
    """The same joint angles, under a pelvis that only sways and recoils from the legs."""
    time = np.arange(len(motion))[:, None] / motion.fps
    left, right = (motion.joints[:, hip] - motion.joints[:, hip].mean(axis=0) for hip in _HIPS)
    (pitch, roll), scissors = (left + right).T / 2, left[:, 0] - right[:, 0]
    recoil = np.column_stack([0.1 * pitch, -0.1 * roll, 0.01 * abs(pitch), -0.3 * roll, -0.3 * pitch, -0.3 * scissors])
    sizes = rng.uniform(0, 1) * rng.uniform(0, [0.05, 0.05, 0.005, 0.06, 0.06, 0.3])
    sway = sizes * np.sin(2 * np.pi * rng.uniform(0.2, 0.8, 6) * time + rng.uniform(0, 2 * np.pi, 6))
    pose = rng.uniform(0, 1, 6) * recoil + sway + [0, 0, 1, 0, rng.uniform(-0.2, 0.2), 0]
    return RobotMotion(motion.fps, pose[:, :3], Rotation.from_rotvec(pose[:, 3:]).as_quat(), motion.joints)
