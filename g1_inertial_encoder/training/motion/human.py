"""The 12 sites of a motion-capture skeleton."""

from __future__ import annotations

from pathlib import Path
from typing import Sequence

import numpy as np

from g1_inertial_encoder.training.motion import t_pose
from g1_inertial_encoder.training.motion.bvh import read_bvh
from g1_inertial_encoder.training.motion.clips import HumanMotion
from g1_inertial_encoder.training.motion.skeleton import HEAD, HIPS, find_joints, find_unit

THIGH_SITE = 0.4  # of the way from hip to knee, where the G1 has it


def read_human(path: str | Path, names: Sequence[str] = (), unit: float | None = None) -> HumanMotion:
    """A BVH file. The axes follow from the skeleton, and so do the joints' names and the unit unless they are given."""
    bvh = read_bvh(Path(path))
    joints = find_joints(bvh, path, names)
    rest, (rotations, positions) = bvh.rest_positions()[joints], bvh.poses(joints)
    unit = unit or find_unit(rest, path)
    world, on_carriers = t_pose.by_rest_pose(rest) or t_pose.by_motion(rotations, positions)
    positions = positions @ (world * unit)

    places = [positions[:, HIPS].mean(1), positions[:, HEAD]]
    for limb in positions[:, 2:].reshape(-1, 2, 6, 3).swapaxes(0, 1):
        shoulder, elbow, _, hip, knee, ankle = limb.swapaxes(0, 1)
        places += [(shoulder + elbow) / 2, elbow, hip + THIGH_SITE * (knee - hip), knee, ankle]
    rotations = np.einsum("ia,nsij,sjb->nsab", world, rotations[:, t_pose.CARRIERS], on_carriers, optimize=True)
    return HumanMotion(bvh.fps, np.ascontiguousarray(rotations), np.stack(places, 1))


def hips_and_shoulders(positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The joints, each (n, 2, 3), from the sites' positions."""
    upper_arm, elbow, thigh, knee, _ = np.moveaxis(positions[:, 2:].reshape(-1, 2, 5, 3), 2, 0)
    return (thigh - THIGH_SITE * knee) / (1 - THIGH_SITE), 2 * upper_arm - elbow
