"""Which joints of a BVH skeleton carry the sites, and how large it is."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Sequence

import numpy as np

from g1_inertial_encoder.core.errors import InputError
from g1_inertial_encoder.training.motion.bvh import Bvh

# Places among the joints that `find_joints` gives. Those of the limbs are the left one's, then the right one's.
ROOT, HEAD = 0, 1
SHOULDERS, ELBOWS, WRISTS, HIPS, KNEES, ANKLES = ([2 + joint, 8 + joint] for joint in range(6))
NAMED_JOINTS = 13

# Shoulder, elbow, wrist, hip, knee and ankle, as each family of skeletons calls them.
_LIMB_NAMES = (
    "{side}Arm {side}ForeArm {side}Hand {side}UpLeg {side}Leg {side}Foot",  # MotionBuilder, Mixamo, CMU
    "{s}Shldr {s}ForeArm {s}Hand {s}Thigh {s}Shin {s}Foot",  # Daz, Poser
    "{s}humerus {s}radius {s}wrist {s}femur {s}tibia {s}foot",  # Acclaim
    "{side}UpperArm {side}LowerArm {side}Hand {side}UpperLeg {side}LowerLeg {side}Foot",  # Unity
    "{side}Shoulder {side}Elbow {side}Wrist {side}Hip {side}Knee {side}Ankle",  # Xsens, SMPL
    "upperarm_{s} lowerarm_{s} hand_{s} thigh_{s} calf_{s} foot_{s}",  # Unreal
    "UpperArm_{s} LowerArm_{s} Hand_{s} UpperLeg_{s} LowerLeg_{s} Foot_{s}",  # Bandai Namco
)
_UNITS = (1.0, 0.01, 0.001, 0.0254, 0.0254 / 0.45)  # m, cm, mm, inches, and the unit of CMU's own files
_LEG_LENGTHS, _USUAL_LEG = (0.6, 1.15), 0.83  # m; narrow enough for one unit at most to fit


def find_joints(bvh: Bvh, path: str | Path, named: Sequence[str] = ()) -> list[int]:
    """The root, the head, then the six left and the six right limb joints. `named` has all but the root."""
    families = [
        ["Head", *(name for side in ("Left", "Right") for name in _of_side(each, side))] for each in _LIMB_NAMES
    ]
    names, missing = [_plain(joint.name) for joint in bvh.joints], []
    for family in [list(named)] if named else families:
        missing.append([name for name in family if _plain(name) not in names])
        if not missing[-1]:
            wanted = [ROOT, *(names.index(_plain(name)) for name in family)]
            return [_common_ancestor(bvh, *(wanted[hip] for hip in HIPS)), *wanted[1:]]
    fewest = min(missing, key=len)
    raise InputError(
        f"{path} has no joint {', '.join(fewest)}; name its joints in index.csv, as docs/retargeting.md says"
    )


def find_unit(rest: np.ndarray, path: str | Path) -> float:
    """In metres, from those joints' places. A character that fits no usual unit is given an adult's size."""
    leg = float(np.linalg.norm(np.diff(rest[[HIPS[0], KNEES[0], ANKLES[0]]], axis=0), axis=1).sum())
    if not leg > 0:
        raise InputError(f"{path} has legs of no length; export it with its bones' offsets")
    return next((unit for unit in _UNITS if _LEG_LENGTHS[0] <= leg * unit <= _LEG_LENGTHS[1]), _USUAL_LEG / leg)


def _of_side(family: str, side: str) -> list[str]:
    return family.format(side=side, s=side[0]).split()


def _plain(name: str) -> str:
    return re.sub(r"^mixamorig\d*|[\W_]", "", name.split(":")[-1].lower())


def _common_ancestor(bvh: Bvh, a: int, b: int) -> int:
    while a != b:
        a, b = min(a, b), bvh.joints[max(a, b)].parent
    return a
