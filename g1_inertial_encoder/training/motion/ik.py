"""Inverse kinematics of the G1 on Pinocchio: Gauss-Newton steps on all the frames of a clip at once."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pinocchio as pin

from g1_inertial_encoder.core.body.g1 import G1_JOINTS
from g1_inertial_encoder.core.body.kinematics import load_body
from g1_inertial_encoder.core.body.sites import FEET
from g1_inertial_encoder.training.motion.rotations import rotate, turn_between

_FOOT_WEIGHT = 3e4  # per m², against the weights per rad² of the rotations
_LIMIT_MARGIN = 0.12  # rad before a limit, over which a joint is braked, since a hard stop would be a jerk
_LIMIT_WEIGHT = 2.0
_DAMPING = 0.02
_LARGEST_STEP = 0.5  # rad


@dataclass(frozen=True)
class Goal:
    """What the sites should do, in the pelvis's frame."""

    rotations: np.ndarray  # (n, 12, 3, 3)
    rotation_weights: np.ndarray  # (12,)
    sole_points: np.ndarray  # (n, 2, 3), in each foot's own axes
    sole_places: np.ndarray  # (n, 2, 3), where those points belong
    posture: np.ndarray  # joint angles that settle what the rest leaves open
    posture_weight: float


class G1Kinematics:
    """Joint angles are (n, 29), in the order of G1_JOINTS. The wrists move no site and are left alone."""

    def __init__(self) -> None:
        self._body = load_body("g1_29dof")
        full = pin.buildModelFromUrdf(str(self._body.profile.urdf))
        self._moved = [G1_JOINTS.index(name) for name in self._body.joint_names]
        order = [full.getJointId(name) - 1 for name in G1_JOINTS]
        self.lower, self.upper = full.lowerPositionLimit[order], full.upperPositionLimit[order]

    def sites(self, joints: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Rotations (n, 12, 3, 3) and positions (n, 12, 3) in the pelvis's frame."""
        poses = self._body.site_poses(joints[:, self._moved])
        return poses[..., :3], poses[..., 3] + self._body.imu_in_base[:3, 3]  # the G1's IMU has the pelvis's axes

    def solve(self, joints: np.ndarray, goal: Goal, steps: int) -> np.ndarray:
        """Improve on the given angles, within the joint limits."""
        joints = np.clip(joints, self.lower, self.upper)
        for _ in range(steps):
            step = self._step(joints, goal)
            joints[:, self._moved] += _LARGEST_STEP * np.tanh(step / _LARGEST_STEP)
            joints = np.clip(joints, self.lower, self.upper)
        return joints

    def _step(self, joints: np.ndarray, goal: Goal) -> np.ndarray:
        rotations, positions = self.sites(joints)
        linear, axes = self._body.joint_screws(joints[:, self._moved]).swapaxes(0, 1)
        imu, chains = self._body.imu_in_base[:3, 3], self._body.moved_by
        weighted = goal.rotation_weights[:, None] * chains
        hessian = (axes.swapaxes(1, 2) @ axes) * (chains.T @ weighted)
        gradient = ((turn_between(rotations, goal.rotations) @ axes) * weighted).sum(1)

        for side, foot in enumerate(FEET):
            leg = slice(6 * side, 6 * side + 6)
            place = positions[:, foot] + rotate(rotations[:, foot], goal.sole_points[:, side])
            moves = linear[:, :, leg] + np.cross(axes[:, :, leg], (place - imu)[:, :, None], axis=1)
            hessian[:, leg, leg] += _FOOT_WEIGHT * moves.swapaxes(1, 2) @ moves
            gradient[:, leg] += _FOOT_WEIGHT * rotate(moves.swapaxes(1, 2), goal.sole_places[:, side] - place)

        depth = (np.clip(joints, self.lower + _LIMIT_MARGIN, self.upper - _LIMIT_MARGIN) - joints) / _LIMIT_MARGIN
        push = _LIMIT_WEIGHT * depth**3 + goal.posture_weight * (goal.posture - joints)
        stiffness = 3 * _LIMIT_WEIGHT * depth**2 / _LIMIT_MARGIN + goal.posture_weight + _DAMPING
        np.einsum("nii->ni", hessian)[:] += stiffness[:, self._moved]
        return np.linalg.solve(hessian, (gradient + push[:, self._moved])[..., None])[..., 0]


@lru_cache(maxsize=1)
def g1_kinematics() -> G1Kinematics:
    return G1Kinematics()
