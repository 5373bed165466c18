"""Decides, token by token, how far the estimate can be trusted: its status, and how much to widen its covariance."""

from __future__ import annotations

import math

from g1_inertial_encoder.core.encoder.legs import LegFrames
from g1_inertial_encoder.core.health.consistency import Consistency
from g1_inertial_encoder.core.health.inspector import Inspector
from g1_inertial_encoder.core.states import Status
from g1_inertial_encoder.core.strapdown import LONG_STEP

# Counts of tokens in a row
_SETTLING, _SETTLING_AT_REST = 6, 3
_REJECTED = 4  # readings, after which the filter doubts itself
_UNLOADED = 4  # more than a flight
_RESTLESS = 10  # in which no foot lies still
_SLOW = 6
_GAP_BLAMED = 3  # after a gap, in which a disagreement is put down to it
_UNSURE, _UNSURE_UNTIL_LOST = 2, 16

_UNSURE_SIGMA = 0.4  # m/s, over all three axes
_STILL_SPEED = 0.08  # m/s
_NO_CONTACT = 0.3  # the probability that both feet stay under

# Standard deviations in m/s that are added to the published velocity's
_FAULT_SIGMA = 0.5
_UNLOADED_SIGMA = 0.3  # a gantry can be wheeled along, which no sensor here shows
_UNPROVEN_SIGMA = 0.09  # while the robot moves, until the diagnosis has found the wiring sound
_UNSEARCHED_SHARE = 0.45  # of the speed until its first search; a reversed IMU gives an error of twice the speed
_LEANING_SHARE = 0.4  # of the error that a doubted lean would give
_RESTLESS_SHARE, _RESTLESS_SPEED = 0.025, 1.2  # of the speed, up to this one
_INCONSISTENT = 0.6  # Consistency.disagreement from which the status is degraded too

_OFF_FEET = "no foot bears weight, so nothing is known to rest on the floor"
_DISAGREEMENT = "the legs and the IMU disagree: the feet slip, the floor moves, or the kinematics are wrong"
_STEADY_DISAGREEMENT = (
    "the legs and the IMU disagree at every step; "
    "unless the floor slips or moves, check the accelerometer's axes and the IMU's mounting"
)
_AFTER_GAP = "there was a gap, across which the velocity went astray"
_TOO_SLOW = "samples come too slowly; check the network and the driver"
_NOTHING_RESTS = "no part of the body is found at rest"


class Monitor:
    def __init__(self) -> None:
        self.status, self.reason = Status.INITIALISING, "the filter is settling"
        self.consistency = Consistency()
        self.inflation = 0.0  # m/s
        self._tokens_to_wait = _SETTLING
        self._at_rest = self._rejected = self._unsure = self._unloaded = self._slow = 0  # tokens in a row
        self._gapless, self._follows_gap = _GAP_BLAMED, False
        self._last_moved_on_feet = False

    @property
    def has_doubts(self) -> bool:
        return self.status >= Status.DEGRADED or self.consistency.disagreement > _UNPROVEN_SIGMA

    @property
    def is_off_feet(self) -> bool:
        return self._unloaded >= _UNLOADED

    def complain(self, reason: str, status: Status = Status.DEGRADED) -> None:
        """The status comes back to OK once there has been no complaint for a while."""
        self.status, self.reason, self._tokens_to_wait = status, reason, _SETTLING

    def keeps_rejecting(self, accepted: bool) -> bool:
        """Of the encoder's readings."""
        self._rejected = _in_a_row(self._rejected, not accepted)
        return self._rejected >= _REJECTED

    def judge(
        self, frames: LegFrames, inspector: Inspector, speed: float, velocity_sigma: float, aliasing: float
    ) -> None:
        """After each token, with its frames. Of several complaints, the last one here gives the reason.

        `aliasing` is the inflation of the accelerometer's noise. One footfall in many rings that much more again.
        """
        self.consistency.end_token(inspector.is_moving)
        self._slow = _in_a_row(self._slow, frames.sample_step[1:].min(initial=math.inf) > LONG_STEP)
        self._follow_load(frames, inspector.is_moving, speed)
        self._at_rest = _in_a_row(self._at_rest, not inspector.is_moving and not self._unloaded)
        self._unsure = _in_a_row(self._unsure, velocity_sigma > _UNSURE_SIGMA)
        self._gapless = _in_a_row(self._gapless, frames.sample_step[1:].max(initial=0) <= LONG_STEP)
        self.inflation = self._inflation(inspector, speed)

        if self._unsure >= _UNSURE and self.status != Status.INITIALISING:
            self.complain(_NOTHING_RESTS)
        if self._rejected >= _REJECTED or self.consistency.disagreement > aliasing * _INCONSISTENT:
            self.complain(self._cause_of_disagreement())
        else:
            self._follows_gap = False
        if self._slow >= _SLOW:
            self.complain(_TOO_SLOW)
        if self.is_off_feet:
            self.complain(_OFF_FEET)
        if inspector.finding or inspector.dispute:
            self.complain(inspector.finding or inspector.dispute)
        if inspector.freezes.of_imu or self._unsure > _UNSURE_UNTIL_LOST:
            self.complain(self.reason or _NOTHING_RESTS, Status.LOST)

        self._tokens_to_wait -= 1
        stands = self.status == Status.INITIALISING and self._at_rest >= _SETTLING_AT_REST
        if stands or (self._tokens_to_wait < 0 and not (self._unsure and self.status != Status.OK)):
            self.status, self.reason, self._tokens_to_wait = Status.OK, "", 0

    def _follow_load(self, frames: LegFrames, legs_move: bool, speed: float) -> None:
        """Without torques, standing still can look like hanging still. But no robot is lifted without moving."""
        is_unloaded = frames.contact[1:].max(initial=0) < _NO_CONTACT
        if legs_move or (is_unloaded and speed > _STILL_SPEED):
            self._last_moved_on_feet = not is_unloaded
        still_stands = self._last_moved_on_feet and not frames.torque.any()
        self._unloaded = _in_a_row(self._unloaded, is_unloaded and not still_stands)

    def _cause_of_disagreement(self) -> str:
        self._follows_gap |= self._gapless < _GAP_BLAMED
        if self.consistency.keeps_recurring:
            return _STEADY_DISAGREEMENT
        return _AFTER_GAP if self._follows_gap else _DISAGREEMENT

    def _inflation(self, inspector: Inspector, speed: float) -> float:
        posture = inspector.posture
        return math.hypot(
            self.consistency.inflation,
            _FAULT_SIGMA * bool(inspector.finding or inspector.dispute),
            _UNLOADED_SIGMA * self.is_off_feet,
            _UNPROVEN_SIGMA * (inspector.is_moving and not inspector.is_proven),
            _UNSEARCHED_SHARE * speed * (not inspector.diagnosis.has_searched),
            _LEANING_SHARE * posture.doubted_angle * speed,
            inspector.sway.doubted_share * speed,
            _RESTLESS_SHARE * min(speed, _RESTLESS_SPEED) * (posture.restless_tokens >= _RESTLESS),
        )


def _in_a_row(count: int, holds: object) -> int:
    return count + 1 if holds else 0
