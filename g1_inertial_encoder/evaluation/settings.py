"""How a bag is replayed."""

from __future__ import annotations

from dataclasses import dataclass

from g1_inertial_encoder.bags.references.options import ReferenceOptions


@dataclass(frozen=True)
class ReplaySettings(ReferenceOptions):
    """One field for each option of `g1-inertial replay`. None leaves the choice to the data."""

    lowstate: str | None = None
    imu: str | None = None
    joint_states: str | None = None
    body: str = "auto"
    imu_frame: str | None = None
    model: str | None = None
    calibration: str | None = None
    phrases: str | None = None
    rate: float = 100.0
    stamp_offset: float = 0.0
