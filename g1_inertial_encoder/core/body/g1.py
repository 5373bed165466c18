"""A G1's mass, and the order in which Unitree's SDK, LowState and CSV files list its joints."""

from __future__ import annotations

G1_MASS = 33.3  # kg
_LEG = ("hip_pitch", "hip_roll", "hip_yaw", "knee", "ankle_pitch", "ankle_roll")
_ARM = ("shoulder_pitch", "shoulder_roll", "shoulder_yaw", "elbow", "wrist_roll", "wrist_pitch", "wrist_yaw")
G1_JOINTS = (
    *(f"{side}_{name}_joint" for side in ("left", "right") for name in _LEG),
    *(f"waist_{name}_joint" for name in ("yaw", "roll", "pitch")),
    *(f"{side}_{name}_joint" for side in ("left", "right") for name in _ARM),
)
G1_LEG_JOINTS = G1_JOINTS[: 2 * len(_LEG)]


def g1_leg_columns(joint_names: tuple[str, ...]) -> list[int]:
    """Where G1_LEG_JOINTS are among these, or nothing if the legs are not a G1's."""
    return [joint_names.index(name) for name in G1_LEG_JOINTS] if set(G1_LEG_JOINTS) <= set(joint_names) else []
