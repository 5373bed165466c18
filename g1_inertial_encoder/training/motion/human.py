"""The 12 sites of a motion-capture skeleton."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.training.motion.bvh import Bvh, read_bvh
from g1_inertial_encoder.training.motion.clips import HumanMotion

THIGH_SITE = 0.4  # of the way from hip to knee, where the G1 has it

# Shoulder, elbow, wrist, hip, knee and ankle, as each family of skeletons calls them.
_LIMB_NAMES = (
    "{side}Arm {side}ForeArm {side}Hand {side}UpLeg {side}Leg {side}Foot",  # MotionBuilder, Mixamo, CMU
    "{s}Shldr {s}ForeArm {s}Hand {s}Thigh {s}Shin {s}Foot",  # Daz, Poser
    "{s}humerus {s}radius {s}wrist {s}femur {s}tibia {s}foot",  # Acclaim
    "{side}UpperArm {side}LowerArm {side}Hand {side}UpperLeg {side}LowerLeg {side}Foot",  # Unity
    "{side}Shoulder {side}Elbow {side}Wrist {side}Hip {side}Knee {side}Ankle",  # Xsens, SMPL
    "upperarm_{s} lowerarm_{s} hand_{s} thigh_{s} calf_{s} foot_{s}",  # Unreal
)
_UNITS = (1.0, 0.01, 0.001, 0.0254, 0.0254 / 0.45)  # m, cm, mm, inches, and the unit of CMU's own files
_LEG_LENGTHS = (0.6, 1.15)  # m; narrow enough for one unit at most to fit
_DOWN, _LEFT = np.array([0.0, 0.0, -1.0]), np.array([0.0, 1.0, 0.0])


def read_human(path: str | Path) -> HumanMotion:
    """A BVH file of an adult whose zero pose stands upright. The axes and the unit follow from the skeleton."""
    bvh = read_bvh(Path(path))
    joints = _find_joints(bvh, path)
    rest = bvh.rest_positions()[joints]
    axes, unit = _axes(rest, path), _unit(rest, path)
    rotations, positions = bvh.poses(joints)
    rest, positions = rest @ axes, positions @ (axes * unit)

    head, limbs = positions[:, 1], positions[:, 2:].reshape(-1, 2, 6, 3)
    places, carriers, alignments = [limbs[:, :, 3].mean(1), head], [0, 1], [np.eye(3), np.eye(3)]
    for side, outward in enumerate((_LEFT, -_LEFT)):
        first = 2 + 6 * side
        shoulder, elbow, _, hip, knee, ankle = limbs[:, side].swapaxes(0, 1)
        places += [(shoulder + elbow) / 2, elbow, hip + THIGH_SITE * (knee - hip), knee, ankle]
        carriers += [first + joint for joint in (0, 1, 3, 4, 5)]
        upper_arm, forearm, _, thigh, shin = np.diff(rest[first : first + 6], axis=0)
        alignments += [_turn(outward, upper_arm), _turn(outward, forearm), _turn(_DOWN, thigh), _turn(_DOWN, shin)]
        alignments.append(_turn(_DOWN, (thigh + shin) * [0, 1, 1]))  # legs that point outward roll the feet with them
    rotations = np.einsum("ia,nsij,sjb->nsab", axes, rotations[:, carriers], axes @ alignments, optimize=True)
    return HumanMotion(bvh.fps, np.ascontiguousarray(rotations), np.stack(places, 1))


def hips_and_shoulders(positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The joints, each (n, 2, 3), from the sites' positions."""
    upper_arm, elbow, thigh, knee, _ = np.moveaxis(positions[:, 2:].reshape(-1, 2, 5, 3), 2, 0)
    return (thigh - THIGH_SITE * knee) / (1 - THIGH_SITE), 2 * upper_arm - elbow


def _find_joints(bvh: Bvh, path: str | Path) -> list[int]:
    """The root, the head, then the six left and the six right limb joints."""

    def plain(name: str) -> str:
        return re.sub(r"^mixamorig\d*|[\W_]", "", name.split(":")[-1].lower())

    names = [plain(joint.name) for joint in bvh.joints]
    missing = []
    for family in _LIMB_NAMES:
        limbs = [name for side in ("Left", "Right") for name in family.format(side=side, s=side[0]).split()]
        missing.append([name for name in ("Head", *limbs) if plain(name) not in names])
        if not missing[-1]:
            wanted = [names.index(plain(name)) for name in ("Head", *limbs)]
            return [_common_ancestor(bvh, wanted[4], wanted[10]), *wanted]
    fewest = min(missing, key=len)
    raise InputError(f"{path} has no joint {', '.join(fewest)}; see docs/retargeting.md for the names")


def _common_ancestor(bvh: Bvh, a: int, b: int) -> int:
    while a != b:
        a, b = min(a, b), bvh.joints[max(a, b)].parent
    return a


def _axes(rest: np.ndarray, path: str | Path) -> np.ndarray:
    """Forward, left and up as columns, each along one of the file's axes."""
    spine, hips, legs = rest[1] - rest[0], rest[5] - rest[11], rest[[7, 13]] - rest[[5, 11]]
    up, left = (np.sign(vector) * np.eye(3)[np.abs(vector).argmax()] for vector in (spine, hips))
    axes = np.column_stack([np.cross(left, up), left, up])
    if np.linalg.det(axes) < 0.5 or (-legs @ up < 0.8 * np.linalg.norm(legs, axis=1)).any():
        raise InputError(f"{path} does not stand upright with all angles at zero; export it with a T-pose as its rest")
    return axes


def _unit(rest: np.ndarray, path: str | Path) -> float:
    leg = np.linalg.norm(np.diff(rest[5:8], axis=0), axis=1).sum()
    for unit in _UNITS:
        if _LEG_LENGTHS[0] <= leg * unit <= _LEG_LENGTHS[1]:
            return unit
    raise InputError(f"{path} has legs {leg:.3g} long, which is no adult's in m, cm, mm or inches; export it to scale")


def _turn(start: np.ndarray, bone: np.ndarray) -> np.ndarray:
    """The smallest rotation that takes the unit vector `start` along `bone`."""
    end = bone / np.linalg.norm(bone)
    return np.eye(3) + 2 * np.outer(end, start) - np.outer(start + end, start + end) / (1 + start @ end)
