"""The 12 places at which every body, robot or person, carries a virtual IMU."""

import numpy as np

LIMB_SITES = ("upper_arm", "forearm", "upper_leg", "lower_leg", "foot")
SITES = ("pelvis", "head", *(f"{side}_{name}" for side in ("left", "right") for name in LIMB_SITES))
FEET = (SITES.index("left_foot"), SITES.index("right_foot"))

_HANGING_LEFT_ARM = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])
# (12, 3, 3) each site's axes in a person who stands with hanging arms. In a T-pose they are forward, left and up.
STANDING = np.array(
    [np.eye(3) if "arm" not in s else _HANGING_LEFT_ARM if "left" in s else _HANGING_LEFT_ARM.T for s in SITES]
)


def sole_points(depth: float) -> np.ndarray:
    """(3, 4) the heel, the middle and the toe of a sole as long as a G1's, in homogeneous coordinates of its site."""
    return np.array([[ahead, 0, -depth, 1] for ahead in (-0.05, 0.035, 0.12)])
