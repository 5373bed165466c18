"""The 12 places at which every body, robot or person, carries a virtual IMU."""

LIMB_SITES = ("upper_arm", "forearm", "upper_leg", "lower_leg", "foot")
SITES = ("pelvis", "head", *(f"{side}_{name}" for side in ("left", "right") for name in LIMB_SITES))
FEET = (SITES.index("left_foot"), SITES.index("right_foot"))
