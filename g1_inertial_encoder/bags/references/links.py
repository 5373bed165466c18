"""The link that carries a reference."""

from __future__ import annotations

import numpy as np
from scipy.spatial.transform import Rotation

from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.errors import BodyError

_NAMES_OF_A_BASE = "base_link", "base"


def candidate_links(body: Body, frame: str, named: str | None) -> list[str]:
    """Markers sit on the pelvis or on the torso, and the LiDAR in the head, which is one piece with the torso."""
    if named and named not in body.link_names:
        raise BodyError(f"{body.name} has no link '{named}' for the reference; it has {', '.join(body.link_names)}")
    link, base, head = named or frame.rpartition("/")[2], body.profile.base_frame, body.profile.sites.get("head")
    if link in body.link_names:
        return [link]
    return [base, head.link] if head and link not in _NAMES_OF_A_BASE else [base]


def link_in_imu(body: Body, link: str, joints: np.ndarray) -> tuple[Rotation, np.ndarray]:
    """Its attitudes and origins in the IMU's frame."""
    if link == body.profile.base_frame:
        to_imu = body.imu_in_base[:3, :3].T
        origins = np.tile(-to_imu @ body.imu_in_base[:3, 3], (len(joints), 1))
        return Rotation.from_quat(np.tile(Rotation.from_matrix(to_imu).as_quat(), (len(joints), 1))), origins
    poses = body.link_poses(link, joints.astype(float))
    assert poses is not None
    return Rotation.from_matrix(poses[:, :, :3]), poses[:, :, 3]
