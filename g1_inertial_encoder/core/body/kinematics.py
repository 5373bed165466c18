"""A robot's kinematics: where its sites are, seen from its IMU, for given joint angles."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Callable, Iterable

import numpy as np
import pinocchio as pin

from g1_inertial_encoder.core.body.profile import DEFAULT_BODY, Profile, read_profile
from g1_inertial_encoder.core.body.sites import FEET, SITES
from g1_inertial_encoder.core.errors import BodyError, InputError

_ROOT = np.eye(3, 4, 1)


def load_body(name: str | Path = DEFAULT_BODY, imu_frame: str | None = None) -> Body:
    """A shipped body by its name, or the body of a profile file. `imu_frame` names another link for its IMU."""
    profile = read_profile(name)
    return Body(replace(profile, imu_frame=imu_frame or profile.imu_frame))


class Body:
    """A profile with its URDF loaded. Only the joints that move a site are kept, in `joint_names`."""

    def __init__(self, profile: Profile) -> None:
        self.profile, self.name = profile, profile.name
        self._model = _reduced_model(profile)
        self._data = self._model.createData()
        self.joint_names: tuple[str, ...] = tuple(self._model.names)[1:]
        self.joint_limits = np.array([self._model.lowerPositionLimit, self._model.upperPositionLimit])
        self.present = np.array([site == "pelvis" or site in profile.sites for site in SITES])

        neutral = np.array([profile.neutral_pose.get(name, 0.0) for name in self.joint_names])
        pin.framesForwardKinematics(self._model, self._data, neutral)
        links = _link_joints(self._model)
        self.link_names = tuple(links)
        base, imu = self._placement(profile.base_frame), self._placement(profile.imu_frame)
        if links[profile.imu_frame] or links[profile.base_frame]:
            raise BodyError(
                f"{profile.name}: imu_frame '{profile.imu_frame}' and base_frame '{profile.base_frame}' must be fixed "
                "to the URDF's root link; use the pelvis IMU"
            )
        imu = imu * pin.SE3(np.eye(3), np.array(profile.imu_offset))
        self.imu_in_base: np.ndarray = (base.inverse() * imu).homogeneous
        self._imu_from_root = imu.inverse().homogeneous[:3]

        # Every site has the axes forward, left and up in the neutral pose, on any body.
        forward, up = np.array(profile.forward), np.array([0.0, 0.0, 1.0])
        axes = base.rotation @ np.column_stack([forward, np.cross(up, forward), up])
        self.upright_axes: np.ndarray = imu.rotation.T @ axes  # as columns, in the IMU's frame
        site_joints = np.zeros(len(SITES), int)
        in_joint = np.tile(pin.SE3(axes, imu.translation).homogeneous, (len(SITES), 1, 1))
        for name, site in profile.sites.items():
            index, joint = SITES.index(name), links[site.link]
            origin = self._placement(site.link).act(np.array(site.offset))
            site_joints[index] = joint
            in_joint[index] = (self._data.oMi[joint].inverse() * pin.SE3(axes, origin)).homogeneous
        joints = range(1, self._model.njoints)
        self.moved_by = np.array([[j in self._model.supports[int(k)] for j in joints] for k in site_joints], float)
        left, right = (self.moved_by[foot].nonzero()[0].tolist() for foot in FEET)
        self.leg_joints: list[int] = sorted({*left, *right})
        self.leg_joint_names = tuple(self.joint_names[joint] for joint in self.leg_joints)
        self.joint_kinds: list[list[int]] = [sorted({*pair}) for pair in zip(left, right)]  # from hip to ankle
        self._imu_screw = imu.inverse().action
        sites_from_joints = np.zeros((self._model.njoints, 4, 4, len(SITES)))
        sites_from_joints[site_joints, :, :, np.arange(len(SITES))] = in_joint[:, [3, 0, 1, 2]]
        self._sites_from_joints = sites_from_joints.reshape(4 * self._model.njoints, -1)
        self._feet_from_joints = np.concatenate([sites_from_joints[..., foot] for foot in FEET], axis=2).reshape(-1, 8)

    def site_poses(self, joints: np.ndarray) -> np.ndarray:
        """(n, joints) angles -> (n, 12, 3, 4) poses [rotation | position] in the IMU's frame."""
        poses = self._in_imu(joints, self._sites_from_joints).reshape(-1, 3, 4, len(SITES))
        poses[:, :, 3] += self._imu_from_root[:, 3:]
        return poses.transpose(0, 3, 1, 2)

    def feet_poses(self, joints: np.ndarray) -> np.ndarray:
        """(n, joints) angles -> (n, 3, 8): the left foot's pose in the IMU's frame, and the right one's beside it."""
        poses = self._in_imu(joints, self._feet_from_joints)
        poses[:, :, 3::4] += self._imu_from_root[:, 3:]
        return poses

    def _in_imu(self, joints: np.ndarray, from_joints: np.ndarray) -> np.ndarray:
        """(n, 3, columns) on the IMU's axes, with positions still counted from the root."""
        # With a total mass of 1, the static regressor is every joint's [position | rotation]: one call a sample.
        regressor, model, data = pin.computeStaticRegressor, self._model, self._data
        placements = np.empty((len(joints), 3, 4 * model.njoints))
        placements[:, :, :4] = _ROOT  # which the regressor leaves out
        for row, angles in zip(placements[:, :, 4:], joints):
            row[:] = regressor(model, data, angles)
        in_root = placements.reshape(-1, 4 * model.njoints) @ from_joints
        return self._imu_from_root[:, :3] @ in_root.reshape(len(joints), 3, -1)

    def joint_screws(self, joints: np.ndarray) -> np.ndarray:
        """(n, joints) angles -> (n, 2, 3, joints): each joint's linear and angular motion at the IMU, per radian."""
        in_root = np.array([pin.computeJointJacobians(self._model, self._data, angles) for angles in joints])
        return (self._imu_screw @ in_root).reshape(len(joints), 2, 3, -1)

    def link_poses(self, link: str, joints: np.ndarray) -> np.ndarray | None:
        """(n, joints) angles -> (n, 3, 4) a link's poses in the IMU's frame, or None if there is no such link."""
        joint = _link_joints(self._model).get(link)
        if joint is None:
            return None
        in_joint = self._model.frames[self._model.getFrameId(link, pin.BODY)].placement.homogeneous
        from_joints = np.zeros((self._model.njoints, 4, 4))
        from_joints[joint] = in_joint[[3, 0, 1, 2]]
        poses = self._in_imu(joints, from_joints.reshape(-1, 4))
        poses[:, :, 3] += self._imu_from_root[:, 3]
        return poses

    def with_joints(self, available: Iterable[str]) -> Body:
        """This body without the sites that the available joints do not determine. The legs cannot be spared."""
        missing = set(self.joint_names) - set(available)
        if not missing:
            return self

        def lacks(site: int) -> list[str]:
            return [name for name, moves in zip(self.joint_names, self.moved_by[site]) if moves and name in missing]

        legs = [name for foot in FEET for name in lacks(foot)]
        if legs:
            raise InputError(
                f"the leg joints {', '.join(legs)} are missing; publish every leg joint, or choose a body that fits"
            )
        sites = {name: site for name, site in self.profile.sites.items() if not lacks(SITES.index(name))}
        return Body(replace(self.profile, sites=sites))

    def _placement(self, name: str) -> pin.SE3:
        return self._data.oMf[self._model.getFrameId(name, pin.BODY)]


def _reduced_model(profile: Profile) -> pin.Model:
    try:
        model = pin.buildModelFromUrdf(str(profile.urdf))
    except ValueError as error:
        raise BodyError(f"{profile.name}: cannot read the URDF {profile.urdf}; check its path and its XML") from error
    links = _link_joints(model)
    site_links = [site.link for site in profile.sites.values()]
    _require(profile, "link", [profile.base_frame, profile.imu_frame, *site_links], list(links))
    _require(profile, "joint", [*profile.neutral_pose, *profile.locked_joints], list(model.names)[1:])

    needed = {joint for link in [profile.imu_frame, *site_links] for joint in model.supports[links[link]]}
    needed -= {0, *(model.getJointId(name) for name in profile.locked_joints)}
    for joint in needed:
        if model.joints[joint].nq != 1:
            raise BodyError(f"{profile.name}: the joint {model.names[joint]} must be revolute or prismatic")
    spare = [joint for joint in range(1, model.njoints) if joint not in needed]
    model = _with_joints_locked(model, spare)
    for joint in range(model.njoints):
        model.inertias[joint] = pin.Inertia(float(joint == 1), np.zeros(3), np.zeros((3, 3)))
    return model


def _with_joints_locked(model: pin.Model, joints: list[int]) -> pin.Model:
    # A link may have a joint's name, which Pinocchio's reduction cannot tell apart. So links go by other names in it.
    _rename_links(model, lambda name: f" {name}")
    reduced = pin.buildReducedModel(model, joints, pin.neutral(model))
    _rename_links(reduced, lambda name: name[1:])
    return reduced


def _rename_links(model: pin.Model, renamed: Callable[[str], str]) -> None:
    for index, frame in enumerate(model.frames):
        if frame.type == pin.BODY:
            model.frames[index].name = renamed(frame.name)


def _link_joints(model: pin.Model) -> dict[str, int]:
    """The joint that carries each link."""
    joint = "parentJoint" if hasattr(pin.Frame, "parentJoint") else "parent"  # Pinocchio 2, as on the robot
    return {frame.name: getattr(frame, joint) for frame in model.frames if frame.type == pin.BODY}


def _require(profile: Profile, kind: str, names: list[str], valid: list[str]) -> None:
    for name in names:
        if name not in valid:
            raise BodyError(f"{profile.name}: {profile.urdf.name} has no {kind} '{name}'; it has {', '.join(valid)}")
