"""Body profiles: the JSON files that place the 12 sites on a URDF."""

from __future__ import annotations

import json
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from g1_inertial_encoder.core.body.sites import FEET, SITES
from g1_inertial_encoder.core.errors import BodyError
from g1_inertial_encoder.core.share import share_path

DEFAULT_BODY = "g1_29dof"
PROFILE_FORMAT = 1
_REQUIRED = ("urdf", "base_frame", "imu_frame", "sites", "sole_depth")
_KEYS = ("format", "extends", *_REQUIRED, "imu_offset", "forward", "neutral_pose", "locked_joints")


@dataclass(frozen=True)
class Site:
    link: str
    offset: tuple[float, ...] = (0.0, 0.0, 0.0)


@dataclass(frozen=True)
class Profile:
    name: str
    urdf: Path
    base_frame: str
    imu_frame: str
    sites: dict[str, Site]  # the pelvis site is the IMU itself
    sole_depth: float  # of the floor below a flat foot's site
    imu_offset: tuple[float, ...] = (0.0, 0.0, 0.0)
    forward: tuple[float, ...] = (1.0, 0.0, 0.0)
    neutral_pose: dict[str, float] = field(default_factory=dict)  # a T-pose
    locked_joints: tuple[str, ...] = ()


def shipped_bodies() -> list[str]:
    return sorted(path.stem for path in share_path("config", "bodies").glob("*.json"))


def read_profile(name: str | Path) -> Profile:
    """A shipped profile by its name, or a profile file."""
    shipped = str(name) in shipped_bodies()
    path = share_path("config", "bodies", f"{name}.json") if shipped else Path(name).expanduser()
    entries = _read_entries(path)
    missing = [key for key in _REQUIRED if key not in entries]
    if missing:
        raise BodyError(f"{path} lacks {', '.join(missing)}; add them, or extend one of {', '.join(shipped_bodies())}")
    try:
        profile = _typed(path.stem, entries)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise BodyError(f"{path} has a value of the wrong kind ({error}); see docs/bodies.md") from error
    for site in profile.sites:
        if site not in SITES[1:]:
            raise BodyError(f"{path} names the site '{site}'; the sites are {', '.join(SITES[1:])}")
    if any(SITES[foot] not in profile.sites for foot in FEET):
        raise BodyError(f"{path} must give the sites left_foot and right_foot")
    if profile.forward[2] or not math.isclose(math.hypot(*profile.forward), 1, abs_tol=1e-3):
        raise BodyError(f"{path}: forward must be a level unit vector, such as [1, 0, 0]")
    return profile


def _read_entries(path: Path) -> dict[str, Any]:
    try:
        entries = json.loads(path.read_bytes())
    except OSError as error:
        raise BodyError(f"there is no body '{path}'; give a profile file or {', '.join(shipped_bodies())}") from error
    except ValueError as error:
        raise BodyError(f"{path} is not a JSON body profile: {error}") from error
    if not isinstance(entries, dict) or entries.get("format") != PROFILE_FORMAT:
        raise BodyError(f'{path} must be a JSON object with "format": {PROFILE_FORMAT}, the one this release reads')
    for key in entries:
        if key not in _KEYS:
            raise BodyError(f"{path} has the unknown key '{key}'; the keys are {', '.join(_KEYS)}")
    if "urdf" in entries:
        entries["urdf"] = path.parent / Path(str(entries["urdf"])).expanduser()
    if "extends" not in entries:
        return entries
    if entries["extends"] not in shipped_bodies():
        raise BodyError(f"{path} extends '{entries['extends']}'; it can extend {', '.join(shipped_bodies())}")
    return {**_read_entries(share_path("config", "bodies", f"{entries['extends']}.json")), **entries}


def _typed(name: str, entries: dict[str, Any]) -> Profile:
    return Profile(
        name=name,
        urdf=entries["urdf"],
        base_frame=str(entries["base_frame"]),
        imu_frame=str(entries["imu_frame"]),
        sites={site: _site(**where) for site, where in entries["sites"].items()},
        sole_depth=_number(entries["sole_depth"]),
        imu_offset=_vector(entries.get("imu_offset", Profile.imu_offset)),
        forward=_vector(entries.get("forward", Profile.forward)),
        neutral_pose={joint: _number(angle) for joint, angle in entries.get("neutral_pose", {}).items()},
        locked_joints=tuple(entries.get("locked_joints", ())),
    )


def _site(link: str, offset: Any = Site.offset) -> Site:
    return Site(str(link), _vector(offset))


def _vector(values: Any) -> tuple[float, ...]:
    if len(values) != 3:
        raise ValueError(f"{values} is not three numbers")
    return tuple(map(_number, values))


def _number(value: Any) -> float:
    if not math.isfinite(float(value)):
        raise ValueError(f"{value} is not a finite number")
    return float(value)
