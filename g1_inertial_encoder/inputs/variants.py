"""Which robot the data comes from."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path
from typing import Sequence
from xml.etree import ElementTree

from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.body.profile import DEFAULT_BODY, Profile, read_profile
from g1_inertial_encoder.core.body.sites import SITES
from g1_inertial_encoder.core.errors import BodyError, InputError

MODE_MACHINES = {
    **dict.fromkeys((1, 4, 10), "g1_23dof"),
    **dict.fromkeys((2, 5, 11, 13, 15), "g1_29dof"),
    **dict.fromkeys((3, 6, 12, 14, 16), "g1_29dof_lock_waist"),
}
LEGLESS_MODE_MACHINE = 9
_OTHER_IMUS = re.compile("torso|secondary|livox|mid360|lidar|camera|d435|head", re.IGNORECASE)


def joint_key(name: str) -> str:
    """A joint's name without what drivers add or leave out."""
    return re.sub(r"^.*/|_joint$", "", name)


def is_other_imu(name: str) -> bool:
    """Whether a frame or topic is named after an IMU that is not in the pelvis."""
    return bool(_OTHER_IMUS.search(name))


class BodyChoice:
    """What the user asked for, completed by what the data shows."""

    def __init__(self, body: str | Path | Body, imu_frame: str | None, warnings: list[str]) -> None:
        self._imu_frame, self._warnings = imu_frame, warnings
        self._urdf = Path(body).expanduser() if not isinstance(body, Body) and str(body).endswith(".urdf") else None
        self._given: Profile | None = None
        if isinstance(body, Body):
            self._given = body.profile
        elif body != "auto" and not self._urdf:
            self._given = read_profile(body)
        self.likeliest = self._body(DEFAULT_BODY)  # built now, so that a wrong setting fails before any data comes

    def for_lowstate(self, mode_machine: int, tick: int, names: Sequence[str]) -> Body:
        variant, imu_frame = MODE_MACHINES.get(mode_machine), None
        if self._given:
            if variant and self._given.name in set(MODE_MACHINES.values()) - {variant}:
                self._warn(f"body is {self._given.name}, but mode_machine {mode_machine} means {variant}")
        elif mode_machine == tick == 0 and not self._imu_frame:
            imu_frame = self.likeliest.profile.base_frame
            self._warn("mode_machine and tick are 0, as from Unitree's simulator: taking the IMU at the pelvis origin")
        elif not variant:
            self._warn(f"mode_machine {mode_machine} is unknown: taking {DEFAULT_BODY}; set body if that is wrong")
        return self._fitted(self._body(variant or DEFAULT_BODY, imu_frame), names)

    def for_joints(self, names: Sequence[str]) -> Body:
        keys = set(map(joint_key, names))
        if {"waist_roll", "waist_pitch"} & keys:
            variant = DEFAULT_BODY
        else:
            variant = "g1_29dof_lock_waist" if "left_wrist_pitch" in keys else "g1_23dof"
        return self._fitted(self._body(variant), names)

    def require_pelvis_imu(self, frame: str) -> None:
        link = frame.rpartition("/")[2]
        if is_other_imu(link) and not self._imu_frame and link != self.likeliest.profile.imu_frame:
            raise InputError(
                f"the Imu's frame_id is '{frame}', which is not the pelvis IMU; use the pelvis IMU's topic, "
                f"or set imu_frame to {self.likeliest.profile.imu_frame} if this one is only misnamed"
            )

    def _body(self, variant: str, imu_frame: str | None = None) -> Body:
        profile = self._given or read_profile(variant)
        if self._urdf:
            joints = _joints_of(self._urdf)
            locked = tuple(name for name in profile.locked_joints if name in joints)
            profile = replace(profile, urdf=self._urdf, locked_joints=locked)
        return Body(replace(profile, imu_frame=self._imu_frame or imu_frame or profile.imu_frame))

    def _fitted(self, body: Body, names: Sequence[str]) -> Body:
        keys = set(map(joint_key, names))
        fitted = body.with_joints(name for name in body.joint_names if joint_key(name) in keys)
        lost = [site for site, had, has in zip(SITES, body.present, fitted.present) if had and not has]
        if lost:
            self._warn(f"joints are missing, so the estimator does without {', '.join(lost)}")
        return fitted

    def _warn(self, warning: str) -> None:
        if warning not in self._warnings:
            self._warnings.append(warning)


def _joints_of(urdf: Path) -> set[str]:
    try:
        joints = ElementTree.parse(urdf).findall("joint")
    except (OSError, ElementTree.ParseError) as error:
        raise BodyError(f"cannot read the URDF {urdf} ({error}); check its path and its XML") from error
    return {joint.get("name", "") for joint in joints if joint.get("type") != "fixed"}
