"""Moving a reference from another link, such as the torso or the LiDAR, to the base."""

from __future__ import annotations

import numpy as np
import pinocchio as pin
from scipy.spatial.transform import Rotation

from g1_inertial_encoder.bags.reference import Reference, interpolate
from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.errors import BodyError


def link_names(body: Body) -> list[str]:
    return [frame.name for frame in pin.buildModelFromUrdf(str(body.profile.urdf)).frames if frame.type == pin.BODY]


def of_base(reference: Reference, link: str, body: Body, stamps: np.ndarray, joints: np.ndarray) -> Reference:
    """The base's path, given that of `link` and the body's joint angles at `stamps`."""
    if link == body.profile.base_frame:
        return reference
    if link not in link_names(body):
        raise BodyError(f"{body.name} has no link '{link}' for the reference; it has {', '.join(link_names(body))}")
    model = pin.buildModelFromUrdf(str(body.profile.urdf))
    data, angles = model.createData(), pin.neutral(model)
    places = [model.joints[model.getJointId(name)].idx_q for name in body.joint_names]
    frames = [model.getFrameId(name, pin.BODY) for name in (link, body.profile.base_frame)]

    reference = reference[(reference.stamp >= stamps[0]) & (reference.stamp <= stamps[-1])]
    base_in_link = np.empty((len(reference), 7))
    for pose, angles[places] in zip(base_in_link, interpolate(reference.stamp, stamps, joints)):
        pin.forwardKinematics(model, data, angles)
        of_link, of_root = (pin.updateFramePlacement(model, data, frame) for frame in frames)
        pose[:] = pin.SE3ToXYZQUAT(of_link.actInv(of_root))
    attitude = Rotation.from_quat(reference.orientation)
    position = reference.position + attitude.apply(base_in_link[:, :3])
    return Reference.of(reference.stamp, position, (attitude * Rotation.from_quat(base_in_link[:, 3:])).as_quat())


def link_of(frame: str, body: Body) -> str | None:
    """The link that a message's child frame means, or None if the body has none of that name."""
    link = frame.rpartition("/")[2]
    if link in ("", "base_link", "base", body.profile.base_frame):
        return body.profile.base_frame
    return link if link in link_names(body) else None
