"""Decides, token by token, how far the estimate can be trusted."""

from __future__ import annotations

import numpy as np

from g1_inertial_encoder.core.states import Status
from g1_inertial_encoder.core.strapdown import InertialTrack

_SETTLING_TOKENS = 8
_REJECTIONS_IN_A_RUN = 4
_FEW_REJECTED, _MANY_REJECTED, _REJECTION_MEMORY = 0.04, 0.15, 40  # shares of about that many tokens
_UNSURE_SIGMA, _UNSURE_UNTIL_LOST = 0.25, 16  # m/s; tokens or breaks in a row
_STIRRED_RATE = 0.15  # rad/s; legs that carry a pelvis which turns this fast cannot be perfectly still


class Monitor:
    def __init__(self) -> None:
        self.status, self.reason = Status.INITIALISING, "the filter is settling"
        self._tokens_to_wait = _SETTLING_TOKENS
        self._rejections = self._unsure = 0
        self._rejected_share = 0.0
        self.disagreement = 0.0  # m/s to widen the published velocity by: about 0.1 for each tenth rejected
        self._joints_frozen = self._imu_has_varied = False

    def complain(self, reason: str, status: Status = Status.DEGRADED) -> None:
        self.status, self.reason, self._tokens_to_wait = status, reason, _SETTLING_TOKENS

    def joints_frozen(self, window: InertialTrack) -> bool:
        """True from when the joints repeat exactly under a moving IMU, until they change again."""
        repeated = (window.joints == window.joints[0]).all()
        self._joints_frozen = repeated and (self._joints_frozen or abs(window.gyro.mean(axis=0)).max() > _STIRRED_RATE)
        if self._joints_frozen:
            self.complain("the joint angles are frozen")
        return self._joints_frozen

    def imu_frozen(self, window: InertialTrack) -> bool:
        """A real IMU never repeats itself for a whole token. One that always has, on still legs, is an ideal one."""
        repeated = (window.accel == window.accel[0]).all()
        self._imu_has_varied = self._imu_has_varied or not repeated
        frozen = repeated and (self._imu_has_varied or np.ptp(window.joints, axis=0).max() > 1e-3)
        if frozen:
            self.complain("the IMU's readings are frozen", Status.LOST)
        return bool(frozen)

    def keeps_rejecting(self, accepted: bool) -> bool:
        """True in a run of rejected readings. Frequent ones, as from a wrongly mounted IMU, raise `disagreement`."""
        self._rejections = 0 if accepted else self._rejections + 1
        self._rejected_share += ((not accepted) - self._rejected_share) / _REJECTION_MEMORY
        if self.disagreement or self._rejected_share > _MANY_REJECTED:
            self.disagreement = max(0.0, self._rejected_share - _FEW_REJECTED)
        in_a_run = self._rejections >= _REJECTIONS_IN_A_RUN
        if in_a_run or self.disagreement:
            self.complain("the encoder and the IMU disagree")
        return in_a_run

    def judge(self, velocity_sigma: float) -> None:
        self._tokens_to_wait -= 1
        if self._tokens_to_wait < 0:
            self.status, self.reason = Status.OK, ""
        self._unsure = self._unsure + 1 if velocity_sigma > _UNSURE_SIGMA else 0
        if self._unsure and self.status != Status.INITIALISING:
            self.status = max(self.status, Status.LOST if self._unsure > _UNSURE_UNTIL_LOST else Status.DEGRADED)
            self.reason = self.reason or "no part of the body is found at rest"
